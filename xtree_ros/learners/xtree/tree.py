"""B. Rohrer, "X-trees: An unsupervised learning method for use in developmental agents"."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from xtree_ros.learners.base import Hierarchy, Learner, as_rows, check_bounds, whole_number
from xtree_ros.learners.xtree import boxes
from xtree_ros.learners.xtree.growth import Growth, Parameters
from xtree_ros.learners.xtree.partition import Partition
from xtree_ros.learners.xtree.window import NEVER, Rows
from xtree_ros.storage.state import State, require

CHUNK = 16384  # rows at a time, which bounds the memory used beside the input
MATCHES_AT_ONCE = 2**21  # pairs of a row and a concept, which bounds it when predicting
LARGEST_FLOAT = float(np.finfo(float).max)
RANGES = {"lifetime": (1, 2**40), "max_members": (1, 2**40), "split_candidates": (1, 10_000)}
RESOLUTION = 4  # without a min_size, a side is cut until it is less than 1/4 of its range
SETTINGS = ("lifetime", "max_members", "split_candidates", "max_concepts", "seed")


class XTree(Learner):
    """An online clusterer that cuts space into boxes wherever observations crowd.

    A leaf's members are those of the last `lifetime` observations that lie in it. With more than
    half of `max_members` it becomes a concept. With more than `max_members` it is cut near its
    middle, so that most members stay together. A row's similarity to a concept is the share of
    dimensions in which it lies inside the box, so columns need no common scale and may be codes.

    Learning costs a walk down the tree for each row, and memory for the window and the nodes.
    Boxes fit slanted clusters badly, and cuts are never taken back.

    Parameters
    ----------
    low, high
        The bounds of each column, both included. Only rows within them can be learned.
    lifetime
        The paper's L: the number of observations for which a member counts.
    max_members
        M. A concept needs about `max_members / 2 / lifetime` of the recent rows.
    split_candidates
        N: the number of cuts that are tried in each dimension.
    min_size
        Epsilon: a shorter side is not cut. One number, or one for each column. The default is a
        quarter of each column's range. With 0, repeated values are cut around until floating point
        runs out, which makes a deep, slow tree.
    max_concepts
        The most concepts that may form, or None for no limit.
    seed
        Breaks ties between cuts.

    Attributes
    ----------
    PAPER
        The settings of the paper's first simulation, for `XTree(low, high, **XTree.PAPER)`.
    partition
        The boxes of all the nodes.
    n_concepts, n_nodes, revision
        As for every `Learner`. Each parameter is an attribute too, which `set_budget`, `widen` and
        `set_parameters` change.

    Examples
    --------
    >>> rows = np.random.default_rng(0).normal([0.3, 0.7], 0.02, (500, 2))
    >>> tree = XTree([0, 0], [1, 1]).partial_fit(rows)
    >>> tree.transform([[0.3, 0.7], [0.9, 0.1]]).max(axis=1).tolist()
    [1.0, 0.0]
    """

    kind = "xtree"
    PAPER: ClassVar[dict[str, Any]] = {
        "lifetime": 100,
        "max_members": 40,
        "split_candidates": 101,
        "min_size": 0.0,
    }

    def __init__(
        self,
        low: ArrayLike,
        high: ArrayLike,
        lifetime: int = 150,
        max_members: int = 12,
        split_candidates: int = 3,
        min_size: ArrayLike | None = None,
        max_concepts: int | None = None,
        seed: int = 0,
    ) -> None:
        self.low, self.high, self.min_size = _space(low, high, min_size)
        self.lifetime = _checked_count("lifetime", lifetime)
        self.max_members = _checked_count("max_members", max_members)
        self.split_candidates = _checked_count("split_candidates", split_candidates)
        self.seed = whole_number("seed", seed, 0)
        self.revision = 0
        self.partition = Partition(self.low, self.high)
        self.max_concepts = None
        self._start_growth(np.random.default_rng(self.seed), [], np.empty((0, len(self.low))))
        if max_concepts is not None:
            self.set_budget(max_concepts)

    @property
    def n_concepts(self) -> int:
        return len(self._growth.concept_at)

    @property
    def n_nodes(self) -> int:
        return len(self.partition)

    def partial_fit(self, X: ArrayLike) -> XTree:
        """Learn rows in arrival order. A bad row raises ValueError, and nothing is learned."""
        rows = as_rows(X, len(self.low))
        if len(rows) == 1 and self._learn_one(rows):
            return self
        check_bounds(rows, self.low, self.high)
        step = max(CHUNK, self.lifetime)
        for start in range(0, len(rows), step):
            chunk = rows[start : start + step]
            self.learn_placed(chunk, self.partition.leaves_of_runs(chunk))
        self._growth.window.read()
        return self

    def learn_placed(self, rows: Rows, leaves: np.ndarray) -> None:
        """Learn valid rows whose present leaves the caller knows. `rows` must never change."""
        self.revision += self._growth.learn(rows, leaves)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return each row's most similar concept: the lowest id on a tie, -1 if there is none."""
        rows = self._checked(X)
        nearest = np.full(len(rows), -1)
        for chunk, matches in self._matches(rows):
            nearest[chunk] = matches.argmax(axis=1)
        return nearest

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Return the share of dimensions in which each row lies in each concept's box.

        A value outside the bounds lies in no box, and the row's other values still count.
        """
        rows = self._checked(X)
        similarity = np.empty((len(rows), self.n_concepts))
        for chunk, matches in self._matches(rows):
            np.divide(matches, rows.shape[1], out=similarity[chunk], dtype=np.float64)
        return similarity

    def concept_bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the lower and upper corners of the concepts' boxes, one row per id."""
        corners = self._growth.boxes[: self.n_concepts]
        return corners[:, 0].copy(), corners[:, 1].copy()

    def traversal_distance(self, a: int, b: int) -> int:
        """Count the generations to ascend and descend between two concepts."""
        leaves = self._concept_leaves()
        ids = (whole_number("a concept id", i, 0, len(leaves) - 1) for i in (a, b))
        return self.partition.distance(*(leaves[i] for i in ids))

    def prototypes(self) -> np.ndarray:
        """Return the centre of each concept's box."""
        low, high = self.concept_bounds()
        return low + (high - low) / 2

    def serials(self) -> np.ndarray:
        """Return 1, 2, 3 and so on: an X-tree never gives an id to another concept."""
        return np.arange(1, self.n_concepts + 1)

    def hierarchy(self) -> Hierarchy:
        concept = np.full(self.n_nodes, -1)
        concept[self._concept_leaves()] = np.arange(self.n_concepts)
        return Hierarchy(np.array(self.partition.parent), concept)

    def set_budget(self, max_concepts: int | None) -> None:
        super().set_budget(max_concepts)
        self._restart_growth()

    def widen(self, low: ArrayLike, high: ArrayLike) -> None:
        """Move the bounds outwards. The boxes that touch a bound grow, and `min_size` stays."""
        lows, highs, _ = _space(low, high, None, len(self.low))
        is_narrower = (lows > self.low) | (highs < self.high)
        if is_narrower.any():
            at = is_narrower.argmax()
            raise ValueError(
                f"the bounds of column {at} must include [{self.low[at]}, {self.high[at]}]"
            )
        self.low, self.high = self.partition.low, self.partition.high = lows, highs
        self.revision += 1
        self._restart_growth()

    def set_parameters(
        self,
        *,
        lifetime: int | None = None,
        max_members: int | None = None,
        split_candidates: int | None = None,
        min_size: ArrayLike | None = None,
    ) -> None:
        """Change those of the paper's parameters that are given, and keep all that was learned."""
        given = {
            "lifetime": lifetime,
            "max_members": max_members,
            "split_candidates": split_candidates,
        }
        counts = {name: _checked_count(name, n) for name, n in given.items() if n is not None}
        if min_size is not None:
            _, _, self.min_size = _space(self.low, self.high, min_size)
        for name, count in counts.items():
            setattr(self, name, count)
        self._restart_growth()

    def copy_parameters(self, other: XTree) -> None:
        same_bounds = np.array_equal([self.low, self.high], [other.low, other.high])
        require(same_bounds, "the two trees have different bounds")
        if other.seed != self.seed:
            self.seed, self._growth.rng = other.seed, np.random.default_rng(other.seed)
        self.set_parameters(
            lifetime=other.lifetime,
            max_members=other.max_members,
            split_candidates=other.split_candidates,
            min_size=other.min_size,
        )

    def state(self) -> State:
        nodes, dims, cuts = self.partition.splits()
        values = {name: getattr(self, name) for name in SETTINGS}
        arrays = {
            "space": np.array([self.low, self.high, self.min_size]),
            "split_nodes": nodes,
            "split_dims": dims,
            "split_cuts": cuts,
            "concept_leaves": np.array(self._concept_leaves(), np.int64),
            "window": self._growth.window.rows.copy(),
        }
        return State(
            self.kind, {**values, "generator": self._growth.rng.bit_generator.state}, arrays
        )

    @classmethod
    def from_state(cls, state: State) -> XTree:
        low, high, min_size = state.array("space", np.float64, 3, None)
        tree = cls(low, high, min_size=min_size, **{name: state.values[name] for name in SETTINGS})
        tree.partition.replay(
            state.array("split_nodes", np.int64, None),
            state.array("split_dims", np.int64, None),
            state.array("split_cuts", np.float64, None),
        )
        rng = np.random.default_rng(tree.seed)
        rng.bit_generator.state = state.values["generator"]
        leaves = state.array("concept_leaves", np.int64, None)
        require(((leaves >= 0) & (leaves < tree.n_nodes)).all(), "a concept is not in the tree")
        require(not tree.partition.is_split(leaves).any(), "a concept is not a leaf")
        require(len(set(leaves.tolist())) == len(leaves), "two concepts share a leaf")
        require(len(leaves) <= (tree.max_concepts or NEVER), "it has too many concepts")
        rows = state.array("window", np.float64, None, len(low))
        check_bounds(rows, tree.low, tree.high)
        tree._start_growth(rng, leaves.tolist(), rows)
        tree.revision = tree.n_nodes // 2 + tree.n_concepts
        return tree

    def _learn_one(self, rows: np.ndarray) -> bool:
        """Learn a lone row quickly, if it is valid and changes nothing but the window."""
        (row,) = rows.tolist()
        for value, low, high in zip(row, *self._limits):  # noqa: B905
            if not low <= value <= high:
                return False
        leaf = self.partition.leaf(row)
        return self._growth.window.append_below(rows, leaf, self._growth.need.item(leaf))

    def _checked_budget(self, max_concepts: int | None) -> int | None:
        if max_concepts is None:
            return None
        return whole_number("max_concepts", max_concepts, max(1, self.n_ids))

    def _start_growth(
        self, rng: np.random.Generator, concept_leaves: list[int], recent_rows: np.ndarray
    ) -> None:
        """Go on from some concepts and a window of rows, with the present parameters."""
        parameters = Parameters(*(getattr(self, name) for name in Parameters._fields))
        self._limits = self.low.tolist(), self.high.tolist()
        self._growth = growth = Growth(self.partition, parameters, rng)
        for leaf in concept_leaves:
            growth.add_concept(leaf)
        growth.window.extend(recent_rows, self.partition.leaves(recent_rows), {})
        growth.window.read()

    def _restart_growth(self) -> None:
        self._start_growth(self._growth.rng, self._concept_leaves(), self._growth.window.rows)

    def _concept_leaves(self) -> list[int]:
        return sorted(self._growth.concept_at, key=self._growth.concept_at.__getitem__)

    def _matches(self, rows: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        if not self.n_concepts:
            return
        low, high = self.concept_bounds()
        # The root's upper bound belongs to the tree.
        high = np.where(high == self.high, np.nextafter(high, np.inf), high)
        step = max(64, min(CHUNK, MATCHES_AT_ONCE // self.n_concepts))
        for start in range(0, len(rows), step):
            chunk = slice(start, start + step)
            yield chunk, boxes.matches(rows[chunk], low, high)

    def _checked(self, X: ArrayLike) -> np.ndarray:
        rows = as_rows(X, len(self.low))
        check_bounds(rows, -LARGEST_FLOAT, LARGEST_FLOAT)
        return rows


def _checked_count(name: str, value: Any) -> int:
    return whole_number(name, value, *RANGES[name])


def _space(low: Any, high: Any, min_size: Any, width: int | None = None) -> list[np.ndarray]:
    """Check the bounds and the smallest size to cut, and return one value a dimension of each."""
    given = [np.array(value, np.float64, ndmin=1) for value in (low, high, min_size)]
    width = width or max(len(given[0]), len(given[1]))
    for name, value, array in zip(
        ("low", "high", "min_size"), (low, high, min_size), given, strict=True
    ):
        if not width or (np.shape(value) and array.shape != (width,)):
            raise ValueError(f"{name} needs one number per dimension, not shape {array.shape}")
    lows, highs, sizes = (np.broadcast_to(array, width).copy() for array in given)
    with np.errstate(all="ignore"):
        bad = ~(np.isfinite(highs - lows) & (lows <= highs))
    if bad.any():
        at = bad.argmax()
        raise ValueError(
            f"column {at} needs finite bounds with low <= high, not [{lows[at]}, {highs[at]}]"
        )
    if min_size is None:
        sizes = (highs - lows) / RESOLUTION
    if not (np.isfinite(sizes) & (sizes >= 0)).all():
        raise ValueError(f"min_size must be finite and 0 or more, not {min_size!r}")
    return [lows, highs, sizes]
