"""Tells two places of one shape apart where both are vividly coloured, but not alike.

Edges go before colours, which change with the light and the season. Those changes leave one of two
views pale, or keep the order of its colours, and so they give little or no mismatch.
"""

from __future__ import annotations

from functools import lru_cache

import cv2
import numpy as np

from xtree_ros.vision.layers.colour_layer import OPPONENTS
from xtree_ros.vision.places.keyframes import Keyframe

ROWS, COLUMNS = 6, 12
REACH_COLUMNS = 2  # columns by which the scene may have shifted
BLACK = 16  # grey values added before a logarithm, so that the noise of dark cells is no colour
USUAL_MISMATCH = 0.12  # of log-chroma: two views of one place seldom disagree by more


class ColourLayout:
    """A picture's log-chroma in a few cells.

    Attributes:
        vividness: How much that varies, which is 0 for a grey picture.
    """

    def __init__(self, picture: np.ndarray) -> None:
        self.vividness = 0.0
        if picture.ndim == 3:
            sample = cv2.resize(picture, (4 * COLUMNS, 4 * ROWS))
            cells = cv2.resize(sample, (COLUMNS, ROWS), interpolation=cv2.INTER_AREA)
            self._chroma = cv2.transform(np.log(cells + np.float32(BLACK)), OPPONENTS)
            self.vividness = cv2.norm(cv2.meanStdDev(self._chroma)[1])

    def mismatch(self, keyframe: Keyframe) -> float:
        """Return by how much more than usual a keyframe's colours disagree with these."""
        if self.vividness <= USUAL_MISMATCH or (other := _of(keyframe)).vividness <= USUAL_MISMATCH:
            return 0.0
        fits = cv2.matchTemplate(
            other._chroma, self._chroma[:, REACH_COLUMNS:-REACH_COLUMNS], cv2.TM_CCOEFF_NORMED
        )
        disagreement = min(self.vividness, other.vividness) * (1 - max(0.0, float(fits.max())))
        return max(0.0, disagreement - USUAL_MISMATCH)


@lru_cache(maxsize=256)
def _of(keyframe: Keyframe) -> ColourLayout:
    return ColourLayout(keyframe.picture)
