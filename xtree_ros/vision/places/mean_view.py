"""What a camera sees everywhere, such as the robot's deck or a lens's rim."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from xtree_ros.vision.places.keyframes import Keyframes

MEAN_STEPS = 30  # over which the mean is taken
SHARED = 0.5  # the share of the mean view that is taken off each view
PARTLY_FIXED = 0.6  # the length of a cell's mean from which the cell counts for less
WHOLLY_FIXED = 1.0  # the length at which it counts for nothing
LEAST_SCENERY = 0.3  # if less of the view than this passes, it is the camera that is fixed


class MeanView:
    """The mean descriptor of the last steps. It is immutable.

    Scenery passes, so its cells average out. A cell whose mean stays long shows part of the robot.
    """

    def __init__(self, mean: np.ndarray, steps: int) -> None:
        self._mean, self._steps = mean, steps

    @classmethod
    def of(cls, keyframes: Keyframes) -> MeanView:
        """Begin a route with the mean of the map."""
        count = len(keyframes) + 1  # and one empty view, so that a single one is not all fixed
        return cls((keyframes.cell_sum / count).astype(np.float32), min(count, MEAN_STEPS))

    def after(self, cells: np.ndarray) -> MeanView:
        """Return the mean view after one more step."""
        steps = min(self._steps + 1, MEAN_STEPS)
        return MeanView(self._mean + (cells - self._mean) / np.float32(steps), steps)

    @cached_property
    def scenery(self) -> np.ndarray:
        """For each cell: 1 if it shows scenery, down to 0 if what it shows is fixed."""
        lengths = np.sqrt(np.einsum("ijk,ijk->ij", self._mean, self._mean))
        scenery = ((WHOLLY_FIXED - lengths) / np.float32(WHOLLY_FIXED - PARTLY_FIXED)).clip(0, 1)
        return scenery if scenery.mean() >= LEAST_SCENERY else np.ones_like(scenery)

    def distinctive(self, cells: np.ndarray, share: float = SHARED) -> np.ndarray:
        """Return a descriptor without what is usual, at the scale of a whole one."""
        weights = self.scenery / self.scenery.mean()
        return (cells - np.float32(share) * self._mean) * weights[..., None]
