"""A binary partition of space into half-open boxes, as flat arrays."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from xtree_ros.storage.state import require

FEW = 64  # up to this many rows are quicker one by one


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
        self._child = np.zeros(1, np.intp)  # the lower child; 0 at a leaf
        self._dim = np.zeros(1, np.intp)
        self._cut = np.zeros(1)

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
        return lower

    def splits(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the node, dimension and cut of every split, oldest first."""
        nodes = np.array(self.parent[1::2], np.int64)
        return nodes, self._dim[nodes].astype(np.int64), self._cut[nodes]

    def replay(self, nodes: np.ndarray, dims: np.ndarray, cuts: np.ndarray) -> None:
        """Apply what `splits` returned."""
        for node, dim, cut in zip(nodes.tolist(), dims.tolist(), cuts.tolist(), strict=True):
            require(0 <= node < len(self) and not self._child[node], "a split is not of a leaf")
            require(0 <= dim < len(self.low), "a split is not along a dimension")
            require(self.low[dim] < cut < self.high[dim], "a cut is outside the bounds")
            self.split(node, dim, cut)

    def is_split(self, nodes: np.ndarray) -> np.ndarray:
        """Say which nodes have children."""
        return (self._child[: len(self)] > 0).take(nodes)

    def leaves(self, rows: np.ndarray, start: np.ndarray | None = None) -> np.ndarray:
        """Return each row's leaf, walking down from the root or from a node known to hold it."""
        if len(rows) <= FEW:
            return np.array([self.leaf(row) for row in rows.tolist()], np.intp)
        nodes = np.zeros(len(rows), np.intp) if start is None else start.astype(np.intp)
        values, width = rows.ravel(), rows.shape[1]
        walking = np.arange(len(rows))
        at = nodes
        while True:
            lower = self._child.take(at)
            if not lower.all():
                nodes[walking] = at
                (going,) = lower.nonzero()
                walking, at, lower = walking.take(going), at.take(going), lower.take(going)
            if not len(walking):
                return nodes
            at = lower + (values.take(walking * width + self._dim.take(at)) >= self._cut.take(at))

    def leaf(self, row: Sequence[float]) -> int:
        """Return one row's leaf, without the cost of array operations."""
        splits, node = self._splits, 0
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
