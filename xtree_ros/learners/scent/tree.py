"""SCENT's tree as flat arrays: the winner search, and the edits that growth and pruning make."""

from __future__ import annotations

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from xtree_ros.storage.state import State, require

DEFAULT_BUDGET = 32  # the most leaves when max_concepts is not given
LARGEST_FAMILY = 32  # the most children of one node
LARGEST_VALUE = 1e140  # of any value, so that sums of squares stay finite
TIE = 1e-6  # closer calls than this always go the same way, so that rounding never decides


def squared(vectors: np.ndarray) -> np.ndarray:
    """Return the squared length of each vector along the last axis."""
    return np.einsum("...i,...i->...", vectors, vectors)


@dataclass(frozen=True)
class Tree:
    """Node 0 is the root, a parent comes before its children, and no node has a single child.

    A tree never changes: each edit returns a new one.
    """

    parent: np.ndarray  # per node; -1 for the root
    centre: np.ndarray  # nodes by columns
    concept: np.ndarray  # per node: a leaf's concept id; -1 for an inner node
    age: np.ndarray  # per node: the epochs that it has lived through, under the paper's rules

    @classmethod
    def seedling(cls, rows: np.ndarray) -> Tree:
        """Return a tree that is only a root, at the mean of the rows."""
        mean = rows[:1] + (rows - rows[0]).mean(axis=0)  # exact for duplicates
        concept, age = np.zeros((2, 1), np.int64)
        return cls(parent=np.array([-1], np.int64), centre=mean, concept=concept, age=age)

    def __len__(self) -> int:
        return len(self.parent)

    @property
    def leaves(self) -> np.ndarray:
        """The nodes that are concepts."""
        return np.flatnonzero(self.concept >= 0)

    @cached_property
    def families(self) -> list[tuple[int, list[int]]]:
        """Each inner node with its children, from the root down."""
        children: dict[int, list[int]] = {}
        for node, parent in enumerate(self.parent[1:].tolist(), 1):
            children.setdefault(parent, []).append(node)
        return sorted(children.items())

    def depths(self) -> np.ndarray:
        """Return each node's depth, which is 0 for the root."""
        depth = np.zeros(len(self), np.int64)
        for node, children in self.families:
            depth[children] = depth[node] + 1
        return depth

    def family_sizes(self) -> np.ndarray:
        """Return the number of each node's siblings, itself included."""
        return np.bincount(self.parent + 1)[self.parent + 1]

    @cached_property
    def nearest_siblings(self) -> tuple[np.ndarray, np.ndarray]:
        """Each node's nearest sibling and the distance to it. The root's is itself."""
        neighbour = np.zeros(len(self), np.int64)
        for _, children in self.families:
            distances = squared(self.centre[children, None] - self.centre[children])
            np.fill_diagonal(distances, np.inf)
            nearest = (distances * (1 + TIE * np.arange(len(children)))).argmin(axis=1)
            neighbour[children] = np.take(children, nearest)
        return neighbour, np.sqrt(squared(self.centre - self.centre[neighbour]))

    def search(self, rows: np.ndarray) -> list[np.ndarray]:
        """Return the rows that each node wins. A row goes on to its winner's closest child."""
        won = [np.arange(len(rows))] + [np.arange(0)] * (len(self) - 1)
        for (node, children), (axes, bias) in zip(self.families, self._contests, strict=True):
            if len(own := won[node]):
                inputs = rows.take(own, axis=0)
                inputs -= self.centre[node]
                scores = inputs @ axes
                scores -= bias
                best = scores.argmax(axis=1)
                for rank, child in enumerate(children):
                    won[child] = own.compress(best == rank)
        return won

    def winners(self, rows: np.ndarray, depth: int | None = None) -> np.ndarray:
        """Return the leaf that wins each row, or its ancestor at `depth` if it lies deeper."""
        won = self.search(rows)
        winner = np.zeros(len(rows), np.int64)
        for node in self.leaves if depth is None else np.flatnonzero(self.depths() <= depth):
            winner[won[node]] = node
        return winner

    def room(self, max_concepts: int | None) -> int:
        """Return how many more leaves the budget allows."""
        return max(0, (max_concepts or DEFAULT_BUDGET) - len(self.leaves))

    def with_children(self, leaf: int, pair: np.ndarray) -> Tree:
        """Give a leaf two children. The first takes over its concept, the second gets a new one."""
        concept = np.append(self.concept, [self.concept[leaf], self._vacant_id()])
        concept[leaf] = -1
        parent, age = np.append(self.parent, [leaf, leaf]), np.append(self.age, [0, 0])
        return Tree(parent, np.vstack([self.centre, pair]), concept, age)

    def with_sibling(self, leaf: int, pair: np.ndarray) -> Tree:
        """Move a leaf to the first of two points, and put a new concept beside it at the second."""
        centre = np.vstack([self.centre, pair[1]])
        centre[leaf] = pair[0]
        parent, age = np.append(self.parent, self.parent[leaf]), np.append(self.age, 0)
        return Tree(parent, centre, np.append(self.concept, self._vacant_id()), age)

    def heirs(self, unwanted: np.ndarray) -> dict[int, int]:
        """Choose which unwanted leaves can go, and map each to its nearest sibling, which stays."""
        heirs: dict[int, int] = {}
        if leaves := np.flatnonzero(unwanted & (self.concept >= 0) & (self.parent >= 0)).tolist():
            neighbour = self.nearest_siblings[0].tolist()
            for leaf in reversed(leaves):  # the newest first
                if neighbour[leaf] not in heirs and leaf not in heirs.values():
                    heirs[leaf] = neighbour[leaf]
        return heirs

    def without(self, leaves: list[int]) -> Tree:
        """Remove leaves. An only child replaces its parent, and takes over its age."""
        if not leaves:
            return self
        keep = np.ones(len(self), bool)
        keep[leaves] = False
        parent, age = self.parent.copy(), self.age.copy()
        for node, _ in reversed(self.families):
            children = keep & (parent == node)
            keep[node] &= np.count_nonzero(children) > 1
            if not keep[node]:
                parent[children], age[children] = parent[node], age[node]
        number = np.append(np.cumsum(keep, dtype=np.int64) - 1, -1)
        return Tree(number[parent[keep]], self.centre[keep], self.concept[keep], age[keep])

    def state(self) -> State:
        """Return the arrays to save."""
        return State(
            "tree", arrays={field.name: getattr(self, field.name) for field in fields(self)}
        )

    @classmethod
    def from_state(cls, state: State, width: int, n_ids: int) -> Tree:
        """Rebuild a tree whose concept ids are under `n_ids`, after checking that it is one."""
        parent = state.array("parent", np.int64, None)
        size = len(parent)
        centre = saved_points(state, "centre", size, width)
        concept = state.array("concept", np.int64, size)
        require(size and parent[0] == -1, "the tree has no root")
        ordered = (parent[1:] >= 0) & (parent[1:] < np.arange(1, size))
        require(ordered.all(), "a node comes before its parent")
        children = np.bincount(parent[1:], minlength=size)
        require((children != 1).all(), "a node has a single child")
        require(children.max() <= LARGEST_FAMILY, "a node has too many children")
        require((concept[children > 0] == -1).all(), "an inner node is a concept")
        ids = concept[children == 0]
        require(ids.min() >= 0 and ids.max() < n_ids, "a leaf's concept is out of range")
        require(len(np.unique(ids)) == len(ids), "two leaves share a concept")
        age = state.array("age", np.int64, size)
        require(age.min() >= 0 and age.max() < 2**62, "an age is out of range")
        return cls(parent, centre, concept, age)

    @cached_property
    def _contests(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each family, the axes and bias that give the closest child the highest score.

        Both are relative to the parent's centre. The bias also gives a tie to the earlier child.
        """
        offsets = self.centre - self.centre[self.parent]
        lengths, contests = squared(offsets), []
        for _, children in self.families:
            own = lengths.take(children)
            bias = (own + TIE * own.min() * np.arange(len(children))) / 2
            contests.append((offsets.take(children, axis=0).T, bias))
        return contests

    def _vacant_id(self) -> int:
        """Return the lowest id that no leaf has."""
        return int(np.bincount(self.concept[self.leaves], minlength=len(self) + 1).argmin())


def saved_points(state: State, name: str, count: int | None, width: int | None) -> np.ndarray:
    """Return saved points after checking that the data could have led to them."""
    array = state.array(name, np.float64, count, width)
    require((np.abs(array) <= 2 * LARGEST_VALUE).all(), f"'{name}' is out of range")
    return array
