"""A binary partition of space into half-open boxes, as flat arrays."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from xtree_ros.storage.state import require

FEW_ROWS = 32  # up to this many rows are quicker one by one
STEPS_AT_ONCE = 4  # steps down the tree before the rows that have reached a leaf are set aside


def with_room(array: np.ndarray, length: int) -> np.ndarray:
    """Return the array, or a zero-padded copy of twice the length if it is too short."""
    if length <= len(array):
        return array
    return np.concatenate(
        [array, np.zeros((2 * length - len(array), *array.shape[1:]), array.dtype)]
    )


class Partition:
    """Node 0 is the root. Split number s makes nodes 2s + 1, below the cut, and 2s + 2."""

    def __init__(self, low: np.ndarray, high: np.ndarray) -> None:
        self.low, self.high = low, high
        self.parent = [-1]
        self._splits: list[tuple[int, float, int, int] | None] = [None]  # the arrays, for `leaf`
        # A step down from a leaf leads to itself: it is its own lower child, under an endless cut.
        self._child = np.zeros(1, np.intp)  # the lower child
        self._dim = np.zeros(1, np.intp)
        self._cut = np.full(1, np.inf)

    def __len__(self) -> int:
        return len(self.parent)

    def split(self, leaf: int, dim: int, cut: float) -> int:
        """Cut a leaf in two and return the lower child. The upper child is the next node."""
        lower = len(self)
        self.parent += [leaf, leaf]
        self._splits += [None, None]
        self._splits[leaf] = dim, cut, lower, lower + 1
        if lower + 2 > len(self._child):
            arrays = self._child, self._dim, self._cut
            self._child, self._dim, self._cut = (with_room(a, lower + 2) for a in arrays)
        self._child[leaf], self._dim[leaf], self._cut[leaf] = lower, dim, cut
        for child in lower, lower + 1:
            self._child[child], self._cut[child] = child, np.inf
        return lower

    def splits(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the node, dimension and cut of every split, oldest first."""
        nodes = np.array(self.parent[1::2], np.int64)
        return nodes, self._dim[nodes].astype(np.int64), self._cut[nodes]

    def replay(self, nodes: np.ndarray, dims: np.ndarray, cuts: np.ndarray) -> None:
        """Apply what `splits` returned."""
        for node, dim, cut in zip(nodes.tolist(), dims.tolist(), cuts.tolist(), strict=True):
            require(0 <= node < len(self) and not self._splits[node], "a split is not of a leaf")
            require(0 <= dim < len(self.low), "a split is not along a dimension")
            require(self.low[dim] < cut < self.high[dim], "a cut is outside the bounds")
            self.split(node, dim, cut)

    def is_split(self, nodes: np.ndarray) -> np.ndarray:
        """Say which nodes have children."""
        return (self._cut[: len(self)] < np.inf).take(nodes)

    def leaves(self, rows: np.ndarray, start: np.ndarray | None = None) -> np.ndarray:
        """Return each row's leaf, walking down from the root or from a node known to hold it."""
        if len(rows) <= FEW_ROWS:
            return np.array([self.leaf(row) for row in rows.tolist()], np.intp)
        nodes = np.zeros(len(rows), np.intp) if start is None else start.astype(np.intp)
        values, walking, at = rows.ravel(), np.arange(len(rows)), nodes
        while len(walking) > FEW_ROWS:
            offsets = walking * rows.shape[1]
            for _ in range(STEPS_AT_ONCE):
                is_above = values.take(offsets + self._dim.take(at)) >= self._cut.take(at)
                at = self._child.take(at) + is_above
            nodes[walking] = at
            (going,) = (self._child.take(at) != at).nonzero()
            walking, at = walking.take(going), at.take(going)
        nodes[walking] = list(map(self.leaf, rows.take(walking, axis=0).tolist(), at.tolist()))
        return nodes

    def leaves_of_runs(self, rows: np.ndarray) -> np.ndarray:
        """Return `leaves(rows)`, walking once for a run of equal rows, as a still sensor sends."""
        if len(rows) <= FEW_ROWS or 2 * np.count_nonzero(rows[1:, 0] != rows[:-1, 0]) > len(rows):
            return self.leaves(rows)
        is_new = np.concatenate([[True], (rows[1:] != rows[:-1]).any(axis=1)])
        return self.leaves(rows[is_new]).take(is_new.cumsum() - 1)

    def leaf(self, row: Sequence[float], node: int = 0) -> int:
        """Return one row's leaf, without the cost of array operations."""
        splits = self._splits
        while split := splits[node]:
            dim, cut, lower, upper = split
            node = lower if row[dim] < cut else upper
        return node

    def box(self, node: int) -> tuple[np.ndarray, np.ndarray]:
        """Return a node's bounds."""
        low, high = self.low.tolist(), self.high.tolist()
        while node:
            parent = self.parent[node]
            dim, cut = self._dim.item(parent), self._cut.item(parent)
            if node % 2:
                high[dim] = min(high[dim], cut)
            else:
                low[dim] = max(low[dim], cut)
            node = parent
        return np.array(low), np.array(high)

    def distance(self, a: int, b: int) -> int:
        """Count the generations up from one node and down to another."""
        steps = 0
        while a != b:
            a, b = min(a, b), self.parent[max(a, b)]
            steps += 1
        return steps
