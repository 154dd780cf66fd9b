"""The surfaces as they are at one moment, which is all that labelling a frame needs."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from xtree_ros.learners.base import Hierarchy
from xtree_ros.vision.layers.surfaces import hierarchy
from xtree_ros.vision.layers.surfaces.cells import Cells
from xtree_ros.vision.layers.surfaces.centres import Centres, squared_distances

FEWEST_CELLS = 8  # that must be nearest to a surface, for it to be in the picture at all


@dataclass(frozen=True, eq=False)
class Labeller:
    """Gives cells their surfaces.

    It never changes, so a frame's surfaces are the same however late they are read.
    """

    ids: np.ndarray  # of the surfaces that exist
    centres: np.ndarray  # their descriptions

    def __len__(self) -> int:
        return len(self.ids)

    def label(self, cells: Cells) -> np.ndarray:
        """Return each cell's surface: the one that most cells around it are nearest to.

        The vote stops at edges. It removes specks, and the seams where two surfaces mix.
        """
        if not len(self):
            return np.full(cells.shape, -1, np.int16)
        own = self.nearest_indices(cells.rows)
        counts = np.bincount(own)
        present = np.flatnonzero(counts >= min(FEWEST_CELLS, int(counts.max())))
        ballots = np.zeros((len(counts), len(present)), np.float32)  # for each nearest surface
        ballots[present, np.arange(len(present))] = 1
        votes = cells.smooth(ballots.take(own, axis=0).reshape(*cells.shape, -1))
        winners = votes.swapaxes(0, 1).argmax(axis=2).T  # in the order of the votes in memory
        return self.ids[present].take(winners)

    def nearest(self, rows: np.ndarray) -> np.ndarray:
        """Return the id of the surface nearest to each row, or -1 while there is none."""
        if not len(self):
            return np.full(len(rows), -1, np.int16)
        return self.ids.take(self.nearest_indices(rows))

    def nearest_indices(self, rows: np.ndarray) -> np.ndarray:
        """Return the position in `ids` and `centres` of the surface nearest to each row."""
        return self._search.nearest(rows)

    def centre(self, surface: int) -> np.ndarray:
        """Return the description of a surface that exists."""
        return self.centres[self.ids == surface][0]

    def gaps(self) -> np.ndarray:
        """Return how far each surface lies from the nearest other."""
        squared = squared_distances(self.centres, self.centres)
        np.fill_diagonal(squared, np.inf)
        return np.sqrt(squared.min(axis=1, initial=np.inf).clip(0))

    @cached_property
    def hierarchy(self) -> Hierarchy:
        """The tree above the surfaces."""
        return hierarchy.join(self.ids, self.centres)

    def without(self, ids: np.ndarray) -> Labeller:
        """Return the surfaces that have other ids than these."""
        kept = ~np.isin(self.ids, ids)
        return Labeller(self.ids[kept], self.centres[kept])

    def joined(self, ids: np.ndarray, centres: np.ndarray) -> Labeller:
        """Return these surfaces, followed by some more."""
        return Labeller(np.append(self.ids, ids), np.vstack([self.centres, centres]))

    @cached_property
    def _search(self) -> Centres:
        return Centres(self.centres)
