"""The surfaces as a learning phase left them, with a sample of the cells that they stand for."""

from __future__ import annotations

import numpy as np

from xtree_ros.storage.state import State, require
from xtree_ros.vision.layers.surfaces.cells import WIDTH, saved_rows
from xtree_ros.vision.layers.surfaces.centres import squared_lengths
from xtree_ros.vision.layers.surfaces.labeller import Labeller

PRIOR_CELLS = 10  # added to each surface's own, so that a rare one's radius is not left to chance
SMALLEST_RADIUS = 0.2  # so that a camera's noise is never taken for new surroundings
SAME_MEANING = 0.15  # the share of its cells that a surface may win or lose, and mean the same


class Settled:
    """Knows how far from each surface its cells usually lie, which is the surface's radius."""

    def __init__(self, labeller: Labeller, sample: np.ndarray) -> None:
        self.labeller, self.sample = labeller, sample
        self._sample_ids, self._radii = np.zeros(0, np.int16), np.zeros(0)
        if len(sample):
            own, errors = self._nearest(sample)
            self._sample_ids, self._radii = labeller.ids[own], _radii(own, errors, len(labeller))

    @classmethod
    def nothing(cls) -> Settled:
        """Return what stands before the first phase."""
        no_rows = np.zeros((0, WIDTH), np.float32)
        return cls(Labeller(np.zeros(0, np.int16), no_rows), no_rows)

    def misfit(self, rows: np.ndarray) -> np.ndarray:
        """Return how far each row lies from its nearest surface, in that surface's radii."""
        if not len(self.labeller):
            return np.full(len(rows), np.inf)
        own, errors = self._nearest(rows)
        return np.sqrt(errors) / self._radii[own]

    def changed_by(self, later: Labeller) -> np.ndarray:
        """Return the ids that stand for other cells among later surfaces than they do here."""
        before, after = self._sample_ids, later.nearest(self.sample)
        has_moved = before != after
        moves = np.bincount(np.append(before[has_moved], after[has_moved]))
        cells = np.bincount(before, minlength=len(moves))[: len(moves)]
        return np.flatnonzero(moves > SAME_MEANING * cells)

    def state(self) -> State:
        arrays = {"ids": self.labeller.ids, "centres": self.labeller.centres, "sample": self.sample}
        return State("settled", {}, arrays)

    @classmethod
    def from_state(cls, state: State, size: int) -> Settled:
        """Rebuild surfaces whose ids are below `size`."""
        ids, sample = saved_ids(state, size), saved_rows(state, "sample")
        require(bool(len(ids)) == bool(len(sample)), "the surfaces do not match their sample")
        return cls(Labeller(ids, saved_rows(state, "centres", len(ids))), sample)

    def _nearest(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the index of each row's nearest surface, and its squared distance from that."""
        own = self.labeller.nearest_indices(rows)
        return own, squared_lengths(rows - self.labeller.centres.take(own, axis=0))


def saved_ids(state: State, size: int) -> np.ndarray:
    """Return surfaces' ids from a model file, after checking that they differ and fit a budget."""
    ids = state.array("ids", np.int16, None)
    require(((ids >= 0) & (ids < size)).all(), "a surface's id is out of range")
    require(len(np.unique(ids)) == len(ids), "two surfaces share an id")
    return ids


def _radii(own: np.ndarray, errors: np.ndarray, count: int) -> np.ndarray:
    """Return each surface's root mean squared error, drawn towards that of all surfaces."""
    total = np.bincount(own, errors, count) + PRIOR_CELLS * errors.mean()
    cells = np.bincount(own, minlength=count) + PRIOR_CELLS
    return np.maximum(np.sqrt(total / cells), SMALLEST_RADIUS)
