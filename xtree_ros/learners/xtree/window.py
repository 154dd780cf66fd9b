"""The X-tree's window of recent observations, and the search for the moments when a leaf is full.

A leaf has `need` members at an arrival exactly when the arrival `need - 1` earlier in the
same leaf is less than a lifetime ago. So the moments that change a tree can be found for a whole
batch at once, with no loop over rows.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol

import numpy as np

NEVER = 2**62  # the need of a leaf that nothing can change
FIRST_LOOK = 256  # arrivals among which a full leaf is looked for first, since it usually is there
ROWS_AT_ONCE = 1024  # rows; larger temporaries would each be fresh memory, which is slow to touch


class Rows(Protocol):
    """Observations that are only read where they matter, by a slice or indices, as in NumPy."""

    def __getitem__(self, positions: Any, /) -> np.ndarray: ...


class Arrivals(NamedTuple):
    """The observations of one leaf: `columns[:, picks]`, which arrive at the ascending `times`."""

    times: np.ndarray
    picks: np.ndarray
    columns: np.ndarray

    def first_full(self, need: int, lifetime: int, earliest: int) -> int | None:
        """Return the first time from `earliest` on at which the leaf has `need` members."""
        times, back = self.times, need - 1
        if len(times) < need:
            return None
        start = max(back, int(times.searchsorted(earliest)))
        for stop in min(start + FIRST_LOOK, len(times)), len(times):
            if start < stop:
                full = times[start:stop] - times[start - back : stop - back] < lifetime
                if full[at := full.argmax()]:
                    return times.item(start + at)
                start = stop
        return None

    def since(self, time: int) -> Arrivals:
        """Drop the observations before a time."""
        if self.times.item(0) >= time:
            return self
        first = self.times.searchsorted(time)
        return Arrivals(self.times[first:], self.picks[first:], self.columns)

    def until(self, time: int) -> np.ndarray:
        """Return the observations that have arrived by a time, dimensions by rows."""
        return self.columns.take(self.picks[: self.times.searchsorted(time, "right")], axis=1)

    def part(self, dim: int, cut: float) -> tuple[Arrivals, Arrivals]:
        """Share the observations between the two sides of a cut."""
        is_below = self.columns[dim].take(self.picks) < cut
        (below,), (above,) = is_below.nonzero(), (~is_below).nonzero()
        return self._only(below), self._only(above)

    def _only(self, some: np.ndarray) -> Arrivals:
        if len(some) == len(self.times):
            return self
        return Arrivals(self.times.take(some), self.picks.take(some), self.columns)


class LiveLeaves:
    """The leaves that more members could change, given each node's need.

    Attributes:
        leaves: Their nodes.
        needs: The number of members at which each changes.
        distinct_needs: Those numbers, each once.
        rank: For every node, its position in `leaves` counted from 1, or else 0. The type is
            narrow, because NumPy sorts such numbers in linear time.
    """

    def __init__(self, need: np.ndarray) -> None:
        (self.leaves,) = (need != NEVER).nonzero()
        self.needs = need.take(self.leaves)
        self.distinct_needs = set(self.needs.tolist())
        self.rank = np.zeros(len(need), np.min_scalar_type(len(self.leaves)))
        self.rank[self.leaves] = np.arange(1, len(self.leaves) + 1)


class Window:
    """The last `lifetime` observations and their leaves, oldest first. Time 0 is the oldest."""

    def __init__(self, lifetime: int, width: int) -> None:
        self.lifetime = lifetime
        self._rows = np.empty((0, width))
        self._leaves = np.empty(0, np.intp)
        self._start = self._stop = 0
        self._unread: Rows | None = None  # a batch whose end is the whole window
        self._most_members: dict[int, int] = {}  # bounds that save counting at every single row

    def __len__(self) -> int:
        return self._stop - self._start

    @property
    def rows(self) -> np.ndarray:
        self.read()
        return self._rows[self._start : self._stop]

    @property
    def leaves(self) -> np.ndarray:
        return self._leaves[self._start : self._stop]

    def append_below(self, row: np.ndarray, leaf: int, need: int) -> bool:
        """Add one observation, unless its leaf would then have `need` members."""
        most = self._most_members.get(leaf, need) + 1
        if most >= need:
            staying = self._leaves[max(self._start, self._stop + 1 - self.lifetime) : self._stop]
            most = 0 if need == NEVER else int(np.count_nonzero(staying == leaf)) + 1
            if most >= need:
                return False
        self._most_members[leaf] = most
        at = self._advance(1)
        self._rows[at], self._leaves[at] = row, leaf
        return True

    def extend(self, rows: Rows, leaves: np.ndarray, born: dict[int, Arrivals]) -> None:
        """Add a batch, and move observations into the leaves that were born during it.

        The batch must not change before `read`, since a long one is not copied yet.
        """
        if born:
            stream = np.concatenate([self.leaves, leaves])
            for leaf, arrivals in born.items():
                stream[arrivals.times] = leaf
            self.leaves[:], leaves = stream[: len(self)], stream[len(self) :]
        self._most_members.clear()
        if len(leaves) < self.lifetime:
            at = self._advance(len(leaves))
            self._rows[at : self._stop], self._leaves[at : self._stop] = rows[:], leaves
        else:
            self._start, self._stop, self._unread = 0, 0, None
            self._advance(self.lifetime)
            self.leaves[:], self._unread = leaves[-self.lifetime :], rows

    def read(self) -> None:
        """Copy the rows of the last batch, if that was put off."""
        if self._unread is not None:
            self._rows[: self.lifetime], self._unread = self._unread[-self.lifetime :], None

    def filling(
        self, rows: Rows, leaves: np.ndarray, live: LiveLeaves
    ) -> Iterator[tuple[int, Arrivals]]:
        """Yield each leaf that may reach its need during a batch, with its observations.

        One sort puts each leaf's arrivals side by side, in order of time.
        """
        rank = live.rank
        ranks = np.concatenate([rank.take(self.leaves), rank.take(leaves, mode="wrap")])
        # A key is a rank and a time in one number. Keys of two leaves are never within reach.
        stride = 2 * len(ranks)
        reach = min(self.lifetime, len(ranks))
        keys = _sorted_keys(ranks, stride, len(live.leaves))
        for count in live.distinct_needs:
            arriving = keys[count - 1 :]
            (full,) = (arriving - keys[: len(arriving)] < reach).nonzero()
            if not len(full):
                continue
            found = np.bincount(arriving.take(full) // stride).nonzero()[0] - 1
            for leaf in live.leaves.take(found[live.needs.take(found) == count]).tolist():
                base = rank.item(leaf) * stride
                first, last = keys.searchsorted(np.array([base, base + stride], keys.dtype))
                times = np.subtract(keys[first:last], base, dtype=np.intp)
                yield leaf, Arrivals(times, np.arange(len(times)), self._gather(times, rows))

    def _gather(self, times: np.ndarray, rows: Rows) -> np.ndarray:
        """Collect the rows of some times from the window and the batch after it, as columns."""
        columns = np.empty((self._rows.shape[1], len(times)))
        if old := int(times.searchsorted(len(self))):
            columns[:, :old] = self._rows_at(times[:old]).T
        for start in range(old, len(times), ROWS_AT_ONCE):
            part = slice(start, start + ROWS_AT_ONCE)
            columns[:, part] = rows[times[part] - len(self)].T
        return columns

    def _rows_at(self, times: np.ndarray) -> np.ndarray:
        """Return some of the window's rows, without copying a batch that was put off."""
        if self._unread is None:
            return self.rows.take(times, axis=0)
        return self._unread[times - self.lifetime]

    def _advance(self, count: int) -> int:
        """Make room for at most a lifetime of new observations, and return where they go."""
        if self._unread is not None:
            self.read()
        at = self._stop
        self._stop = stop = at + count
        if stop - self._start > self.lifetime:
            self._start = stop - self.lifetime
        if stop <= len(self._leaves):
            return at
        kept, rows, leaves = slice(self._start, at), self._rows, self._leaves
        at, self._start, self._stop = at - self._start, 0, len(self)
        if len(leaves) < (room := 2 * self._stop):
            self._rows, self._leaves = np.empty((room, rows.shape[1])), np.empty(room, np.intp)
        self._rows[:at], self._leaves[:at] = rows[kept], leaves[kept]
        return at


def _sorted_keys(ranks: np.ndarray, stride: int, n_ranks: int) -> np.ndarray:
    """Return rank * stride + time for each arrival whose rank is not 0, in ascending order."""
    (times,) = (ranks > 0).nonzero()
    ranks = ranks.take(times, mode="wrap")  # quicker than checking the bounds
    keys: np.ndarray = ranks.astype(np.int32 if (n_ranks + 1) * stride < 2**31 else np.int64)
    keys *= stride
    keys += times.astype(keys.dtype)
    return keys.take(ranks.argsort(kind="stable"), mode="wrap")
