"""What a camera sees everywhere, such as the robot's deck or a lens's rim."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np

from xtree_ros.vision.places.keyframes import Keyframes

MEAN_STEPS = 30  # over which the mean is taken
MAP_STEPS = 2  # for which the map counts in what is fixed, so that a new deck is soon noticed
SHARED = 0.5  # the share of the mean view that is taken off each view
PARTLY_FIXED = 0.6  # the length of a cell's mean from which the cell counts for less
WHOLLY_FIXED = 1.0  # the length at which it counts for nothing
LEAST_SCENERY = 0.3  # if less of the view than this passes, it is the camera that is fixed


class RunningMean(NamedTuple):
    """The mean of some steps' descriptors, in which the older ones fade after MEAN_STEPS."""

    cells: np.ndarray
    steps: int

    def after(self, cells: np.ndarray) -> RunningMean:
        steps = min(self.steps + 1, MEAN_STEPS)
        return RunningMean(self.cells + (cells - self.cells) / np.float32(steps), steps)


class MeanView:
    """The mean descriptor of the last steps. It is immutable.

    Scenery passes, so its cells average out. A cell whose mean stays long shows part of the robot.

    Parameters:
        usual: The mean that is taken off each view. It begins as the map's.
        on_route: The same with little weight on the map, since the robot may have changed since.
    """

    def __init__(self, usual: RunningMean, on_route: RunningMean) -> None:
        self._usual, self._on_route = usual, on_route

    @classmethod
    def of(cls, keyframes: Keyframes) -> MeanView:
        """Begin a route with the mean of the map."""
        count = len(keyframes) + 1  # and one empty view, so that a single one is not all fixed
        mean = (keyframes.cell_sum / count).astype(np.float32)
        return cls(RunningMean(mean, count), RunningMean(mean, min(count, MAP_STEPS)))

    def after(self, cells: np.ndarray) -> MeanView:
        """Return the mean view after one more step."""
        return MeanView(self._usual.after(cells), self._on_route.after(cells))

    @cached_property
    def scenery(self) -> np.ndarray:
        """For each cell: 1 if it shows scenery, down to 0 if what it shows is fixed."""
        mean = self._on_route.cells
        lengths = np.sqrt(np.einsum("ijk,ijk->ij", mean, mean))
        scenery = ((WHOLLY_FIXED - lengths) / np.float32(WHOLLY_FIXED - PARTLY_FIXED)).clip(0, 1)
        return scenery if scenery.mean() >= LEAST_SCENERY else np.ones_like(scenery)

    def distinctive(self, cells: np.ndarray, share: float = SHARED) -> np.ndarray:
        """Return a descriptor without what is usual, at the scale of a whole one."""
        weights = self.scenery / self.scenery.mean()
        return (cells - np.float32(share) * self._usual.cells) * weights[..., None]
