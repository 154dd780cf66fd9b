"""SCENT, the Stochastic Competitive Evolutionary Neural Tree of Butchart, Davey and Adams."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from xtree_ros.learners.base import Hierarchy, Learner, as_rows, check_bounds, whole_number
from xtree_ros.learners.scent import constants as c
from xtree_ros.learners.scent.epoch import Wins, compete, is_misfit, move, run_epoch
from xtree_ros.learners.scent.tree import Tree, points, squared
from xtree_ros.learners.scent.window import Window
from xtree_ros.storage.state import State, require


class Scent(Learner):
    """A tree of prototypes that grows and prunes itself. Its leaves are the concepts.

    A row goes from the root to the closest child, and on to a leaf, so it costs depth times
    branching. Distance is Euclidean: the data's scale and offset do not matter, but its columns
    must be in comparable units. The tree finds about 25 concepts, or tries to fill `max_concepts`.

    A pruned concept leaves its id vacant, and the others keep theirs. `serials` shows when an id
    has a new meaning.

    >>> X = np.random.default_rng(0).normal(size=(400, 2))
    >>> X[200:] += 50
    >>> groups = Scent().fit(X).predict(X, depth=1)
    >>> len(set(groups[:200])), len(set(groups[200:])), len(set(groups))
    (1, 1, 2)
    """

    kind = "scent"

    def __init__(self, seed: int = 0, max_concepts: int | None = None) -> None:
        self.seed = whole_number("seed", seed, 0)
        if max_concepts is not None:
            max_concepts = whole_number("max_concepts", max_concepts, 1, c.LARGEST_BUDGET)
        self.max_concepts = max_concepts
        self.revision = 0
        self._last_serial = 0
        self._start_afresh(0)

    @property
    def n_concepts(self) -> int:
        return len(self._serials)

    @property
    def n_nodes(self) -> int:
        """The size of the tree, with its root and inner nodes."""
        return len(self._tree) if self.n_concepts else 0

    def fit(self, X: ArrayLike) -> Scent:
        """Forget everything, and learn rows in any order, in epochs. No id is left vacant."""
        rows = _checked(X, None)
        if not len(rows):
            raise ValueError("fit needs at least one row")
        rng = np.random.default_rng(self.seed)

        def present(tree: Tree) -> Wins:
            size = min(len(rows), c.WINDOW)
            sample = rows[rng.choice(len(rows), size, replace=False)]
            return compete(tree, sample, np.full(size, 1 / size))

        tree = Tree.seedling(rows[0])
        for temperature in [*c.COOLING ** np.arange(c.FIT_EPOCHS), *[0.0] * c.CALM_EPOCHS]:
            tree = move(tree, present(tree))
            tree = run_epoch(tree, present(tree), temperature, self.max_concepts, rng)
        for _ in range(c.CALM_EPOCHS):
            wins = present(tree)
            tree = move(tree, wins)

        self._start_afresh(rows.shape[1])
        self._window.rows, self._window.start, self._temperature = wins.rows, len(rows), 0.0
        is_leaf = tree.concept >= 0
        self._adopt(replace(tree, concept=np.cumsum(is_leaf, dtype=np.int64) * is_leaf - 1))
        return self

    def partial_fit(self, X: ArrayLike) -> Scent:
        rows = self._rows(X)
        if len(rows) and not self.n_concepts:
            self._start_afresh(rows.shape[1])
        for rng in self._window.feed(rows, self.seed):
            self._end_epoch(rng)
        return self

    def predict(self, X: ArrayLike, depth: int | None = None) -> np.ndarray:
        """Return the concept that wins each row, or -1 while there is none.

        With `depth`, return the winner on that level instead, as a node of `hierarchy`: 1 gives the
        root's child. A leaf above that level stands for itself.
        """
        rows = self._rows(X)
        depth = depth if depth is None else whole_number("depth", depth, 0)
        if not self.n_concepts:
            return np.full(len(rows), -1)
        winners = self._tree.winners(rows, depth)
        return self._tree.concept[winners] if depth is None else winners

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Return v / (v + squared distance), rows by concepts, where v is the data's variance.

        A concept that the search passes over is held just under the winner. A vacant id gets 0.
        """
        rows = self._rows(X)
        if not self.n_concepts:
            return np.zeros((len(rows), 0))
        winners = np.arange(len(rows)), self._tree.concept[self._tree.winners(rows)]
        rows, centres = rows - self._tree.centre[0], self.prototypes() - self._tree.centre[0]
        table = rows @ (-2 * centres.T)
        table += squared(rows)[:, None]
        table += np.where(self._serials > 0, squared(centres), np.inf)
        best = squared(rows - centres[winners[1]]) + self._variance
        table += self._variance
        np.maximum(table, best[:, None] * (1 + c.TIE), out=table)
        table[winners] = best
        return np.divide(self._variance, table, out=table)

    def prototypes(self) -> np.ndarray:
        prototypes = self._anchors.copy()
        if self.n_concepts:
            leaves = self._tree.leaves
            prototypes[self._tree.concept[leaves]] = self._tree.centre[leaves]
        return prototypes

    def serials(self) -> np.ndarray:
        return self._serials.copy()

    def hierarchy(self) -> Hierarchy:
        concept = self._tree.concept.copy() if self.n_concepts else np.array([-1])
        return Hierarchy(self._tree.parent.copy(), concept)

    def state(self) -> State:
        state = State(self.kind, {"seed": self.seed, "max_concepts": self.max_concepts})
        state.arrays["serials"] = self._serials
        if self.n_concepts:
            state.values.update(temperature=self._temperature, last_serial=self._last_serial)
            state.arrays.update(anchors=self._anchors, variance=np.array([self._variance]))
            state.add("tree", self._tree.state())
            state.add("window", self._window.state())
        return state

    @classmethod
    def from_state(cls, state: State) -> Scent:
        scent = cls(state.values["seed"], state.values["max_concepts"])
        serials = state.array("serials", np.int64, None)
        if not len(serials):
            require("tree" not in state.values, "its tree has no concepts")
            return scent
        require(len(serials) <= (scent.max_concepts or c.DEFAULT_BUDGET), "too many concepts")
        scent._window = Window.from_state(state.part("window"))
        width = scent._window.rows.shape[1]
        scent._tree = tree = Tree.from_state(state.part("tree"), width, len(serials))
        scent._serials, scent._anchors = serials, points(state, "anchors", len(serials), width)
        scent._last_serial = state.count("last_serial")
        live = serials[tree.concept[tree.leaves]]
        require(live.min() > 0 and live.max() <= scent._last_serial, "a serial is out of range")
        require(len(np.unique(live)) == np.count_nonzero(serials), "a serial names no one leaf")
        scent._variance = float(state.array("variance", np.float64, 1)[0])
        require(0 < scent._variance < width * (4 * c.LARGEST) ** 2, "the variance is out of range")
        scent._temperature = float(state.values["temperature"])
        require(0 <= scent._temperature <= 1, "the temperature is out of range")
        return scent

    def _start_afresh(self, width: int) -> None:
        nothing = np.zeros((0, width))
        self._tree = Tree.seedling(np.zeros(width))
        self._window = Window(nothing, nothing)
        self._temperature = self._variance = 1.0
        self._serials = np.zeros(0, np.int64)
        self._anchors = nothing  # per id: the concept's prototype when it got its serial

    def _rows(self, X: ArrayLike) -> np.ndarray:
        return _checked(X, self._anchors.shape[1] or None)

    def _end_epoch(self, rng: np.random.Generator) -> None:
        """Learn from the window, unless the tree has cooled down and still fits."""
        wins = compete(self._tree, self._window.rows, self._window.weights())
        if self._window.start < c.FEWEST_ROWS:
            self._adopt(move(self._tree, wins))
            return
        if self._temperature < c.REHEATED and is_misfit(self._tree, wins, self.max_concepts, rng):
            self._temperature = c.REHEATED
        if self._temperature >= c.FROZEN:
            self._adopt(run_epoch(self._tree, wins, self._temperature, self.max_concepts, rng))
            self._temperature *= c.COOLING

    def _adopt(self, tree: Tree) -> None:
        """Switch to a new tree. A concept keeps its serial for as long as it wins its anchor."""
        leaves = tree.leaves
        ids = tree.concept[leaves]
        extra = max(0, ids.max() + 1 - self.n_concepts)
        old = np.pad(self._serials, (0, extra))
        anchors = np.pad(self._anchors, ((0, extra), (0, 0)))
        is_new = (old[ids] == 0) | (tree.winners(anchors[ids]) != leaves)
        serials = np.zeros_like(old)
        serials[ids] = np.where(is_new, self._last_serial + np.cumsum(is_new), old[ids])
        anchors[ids[is_new]] = tree.centre[leaves[is_new]]
        self._tree, self._serials, self._anchors = tree, serials, anchors
        self._last_serial += int(is_new.sum())
        variance = squared(self._window.rows - tree.centre[0]).mean()
        self._variance = float(max(variance, np.finfo(float).tiny))
        self.revision += 1


def _checked(X: ArrayLike, width: int | None) -> np.ndarray:
    rows = as_rows(X, width)
    check_bounds(rows, -c.LARGEST, c.LARGEST)
    return rows
