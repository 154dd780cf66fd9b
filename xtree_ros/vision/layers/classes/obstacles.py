"""Finds small obstacles by a colour that the ground around them lacks.

The ground of a whole building has many colours, so a box on one floor may look just like another
floor. But a floor, its pattern and its borders go on, and a box does not.
"""

from __future__ import annotations

import cv2
import numpy as np

from xtree_ros.vision.geometry import Geometry, Lens, Mount, floor_points
from xtree_ros.vision.layers.surfaces.centres import squared_distances, squared_lengths, with_ones

OBSTACLE_SIZE = 0.3  # metres from a cell, beyond which its colour must be found again
REPEATS = 3  # cells in which it must be found
DIFFERENT = 0.35  # the distance between two colours from which they differ
EDGE_DISCOUNT = 2.0  # times a cell's difference from its neighbour is taken off: edges mix colours
SEARCH_RANGE = 5.0  # metres from the camera
IS_GROUND = 0.4  # the probability from which a cell is; a false mark would block a robot's way
EXCLUDED = np.float32(1e3)  # added to a squared distance between colours that must not count


class SmallObstacles:
    """Knows which cells of a camera's frames are too near each other to show separate things."""

    def __init__(self, lens: Lens, mount: Mount, rows: int, columns: int) -> None:
        x, y, height = mount.position
        points = floor_points(Geometry(lens, mount), rows, columns) - complex(x, y)
        self._cells = np.flatnonzero(abs(points) < SEARCH_RANGE)
        floor = points.take(self._cells)
        ahead, left, up = mount.axes[2]
        depths = floor.real * ahead + floor.imag * left - height * up
        sizes = OBSTACLE_SIZE * lens.fx * columns / depths  # in cells
        positions = np.column_stack(np.divmod(self._cells, columns)).astype(np.float32)
        is_near = (
            squared_distances(positions, positions) < np.square(sizes, dtype=np.float32)[:, None]
        )
        self._too_near = np.multiply(is_near, EXCLUDED, dtype=np.float32)
        self._turns = mount.quarter_turns

    def removed_from(self, ground: np.ndarray, colours: np.ndarray) -> np.ndarray:
        """Return the cells' probabilities of being ground, lowered where they show an obstacle."""
        is_ground = ground.take(self._cells) >= IS_GROUND
        if np.count_nonzero(is_ground) <= REPEATS:
            return ground
        rarity = np.zeros(ground.shape, np.float32)
        own = colours.reshape(ground.size, -1).take(self._cells, axis=0)
        rarity.put(self._cells, self._rarity(own, is_ground))
        upright = _of_even_pairs(np.rot90(rarity, self._turns), np.rot90(colours, self._turns))
        rarity = np.rot90(upright, -self._turns)
        return np.minimum(ground, 1 - rarity * ((1 - IS_GROUND) / DIFFERENT))

    def _rarity(self, colours: np.ndarray, is_ground: np.ndarray) -> np.ndarray:
        """Return the distance from each colour within which REPEATS cells of other ground lie."""
        lengths = squared_lengths(colours)
        factors = np.vstack([-2 * colours.T, np.where(is_ground, lengths, lengths + EXCLUDED)])
        table = with_ones(colours) @ factors  # the squared distances, less each row's `lengths`
        table += self._too_near
        cells = np.arange(len(table))
        for _ in range(REPEATS - 1):  # which is several times as fast as np.partition
            table[cells, table.argmin(axis=1)] = np.inf
        squared = np.abs(table[cells, table.argmin(axis=1)] + lengths)
        return np.sqrt(squared) * (squared < EXCLUDED / 4)  # or too little other ground is in view


def _of_even_pairs(rarity: np.ndarray, colours: np.ndarray) -> np.ndarray:
    """Let a cell be only as rare as a neighbour of the same colour to its left or right."""
    squared_steps = np.square(colours[:, 1:] - colours[:, :-1])
    steps = np.sqrt(cv2.transform(squared_steps, np.ones((1, colours.shape[2]))))
    pairs = np.minimum(rarity[:, 1:], rarity[:, :-1]) - EDGE_DISCOUNT * steps
    result = np.zeros_like(rarity)
    result[:, 1:] = pairs
    result[:, :-1] = np.maximum(result[:, :-1], pairs)
    return result
