"""The bounded store of remembered frames, kept in step with a vocabulary that changes."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from xtree_ros.storage.state import State, require
from xtree_ros.vision.places.appearance import SIGNATURE_BYTES, Appearance, resemblance
from xtree_ros.vision.places.poses import Pose

MAX_PIXELS = 160 * 160  # of a keyframe's image
CACHED = 48  # appearances kept at hand; the others are encoded again when they are wanted
CACHE_FRAMES = 30  # stale ones are dropped no more often than once in this many frames
LAG = 0.1  # an encoding is stale once it has missed this share of the vocabulary's changes
SHORTLIST = 12  # keyframes that are compared with a view in detail
DETAIL_WEIGHT = 2
STALE = -1  # a revision that no learner has

ROW, CLOCK, USED, REVISION = range(4)


@dataclass(frozen=True, eq=False)
class Keyframe:
    """A remembered frame."""

    frame: int  # its number among the frames that the memory has been shown
    stamp_ns: int
    image: np.ndarray  # a small grey copy
    pose: Pose | None = None
    name: str = ""

    @property
    def id(self) -> int:
        return self.frame


class Keyframes:
    """Keyframes in the order in which they were made. Each has a signature, for a quick search."""

    def __init__(self, capacity: int, describe: Callable[[np.ndarray], Appearance]) -> None:
        self.capacity = capacity
        self._describe = describe
        self._frames: list[Keyframe] = []
        # Per keyframe: its row of signatures, when it was made, when it was last of use, and the
        # vocabulary's revision at its last encoding.
        self._table = np.empty((4, capacity), np.int64)
        self._signatures = np.empty((capacity, SIGNATURE_BYTES), np.uint8)
        self._cache: OrderedDict[Keyframe, Appearance] = OrderedDict()
        self._cache_revision = self._cache_age = 0

    def __len__(self) -> int:
        return len(self._frames)

    def __getitem__(self, index: int) -> Keyframe:
        return self._frames[index]

    def add(self, keyframe: Keyframe, look: Appearance, clock: int, revision: int) -> int | None:
        """Append a keyframe. When full, drop the one longest out of use and return its index."""
        row, dropped = len(self), None
        if row == self.capacity:
            dropped = int(self._table[USED].argmin())
            row = self._table[ROW, dropped]
            self._table[:, dropped:-1] = self._table[:, dropped + 1 :]
            self._cache.pop(self._frames.pop(dropped), None)
        self._table[:, len(self)] = row, clock, clock, revision
        self._signatures[row] = look.signature
        self._frames.append(keyframe)
        return dropped

    def made_by(self, clock: int) -> int:
        """Count the keyframes made up to a time."""
        return int(self._table[CLOCK, : len(self)].searchsorted(clock, "right"))

    def use(self, index: int, clock: int) -> None:
        """Note that a keyframe and its neighbours were recognised, which keeps them for longer."""
        self._table[USED, max(0, index - 2) : min(index + 3, len(self))] = clock

    def resemblance(self, look: Appearance) -> np.ndarray:
        """Compare a view's signature with every keyframe's."""
        by_row = resemblance(look.signature, self._signatures[: len(self)])
        return by_row.take(self._table[ROW, : len(self)])

    def sharpen(self, row: np.ndarray, look: Appearance) -> None:
        """Raise the highest resemblances in a row by how well those keyframes agree in detail."""
        if len(row):
            shortlist = row.argpartition(-min(SHORTLIST, len(row)))[-SHORTLIST:]
            detail = np.array([look.agreement(self.appearance(i)) for i in shortlist.tolist()])
            row[shortlist] += DETAIL_WEIGHT * (detail - detail.min())

    def appearance(self, index: int) -> Appearance:
        """Return a keyframe's detail."""
        keyframe = self._frames[index]
        if keyframe not in self._cache:
            self._cache[keyframe] = self._describe(keyframe.image)
            if len(self._cache) > CACHED:
                self._cache.popitem(last=False)
        self._cache.move_to_end(keyframe)
        return self._cache[keyframe]

    def keep_up(self, revision: int) -> None:
        """Do one frame's small share of the work of following the vocabulary."""
        fresh = revision * (1 - LAG)
        revisions = self._table[REVISION, : len(self)]
        if self._frames and revisions[stalest := revisions.argmin()] < fresh:
            self._encode_again(int(stalest), revision)
        self._cache_age += 1
        if self._cache_revision < fresh and self._cache_age >= CACHE_FRAMES:
            self._clear_cache(revision)

    def refresh(self, revision: int) -> None:
        """Bring everything up to date."""
        self._clear_cache(revision)
        for index in np.flatnonzero(self._table[REVISION, : len(self)] < revision).tolist():
            self._encode_again(index, revision)

    def state(self, revision: int) -> State:
        rows, _, used, revisions = self._table[:, : len(self)]
        entries = [(k.frame, k.stamp_ns, *k.image.shape) for k in self._frames]
        pixels = b"".join([keyframe.image.data for keyframe in self._frames])
        arrays = {
            "entries": np.array(entries, np.int64).reshape(-1, 4),
            "pixels": np.frombuffer(pixels, np.uint8),
            "signatures": self._signatures.take(rows, axis=0),
            "used": used.argsort(kind="stable").argsort().astype(np.int64),
            "stale": revisions < revision * (1 - LAG),
        }
        return State("keyframes", {}, arrays)

    def restore(self, state: State, clock: int, revision: int) -> None:
        """Fill an empty store with keyframes that count as made before a time."""
        entries = state.array("entries", np.int64, None, 4)
        count, shapes = len(entries), entries[:, 2:]
        pixels = state.array("pixels", np.uint8, None)
        used = state.array("used", np.int64, count)
        require(count <= self.capacity, "it has too many keyframes")
        require(((used >= 0) & (used < count)).all(), "the keyframes' ages are wrong")
        require(((shapes >= 3) & (shapes <= MAX_PIXELS)).all(), "a keyframe has a wrong size")
        sizes = shapes.prod(axis=1)
        require((sizes <= MAX_PIXELS).all() and sizes.sum() == len(pixels), "keyframes are cut off")
        for (frame, stamp_ns, *shape), image in zip(
            entries.tolist(), np.split(pixels, sizes.cumsum()), strict=False
        ):
            self._frames.append(Keyframe(frame, stamp_ns, image.reshape(shape).copy()))
        self._signatures[:count] = state.array("signatures", np.uint8, count, SIGNATURE_BYTES)
        table = self._table[:, :count]
        table[ROW], table[CLOCK], table[USED] = np.arange(count), clock, clock - count + used
        table[REVISION] = np.where(state.array("stale", bool, count), STALE, revision)

    def _encode_again(self, index: int, revision: int) -> None:
        look = self._describe(self._frames[index].image)
        self._signatures[self._table[ROW, index]] = look.signature
        self._table[REVISION, index] = revision

    def _clear_cache(self, revision: int) -> None:
        self._cache.clear()
        self._cache_revision, self._cache_age = revision, 0
