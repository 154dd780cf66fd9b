"""A learning phase, in which SCENT forms new surfaces and the old ones stay where they are."""

from __future__ import annotations

import math

import numpy as np

from xtree_ros.learners.scent.learner import Scent
from xtree_ros.storage.state import State, require
from xtree_ros.vision.layers.surfaces.cells import WIDTH, saved_rows
from xtree_ros.vision.layers.surfaces.centres import balanced_sample
from xtree_ros.vision.layers.surfaces.labeller import Labeller
from xtree_ros.vision.layers.surfaces.settled import Settled, saved_ids

EPOCHS = 38  # in a phase; a tree needs about 25 to grow to 128 leaves
FEWER_EPOCHS = 19  # in a phase that has no more of the budget than REPLACED
CELLS_PER_SURFACE = 32  # that must have been sampled, so the first frames do not spend the budget
UNEXPLAINED = 1.2  # radii from the nearest old surface, from which a cell is learned from
REPLACED = 0.2  # the share of the budget that a phase may have, even if old surfaces must go


class LearningPhase:
    """Samples cells, and grows a SCENT tree on those that no old surface explains.

    Each leaf is a new surface. It takes a vacant id, or else that of the old surface that is most
    like another.

    Parameters:
        before: The old surfaces.
        size: The budget of surfaces.
        length: The frames that the phase lasts.
        seed: Seeds the sample and the tree.

    Attributes:
        sample: The descriptions of the cells that were sampled.
        ids: The id that each of the tree's concepts has as a surface.
    """

    def __init__(self, before: Settled, size: int, length: int, seed: int) -> None:
        self.sample = np.zeros((0, WIDTH), np.float32)
        self.ids = np.zeros(0, np.int16)
        self._before, self._size, self._length = before, size, length
        vacant, replaced = size - len(before.labeller), int(REPLACED * size)
        self._room = max(vacant, replaced)  # for new surfaces
        epochs = EPOCHS if vacant > replaced else FEWER_EPOCHS
        self._every = math.ceil(length / epochs)  # frames from one epoch to the next
        self._tree = Scent(seed, 1)
        self._frames = 0

    @property
    def is_over(self) -> bool:
        return self._frames >= self._length and len(self.sample) > 0

    def count_frame(self) -> bool:
        """Count a frame, and say whether an epoch is due on it."""
        self._frames += 1
        return (self._frames - 1) % self._every == 0

    def run_epoch(self, rows: np.ndarray) -> None:
        """Sample some of a frame's cells, and let the tree adapt."""
        rng = np.random.default_rng([self._tree.seed, self._frames])
        epochs = math.ceil(self._length / self._every)
        drawn = rng.permutation(rows)[: math.ceil(CELLS_PER_SURFACE * self._size / epochs)]
        self.sample = np.vstack([self.sample, drawn])
        unexplained = self.sample[self._before.misfit(self.sample) > UNEXPLAINED]
        supported = math.ceil(len(unexplained) / CELLS_PER_SURFACE)
        self._tree.set_budget(max(1, len(self.ids), min(supported, self._room)))
        self._tree.learn_epoch(unexplained, temperature=max(0, 1 - self._frames / self._length))
        self._give_ids(self._tree.n_ids - len(self.ids))

    def labeller(self) -> Labeller:
        """Return the old surfaces that are left, followed by the new ones."""
        exists = self._tree.serials() > 0
        centres = self._tree.prototypes()[exists].astype(np.float32)
        return self._old().joined(self.ids[exists], centres.reshape(-1, WIDTH))

    def result(self) -> Settled:
        """Return the surfaces with a sample that keeps cells of each, however old it is."""
        labeller, sample = self.labeller(), np.vstack([self._before.sample, self.sample])
        keys = np.random.default_rng(self._tree.seed).random(len(sample))
        kept = balanced_sample(labeller.nearest(sample), keys, CELLS_PER_SURFACE * self._size)
        return Settled(labeller, sample[kept])

    def state(self) -> State:
        state = State("phase", {"frames": self._frames}, {"sample": self.sample, "ids": self.ids})
        state.add("tree", self._tree.state())
        return state

    def restore(self, state: State) -> None:
        self.sample, self.ids = saved_rows(state, "sample"), saved_ids(state, self._size)
        self._frames = state.count("frames")
        self._tree = Scent.from_state(state.part("tree"))
        require(self._tree.n_ids == len(self.ids), "a new surface has no id")
        self._tree.predict(np.zeros((1, WIDTH)))  # raises if the tree is not one of cells

    def _old(self) -> Labeller:
        return self._before.labeller.without(self.ids)

    def _give_ids(self, count: int) -> None:
        """Give so many new surfaces the lowest vacant ids, and then those of old surfaces."""
        is_vacant = np.ones(self._size, bool)
        is_vacant[self._before.labeller.ids] = is_vacant[self.ids] = False
        vacant = np.flatnonzero(is_vacant)[:count].astype(np.int16)
        self.ids = np.append(self.ids, vacant)
        for _ in range(count - len(vacant)):
            old = self._old()
            self.ids = np.append(self.ids, old.ids[old.gaps().argmin()])
