"""The map: remembered views in the order of the route, and what goes when it is full."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from io import BytesIO
from typing import Any

import cv2
import numpy as np
from PIL import Image

from xtree_ros.vision.grey import to_grey
from xtree_ros.vision.places import alignment
from xtree_ros.vision.places.descriptor import CHANNELS, COLUMNS, ROWS, SIGNATURE_SIZE, signatures
from xtree_ros.vision.places.poses import Pose

Image.preinit()  # now, or the first revisit would wait for these imports

MAX_SIDE = 4096  # of a keyframe's picture
TYPICAL_WEIGHT = 0.5  # the share of the map's mean descriptor that is taken off a view
SIFTED = 800  # more keyframes than this are sifted roughly first
SIGN_BYTES = 64  # more than a signature needs, but a size that OpenCV compares quickly
FEW = 10  # with this many keyframes, their mean is half trusted


@dataclass(frozen=True, eq=False)
class Keyframe:
    """A remembered frame.

    Attributes:
        id: A number that no other keyframe of this model has had or will have.
        frame: Its number among the frames that the memory has been shown.
        stamp_ns: Its stamp.
        pose: Where the robot stood, if that was known.
        name: The name of the place, or "".
    """

    id: int
    frame: int
    stamp_ns: int
    pose: Pose | None
    name: str
    picture_file: bytes = field(repr=False)
    descriptor: bytes = field(repr=False)

    @property
    def picture(self) -> np.ndarray:
        """A small copy of the frame: BGR from a colour camera, and otherwise grey."""
        return _decoded(self.picture_file)

    @property
    def image(self) -> np.ndarray:
        """A small grey copy of the frame."""
        return to_grey(self.picture)


class Keyframes(Sequence[Keyframe]):
    """At most `capacity` keyframes, oldest first, each with a signature for a quick search.

    Attributes:
        revision: Grows with every change.
        next_id: The id for the next keyframe.
    """

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.revision = self.next_id = 0
        self._frames: list[Keyframe] = []
        self._ids = np.empty(capacity + 1, np.int64)
        self._gaps = np.empty(capacity + 1, np.float32)
        self._signatures = np.empty((capacity + 1, SIGNATURE_SIZE), np.float32)
        self._signs = np.empty((capacity + 1, SIGN_BYTES), np.uint8)
        self._cell_sum = np.zeros((ROWS, COLUMNS, CHANNELS))

    def __len__(self) -> int:
        return len(self._frames)

    def __getitem__(self, index: Any) -> Any:
        return self._frames[index]

    @property
    def ids(self) -> np.ndarray:
        """The keyframes' ids, which ascend."""
        return self._ids[: len(self)]

    @property
    def gaps(self) -> np.ndarray:
        """How much the view changes from the keyframe before to each one."""
        return self._gaps[: len(self)]

    def index_of(self, ids: Any) -> Any:
        """Return where keyframes stand. One that has gone gives the index of the next."""
        return self.ids.searchsorted(ids)

    def gap_to(self, cells: np.ndarray) -> float:
        """Return how much a view differs from the newest keyframe, from 0 to about 1."""
        if not self._frames:
            return 1.0
        return 1 - float(alignment.Alignment(cells, [self._frames[-1].descriptor]).similarity[0])

    def add(self, keyframe: Keyframe, gap: float) -> None:
        """Append a keyframe. If the map is then over its budget, thin it."""
        cells, at = alignment.to_cells(keyframe.descriptor), len(self)
        self._ids[at], self._gaps[at] = keyframe.id, gap
        self._signatures[at] = signatures(cells)[0]
        self._signs[at] = _signs(self._signatures[at])
        self._cell_sum += cells
        self._frames.append(keyframe)
        self.next_id = keyframe.id + 1
        self.revision += 1
        if len(self) > self.capacity:
            self._remove(self._most_redundant())

    def remove_from(self, first_id: int) -> None:
        """Take back the newest keyframes, from one id on."""
        while self._frames and self._frames[-1].id >= first_id:
            self._cell_sum -= alignment.to_cells(self._frames.pop().descriptor)
            self.revision += 1

    def update(self, index: int, **changes: Any) -> None:
        """Give a keyframe another `pose` or `name`."""
        keyframe = self._frames[index]
        if any(getattr(keyframe, name) != value for name, value in changes.items()):
            self._frames[index] = replace(keyframe, **changes)
            self.revision += 1

    def distinctive(self, cells: np.ndarray) -> np.ndarray:
        """Play down what all the keyframes share, such as a lens's rim or the robot's body."""
        return cells - (self._cell_sum * (TYPICAL_WEIGHT / (len(self) + FEW))).astype(np.float32)

    def most_alike(self, turns: np.ndarray, start: int, end: int, count: int) -> list[int]:
        """Return the indices, within a range, of the keyframes most like a view's signatures."""
        known, chosen = self._signatures[start:end], np.arange(start, end)
        if len(known) > SIFTED:  # by their signs alone, and with all the turns at once
            signs = _signs(turns.sum(axis=0))[None]
            apart, _ = cv2.batchDistance(
                self._signs[start:end], signs, -1, normType=cv2.NORM_HAMMING, K=1
            )
            chosen = chosen[_highest(-apart.ravel(), SIFTED // 2)]
            known = self._signatures[chosen]
        return chosen[_highest((turns @ known.T).max(axis=0), count)].tolist()

    def _most_redundant(self) -> int:
        """Find the keyframe whose going leaves the smallest gap. A name's only one stays."""
        if len(self) < 3:
            return 0
        left = self.gaps[1:-1] + self.gaps[2:]
        while np.isfinite(left.min()):
            at = int(left.argmin())
            before, own, after = (keyframe.name for keyframe in self._frames[at : at + 3])
            if own in ("", before, after):
                return at + 1
            left[at] = np.inf
        return 0

    def _remove(self, index: int) -> None:
        self._gaps[index + 1] += self._gaps[index]
        for table in (self._ids, self._gaps, self._signatures, self._signs):
            # As flat bytes, which NumPy moves in place. It would copy a table's rows twice.
            flat, width = table[: len(self)].reshape(-1), table[0].size
            flat[index * width : -width] = flat[(index + 1) * width :]
        self._cell_sum -= alignment.to_cells(self._frames.pop(index).descriptor)


@lru_cache(maxsize=8)
def _decoded(file: bytes) -> np.ndarray:
    picture = None
    with suppress(OSError, ValueError, Image.DecompressionBombError):
        if max(Image.open(BytesIO(file), formats=("JPEG", "PPM")).size) <= MAX_SIDE:
            picture = cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_ANYCOLOR)
    if (
        picture is None or min(picture.shape[:2]) < 3
    ):  # a model that was tampered with; the descriptor still finds the place
        picture = np.zeros((3, 3), np.uint8)
    picture.flags.writeable = False
    return picture


def _highest(values: np.ndarray, count: int) -> np.ndarray:
    return values.argpartition(-count)[-count:] if len(values) > count else np.arange(len(values))


def _signs(signature: np.ndarray) -> np.ndarray:
    bits = np.zeros(8 * SIGN_BYTES, bool)
    bits[:SIGNATURE_SIZE] = signature > 0
    return np.packbits(bits)
