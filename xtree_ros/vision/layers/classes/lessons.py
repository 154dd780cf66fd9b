"""What a user has taught, as examples of each class, and the classifier that follows from them."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np

from xtree_ros.vision.layers.classes.landmarks import landmarks
from xtree_ros.vision.layers.classes.network import Network, Training
from xtree_ros.vision.layers.surfaces.cells import APPEARANCE, WEIGHTS, Cells
from xtree_ros.vision.layers.surfaces.centres import Centres

TRAINING = Training(steps=200, rate=0.04, decay=4e-3)
CORRECTED = 0.3  # the distance from a click within which earlier lessons of other classes give way
OVERRULED = 1e-3  # the share of their weight that they keep there
LEAST_REACH = 0.95  # the distance from its examples up to which any class reaches
CLICKED_REACH = 1.0  # times the spread of its examples, as far as a varied class reaches
PAINTED_REACH = 1.8  # a mask shows a class's whole range, so the spread can be trusted further
MOST_REACH = 2.2  # the distance beyond which no class reaches
# The row counts for less here, so that a wall is known above and below where it was clicked.
REACH_WEIGHTS = np.array([0.7 if name == "row" else 1 for name in WEIGHTS], np.float32)


class Lesson(NamedTuple):
    """One click, surface or painted mask."""

    name: str
    rows: np.ndarray  # the descriptions of some of its cells
    cells: int  # how many it had
    is_painted: bool  # a click or a surface overrules earlier lessons on its cells; a mask does not


class Taught:
    """The classes after some lessons. It never changes, and is worked out when it is first used.

    Attributes:
        lessons: In the order in which they were given.
        names: The classes, in the order in which they were first taught.
    """

    def __init__(self, lessons: tuple[Lesson, ...] = ()) -> None:
        self.lessons = lessons
        self.names = list(dict.fromkeys(lesson.name for lesson in lessons))

    def label(self, cells: Cells) -> np.ndarray:
        """Return each cell's index in `names`, or -1 if it is unlike that class's examples."""
        if not self.lessons:
            return np.full(cells.shape, -1, np.int16)
        probabilities = self._network.probabilities(cells.rows)
        is_known = self._is_within_reach(cells.rows, probabilities.argmax(axis=0))
        votes = np.empty((len(is_known), 1 + len(self.names)), np.float32)
        votes[:, 0] = ~is_known  # for "none of these"
        votes[:, 1:] = (probabilities * is_known).T
        return cells.smooth(votes.reshape(*cells.shape, -1)).argmax(axis=2).astype(np.int16) - 1

    def _is_within_reach(self, rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Say for each row whether it is near enough to the examples of its label's class."""
        is_near, scaled = np.empty(len(rows), bool), (rows * REACH_WEIGHTS).T
        for label, (centres, reach) in enumerate(self._extents):
            if len(members := np.flatnonzero(labels == label)):
                is_near[members] = centres.least_distances(scaled.take(members, axis=1).T) <= reach
        return is_near

    @cached_property
    def _network(self) -> Network:
        """Train on all lessons. A large lesson or class counts more, but not in proportion."""
        lessons, sizes = self.lessons, [len(lesson.rows) for lesson in self.lessons]
        rows = np.vstack([lesson.rows for lesson in lessons])
        labels = np.repeat([self.names.index(lesson.name) for lesson in lessons], sizes)
        weights = np.repeat([lesson.cells**0.5 / len(lesson.rows) for lesson in lessons], sizes)
        for lesson, start in zip(lessons, np.cumsum([0, *sizes]), strict=False):
            if start and not lesson.is_painted:
                (others,) = np.nonzero(labels[:start] != labels[start])
                distances = Centres(lesson.rows).least_distances(rows[others])
                weights[others[distances < CORRECTED]] *= OVERRULED
        weights /= np.sqrt(np.bincount(labels, weights))[labels]
        rng = np.random.default_rng(0)
        network = Network.untrained(rows, len(self.names), rng)
        return network.trained(rows, labels, TRAINING, rng, weights / weights.sum())

    @cached_property
    def _extents(self) -> list[tuple[Centres, float]]:
        """Each class's landmarks, and the distance from them up to which it reaches."""
        extents = []
        for name in self.names:
            lessons = [lesson for lesson in self.lessons if lesson.name == name]
            rows = np.vstack([lesson.rows for lesson in lessons])
            spread = float(np.sqrt(rows[:, APPEARANCE].var(axis=0).sum()))
            spreads = PAINTED_REACH if any(each.is_painted for each in lessons) else CLICKED_REACH
            reach = min(max(LEAST_REACH, spreads * spread), MOST_REACH)
            extents.append((landmarks(rows * REACH_WEIGHTS), reach))
        return extents
