"""SCENT, the Stochastic Competitive Evolutionary Neural Tree of Butchart, Davey and Adams."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from xtree_ros.learners.base import Hierarchy, Learner, as_rows, check_bounds, whole_number
from xtree_ros.learners.scent import paper, variant
from xtree_ros.learners.scent.tree import (
    DEFAULT_BUDGET,
    LARGEST_VALUE,
    TIE,
    Tree,
    saved_points,
    squared,
)
from xtree_ros.learners.scent.window import WINDOW_ROWS, EpochWindow
from xtree_ros.storage.state import State, require

RULES = {"variant": variant, "paper": paper}  # each has `fit`, `follow` and `run_epoch`
LARGEST_BUDGET = 4096
FEWEST_ROWS = 64  # a stream's root waits for these before it grows


class Scent(Learner):
    """A tree of prototypes that grows and prunes itself. Its leaves are the concepts.

    A row goes from the root to the closest child, and on to a leaf, so it costs depth times
    branching. Distance is Euclidean: the data's scale and offset do not matter, but its columns
    must be in comparable units.

    A pruned concept leaves its id vacant, and the others keep theirs. `serials` shows when an id
    has a new meaning.

    Parameters
    ----------
    seed
        Seeds the sampling of rows, the noise of new nodes and the pruning.
    max_concepts
        The most leaves, up to 4,096. The variant tries to fill this budget. Without one, the tree
        finds its own size, up to 32 leaves.
    rules
        "variant" is the project's own way to grow and prune, which is quicker and has the lower
        error. "paper" is the algorithm as published.

    Attributes
    ----------
    n_concepts, n_ids, n_nodes, revision
        As for every `Learner`. Each parameter is an attribute too, and `set_budget` changes
        `max_concepts`.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(400, 2))
    >>> X[200:] += 50
    >>> groups = Scent().fit(X).predict(X, depth=1)
    >>> len(set(groups[:200])), len(set(groups[200:])), len(set(groups))
    (1, 1, 2)
    """

    kind = "scent"
    _window: EpochWindow

    def __init__(
        self, seed: int = 0, max_concepts: int | None = None, rules: str = "variant"
    ) -> None:
        self.seed = whole_number("seed", seed, 0)
        if not isinstance(rules, str) or rules not in RULES:
            raise ValueError(f"rules must be one of {', '.join(RULES)}, not {rules!r}")
        self.rules = rules
        self.revision = 0
        self._last_serial = 0
        self._start_afresh(0)
        self.max_concepts = self._checked_budget(max_concepts)

    @property
    def n_concepts(self) -> int:
        return int(np.count_nonzero(self._serials))

    @property
    def n_ids(self) -> int:
        return len(self._serials)

    @property
    def n_nodes(self) -> int:
        return len(self._tree) if self.n_ids else 0

    def fit(self, X: ArrayLike) -> Scent:
        """Forget everything, and learn rows in any order, in epochs. No id is left vacant."""
        rows = _checked(X, None)
        if not len(rows):
            raise ValueError("fit needs at least one row")
        rng = np.random.default_rng(self.seed)
        tree = RULES[self.rules].fit(rows, self.max_concepts, rng)

        self._start_afresh(rows.shape[1])
        sample = rows[rng.choice(len(rows), min(len(rows), WINDOW_ROWS), replace=False)]
        self._window.rows, self._window.start, self._temperature = sample, len(rows), 0.0
        concept = np.full(len(tree), -1, np.int64)
        concept[tree.leaves] = np.arange(len(tree.leaves))
        self._adopt(replace(tree, concept=concept), sample)
        return self

    def learn_epoch(self, X: ArrayLike, temperature: float) -> Scent:
        """Run one epoch on exactly these rows, for a caller that keeps its own sample and pace.

        Ids and serials last as on a stream. The temperature is from 0 to 1: the hotter, the more
        the tree is rearranged.
        """
        rows = self._rows(X)
        if not 0 <= temperature <= 1:
            raise ValueError(f"temperature must be from 0 to 1, not {temperature!r}")
        if not len(rows):
            return self
        if not self.n_ids:
            self._start_afresh(rows.shape[1])
            self._tree = Tree.seedling(rows)
        rng = np.random.default_rng([self.seed, self._window.start])
        tree = RULES[self.rules].run_epoch(self._tree, rows, temperature, self.max_concepts, rng)
        seen = self._window.start + len(rows)
        self._window = EpochWindow(
            rows=rows[-1:].copy(), pending=np.zeros_like(rows[:0]), start=seen
        )
        self._adopt(tree, rows)
        return self

    def partial_fit(self, X: ArrayLike) -> Scent:
        rows = self._rows(X)
        if len(rows) and not self.n_ids:
            self._start_afresh(rows.shape[1])
        for rng in self._window.feed(rows, self.seed):
            self._end_epoch(rng)
        return self

    def predict(self, X: ArrayLike, depth: int | None = None) -> np.ndarray:
        """Return the concept that wins each row, or -1 while there is none.

        With `depth`, return the winner at that depth instead, as a node of `hierarchy`: 1 gives the
        root's child. A leaf above that depth stands for itself.
        """
        rows = self._rows(X)
        depth = depth if depth is None else whole_number("depth", depth, 0)
        if not self.n_ids:
            return np.full(len(rows), -1)
        winners = self._tree.winners(rows, depth)
        return self._tree.concept[winners] if depth is None else winners

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Return v / (v + squared distance), rows by concepts, where v is the data's variance.

        A concept that the search passes over is held just under the winner. A vacant id gets 0.
        """
        rows = self._rows(X)
        if not self.n_ids:
            return np.zeros((len(rows), 0))
        winners = np.arange(len(rows)), self._tree.concept[self._tree.winners(rows)]
        rows, centres = rows - self._tree.centre[0], self.prototypes() - self._tree.centre[0]
        table = rows @ (-2 * centres.T)
        table += squared(rows)[:, None]
        table += np.where(self._serials > 0, squared(centres), np.inf)
        best = squared(rows - centres[winners[1]]) + self._variance
        table += self._variance
        np.maximum(table, best[:, None] * (1 + TIE), out=table)
        table[winners] = best
        return np.divide(self._variance, table, out=table)

    def prototypes(self) -> np.ndarray:
        prototypes = self._anchors.copy()
        if self.n_ids:
            leaves = self._tree.leaves
            prototypes[self._tree.concept[leaves]] = self._tree.centre[leaves]
        return prototypes

    def serials(self) -> np.ndarray:
        return self._serials.copy()

    def hierarchy(self) -> Hierarchy:
        concept = self._tree.concept.copy() if self.n_ids else np.array([-1])
        return Hierarchy(self._tree.parent.copy(), concept)

    def copy_parameters(self, other: Scent) -> None:
        require(other.rules == self.rules, "the two trees follow different rules")
        self.seed = other.seed

    def state(self) -> State:
        state = State(
            self.kind, {"seed": self.seed, "max_concepts": self.max_concepts, "rules": self.rules}
        )
        state.arrays["serials"] = self._serials
        if self.n_ids:
            state.values.update(temperature=self._temperature, last_serial=self._last_serial)
            state.arrays.update(anchors=self._anchors, variance=np.array([self._variance]))
            state.add("tree", self._tree.state())
            state.add("window", self._window.state())
        return state

    @classmethod
    def from_state(cls, state: State) -> Scent:
        scent = cls(state.values["seed"], state.values["max_concepts"], state.values["rules"])
        serials = state.array("serials", np.int64, None)
        if not len(serials):
            require("tree" not in state.values, "its tree has no concepts")
            return scent
        require(len(serials) <= (scent.max_concepts or DEFAULT_BUDGET), "too many concepts")
        scent._window = EpochWindow.from_state(state.part("window"))
        width = scent._window.rows.shape[1]
        scent._tree = tree = Tree.from_state(state.part("tree"), width, len(serials))
        scent._serials = serials
        scent._anchors = saved_points(state, "anchors", len(serials), width)
        scent._last_serial = state.count("last_serial")
        live = serials[tree.concept[tree.leaves]]
        require(live.min() > 0 and live.max() <= scent._last_serial, "a serial is out of range")
        require(len(np.unique(live)) == np.count_nonzero(serials), "a serial names no one leaf")
        scent._variance = float(state.array("variance", np.float64, 1)[0])
        largest_variance = width * (4 * LARGEST_VALUE) ** 2
        require(0 < scent._variance < largest_variance, "the variance is out of range")
        scent._temperature = float(state.values["temperature"])
        require(0 <= scent._temperature <= 1, "the temperature is out of range")
        return scent

    def _checked_budget(self, max_concepts: int | None) -> int | None:
        if max_concepts is None and self.n_ids <= DEFAULT_BUDGET:
            return None
        return whole_number("max_concepts", max_concepts, max(1, self.n_ids), LARGEST_BUDGET)

    def _start_afresh(self, width: int) -> None:
        nothing = np.zeros((0, width))
        self._tree = Tree.seedling(np.zeros((1, width)))
        self._window = EpochWindow(nothing, nothing)
        self._temperature = self._variance = 1.0
        self._serials = np.zeros(0, np.int64)
        self._anchors = nothing  # per id: the concept's prototype when it got its serial

    def _rows(self, X: ArrayLike) -> np.ndarray:
        return _checked(X, self._anchors.shape[1] or None)

    def _end_epoch(self, rng: np.random.Generator) -> None:
        rows = self._window.rows
        if len(self._tree) == 1 and self._window.start < FEWEST_ROWS:  # the paper's initial pass
            tree = Tree.seedling(rows)
        else:
            tree, self._temperature = RULES[self.rules].follow(
                self._tree, self._window, self._temperature, self.max_concepts, rng
            )
        if tree is not self._tree:
            self._adopt(tree, rows)

    def _adopt(self, tree: Tree, rows: np.ndarray) -> None:
        """Switch to a new tree. A concept keeps its serial for as long as it wins its anchor."""
        leaves = tree.leaves
        ids = tree.concept[leaves]
        extra = max(0, ids.max() + 1 - self.n_ids)
        old = np.concatenate([self._serials, np.zeros(extra, np.int64)])
        anchors = np.concatenate([self._anchors, np.zeros((extra, self._anchors.shape[1]))])
        is_new = (old[ids] == 0) | (tree.winners(anchors[ids]) != leaves)
        serials = np.zeros_like(old)
        serials[ids] = np.where(is_new, self._last_serial + np.cumsum(is_new), old[ids])
        anchors[ids[is_new]] = tree.centre[leaves[is_new]]
        self._tree, self._serials, self._anchors = tree, serials, anchors
        self._last_serial += int(is_new.sum())
        variance = squared(rows - tree.centre[0]).mean()
        self._variance = float(max(variance, np.finfo(float).tiny))
        self.revision += 1


def _checked(X: ArrayLike, width: int | None) -> np.ndarray:
    rows = as_rows(X, width)
    check_bounds(rows, -LARGEST_VALUE, LARGEST_VALUE)
    return rows
