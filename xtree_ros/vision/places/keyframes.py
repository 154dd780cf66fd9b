"""Remembered frames, and a table in which those most like a view are quickly found."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from io import BytesIO
from typing import Any

import cv2
import numpy as np
from PIL import Image

from xtree_ros.vision.grey import to_grey
from xtree_ros.vision.places import alignment
from xtree_ros.vision.places.edges import CHANNELS, COLUMNS, ROWS, SIGNATURE_SIZE, signatures
from xtree_ros.vision.places.poses import Pose

Image.preinit()  # now, or the first revisit would wait for these imports

MAX_SIDE = 4096  # pixels, of a keyframe's picture
SIFTED = 800  # more keyframes than this are sifted roughly first
SIGN_BYTES = 64  # more than a signature needs, but a size that OpenCV compares quickly


@dataclass(frozen=True, eq=False)
class Keyframe:
    """A remembered frame, which is one view of a place.

    Attributes:
        id: A number that no other keyframe of this model has had or will have.
        frame: Its number among the frames that the memory has been shown.
        stamp_ns: Its stamp.
        pose: The pose of its place, if that is known.
        name: The name of its place, or "".
        place: The id of its place, which is that of the place's first view.
        shift: How far its scene has shifted from that first view's, as `Turning` takes it.
        likeness: How like that first view it is, from 0 to 1.
    """

    id: int
    frame: int
    stamp_ns: int
    pose: Pose | None
    name: str
    picture_file: bytes = field(repr=False)
    descriptor: bytes = field(repr=False)
    place: int
    shift: complex = 0j
    likeness: float = 1.0

    @property
    def later(self) -> bool:
        """Whether this is not the first view of its place."""
        return self.id != self.place

    @property
    def picture(self) -> np.ndarray:
        """A small copy of the frame: BGR from a colour camera, and otherwise grey."""
        return _decoded(self.picture_file)

    @property
    def image(self) -> np.ndarray:
        """A small grey copy of the frame."""
        return to_grey(self.picture)


class Keyframes(Sequence[Keyframe]):
    """Up to `room` keyframes, oldest first, each with a signature for a quick search.

    Attributes:
        cell_sum: The sum of their descriptors.
    """

    def __init__(self, room: int) -> None:
        self.cell_sum = np.zeros((ROWS, COLUMNS, CHANNELS))
        self._frames: list[Keyframe] = []
        self._ids = np.empty(room, np.int64)
        self._later = np.empty(room, bool)
        self._worth = np.empty(room)
        self._signatures = np.empty((room, SIGNATURE_SIZE), np.float32)
        self._signs = np.empty((room, SIGN_BYTES), np.uint8)

    def __len__(self) -> int:
        return len(self._frames)

    def __getitem__(self, index: Any) -> Any:
        return self._frames[index]

    @property
    def ids(self) -> np.ndarray:
        """The keyframes' ids, which ascend."""
        return self._ids[: len(self)]

    @property
    def later(self) -> np.ndarray:
        """Which keyframes are not the first view of their place."""
        return self._later[: len(self)]

    @property
    def worth(self) -> np.ndarray:
        """A number for each keyframe, which the map sets to decide what goes when it is full."""
        return self._worth[: len(self)]

    def index_of(self, keyframe_id: int) -> int:
        """Return where a keyframe stands. One that has gone gives the index of the next."""
        return int(self.ids.searchsorted(keyframe_id))

    def with_id(self, keyframe_id: int) -> Keyframe:
        return self._frames[self.index_of(keyframe_id)]

    def append(self, keyframe: Keyframe) -> None:
        """Add a keyframe whose id is higher than the others'."""
        self._ids[len(self)], self._later[len(self)] = keyframe.id, keyframe.later
        self._worth[len(self)] = 0
        self._describe(len(self), keyframe)
        self._frames.append(keyframe)

    def replace(self, keyframe: Keyframe) -> None:
        """Put in a copy of a keyframe that has another pose, name or picture."""
        index = self.index_of(keyframe.id)
        old, self._frames[index] = self._frames[index], keyframe
        if old.descriptor != keyframe.descriptor:
            self.cell_sum -= alignment.to_cells(old.descriptor)
            self._describe(index, keyframe)

    def remove(self, keyframe_id: int) -> None:
        index = self.index_of(keyframe_id)
        for table in (self._ids, self._later, self._worth, self._signatures, self._signs):
            # As flat bytes, which NumPy moves in place. It would copy a table's rows twice.
            flat, width = table[: len(self)].reshape(-1), table[0].size
            flat[index * width : -width] = flat[(index + 1) * width :]
        self.cell_sum -= alignment.to_cells(self._frames.pop(index).descriptor)

    def sifted(self, turns: np.ndarray, start: int, end: int) -> tuple[np.ndarray, np.ndarray]:
        """Return indices within a range, and how like a view's signatures those keyframes are.

        Of many keyframes, only the more promising are returned.
        """
        known, chosen = self._signatures[start:end], np.arange(start, end)
        if len(known) > SIFTED:  # by their signs alone, and with all the turns at once
            signs = _signs(turns.sum(axis=0))[None]
            apart, _ = cv2.batchDistance(
                self._signs[start:end], signs, -1, normType=cv2.NORM_HAMMING, K=1
            )
            chosen = chosen[apart.ravel().argpartition(SIFTED // 2)[: SIFTED // 2]]
            known = self._signatures[chosen]
        return chosen, (turns @ known.T).max(axis=0)

    def _describe(self, index: int, keyframe: Keyframe) -> None:
        cells = alignment.to_cells(keyframe.descriptor)
        self._signatures[index] = signatures(cells, 1)[0]
        self._signs[index] = _signs(self._signatures[index])
        self.cell_sum += cells


@lru_cache(maxsize=8)
def _decoded(file: bytes) -> np.ndarray:
    picture = None
    with suppress(OSError, ValueError, Image.DecompressionBombError):
        if max(Image.open(BytesIO(file), formats=("JPEG", "PPM")).size) <= MAX_SIDE:
            picture = cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_ANYCOLOR)
    if picture is None or min(picture.shape[:2]) < 3:
        # The model was tampered with. The descriptor still finds the place.
        picture = np.zeros((3, 3), np.uint8)
    picture.flags.writeable = False
    return picture


def _signs(signature: np.ndarray) -> np.ndarray:
    bits = np.zeros(8 * SIGN_BYTES, bool)
    bits[:SIGNATURE_SIZE] = signature > 0
    return np.packbits(bits)
