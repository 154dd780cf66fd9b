"""What a change that becomes normal paints over in the keyframes."""

from __future__ import annotations

import cv2
import numpy as np

from xtree_ros.vision.grey import to_grey
from xtree_ros.vision.places.changes.detection import Detection
from xtree_ros.vision.places.changes.differences import exposed

MARGIN = 0.1  # of the frame's width, which is painted over round a region


class Cutout:
    """A changed region as it is now, in the position and light of the picture that it differs from.

    It holds only the region's own pixels, so that many can wait until they are accepted.
    """

    def __init__(self, detection: Detection) -> None:
        region = detection.region
        earlier = region.pair.reference.source.picture
        size = earlier.shape[1], earlier.shape[0]
        now = cv2.resize(detection.view.picture, size)
        if now.ndim != earlier.ndim:
            now = to_grey(now) if now.ndim == 3 else cv2.cvtColor(now, cv2.COLOR_GRAY2BGR)
        now = exposed(now, np.resize(1 / region.pair.gains, np.atleast_3d(now).shape[2]))
        corners = np.rint(region.outline * size).astype(np.int32)
        area = cv2.fillConvexPoly(np.zeros(earlier.shape[:2], np.uint8), corners, (1,))
        cv2.polylines(area, [corners], True, (1,), max(1, round(MARGIN * size[0])))
        move = np.column_stack([np.eye(2), region.shift * size])
        now, area = (cv2.warpAffine(each, move, size) for each in (now, area))
        self._area, self._pixels = np.packbits(area > 0), now[area > 0]

    def paint(self, picture: np.ndarray) -> None:
        """Draw it in place, on the earlier picture or on one of that shape."""
        rows, columns = picture.shape[:2]
        area = np.unpackbits(self._area, count=rows * columns).reshape(rows, columns)
        picture[area > 0] = self._pixels
