"""How much of an edge lies between a frame's cells and some seeds."""

from __future__ import annotations

import numpy as np

from xtree_ros.vision.layers.surfaces.cells import APPEARANCE, Cells
from xtree_ros.vision.layers.surfaces.centres import Centres

SHARPNESS = 3  # the power of a step's change, so that one edge outweighs any gentle shading
SIDEWAYS = 0.6  # the cost of a step along a row, against one along a column
STEP_COST = 0.001  # the cost of a step that changes nothing
LEAP_COST = 0.05  # the cost of a leap that changes nothing
LEAP_TARGETS = 128  # cells at most, which stand for all the marked ones
SWEEPS = 3  # down and across, each of which lets a way turn two more corners
UNREACHED = 1e4  # a cost above that of any way


def geodesic_distances(cells: Cells, seeds: np.ndarray) -> np.ndarray:
    """Return the cost of the cheapest way from each cell to one that is marked in `seeds`."""
    looks = cells.rows[:, APPEARANCE].reshape(*cells.shape, -1)
    down, across = _positions(looks, 1.0), _positions(looks.swapaxes(0, 1), SIDEWAYS)
    distances = np.where(seeds, 0.0, UNREACHED)
    for _ in range(SWEEPS):
        distances = _swept(_swept(distances, down).T, across).T
    return distances


def leap_costs(cells: Cells, targets: np.ndarray) -> np.ndarray:
    """Return the cost of one leap from each cell to the marked cell that looks most like it."""
    looks = cells.rows[:, APPEARANCE]
    marked = looks[targets.ravel()]
    changes = Centres(marked[:: 1 + len(marked) // LEAP_TARGETS]).least_distances(looks)
    return LEAP_COST + changes.reshape(cells.shape) ** SHARPNESS


def _positions(looks: np.ndarray, weight: float) -> np.ndarray:
    """Add up the costs of the steps along the first axis."""
    steps = weight * np.linalg.norm(np.diff(looks, axis=0, prepend=looks[:1]), axis=2) ** SHARPNESS
    return np.cumsum(steps + STEP_COST, axis=0, dtype=float)


def _swept(distances: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Let each cell go by way of any other in its column."""
    forwards = np.minimum.accumulate(distances - positions, axis=0) + positions
    backwards = np.minimum.accumulate((distances + positions)[::-1], axis=0)[::-1] - positions
    return np.minimum(forwards, backwards)
