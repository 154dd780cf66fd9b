"""Finds small things on the ground by a colour that the ground around them lacks.

The ground of a whole building has many colours, so a box on one floor may look just like another
floor. But a floor, its pattern and its borders go on, and a box does not.
"""

from __future__ import annotations

import numpy as np

from xtree_ros.vision.geometry import Geometry, Lens, Mount, floor_points
from xtree_ros.vision.layers.surfaces.centres import squared_distances

SIZE = 0.3  # metres from a cell, beyond which its colour must be found again
REPEATS = 3  # cells in which it must be found
UNLIKE = 0.35  # the distance between two colours from which they differ
EVENNESS = 2.0  # times a cell's difference from its neighbour is taken off, as edges mix colours
FURTHEST = 5.0  # metres
IS_GROUND = 0.4  # the probability from which a cell is; a false mark would block a robot's way
NEVER = 1e3  # a squared distance between colours


class Things:
    """Which cells of a camera's frames are far enough apart not to show one small thing."""

    def __init__(self, lens: Lens, mount: Mount, rows: int, columns: int) -> None:
        points = floor_points(Geometry(lens, mount), rows, columns) - complex(*mount.position[:2])
        self._cells = np.flatnonzero(abs(points) < FURTHEST)
        floor = points.flat[self._cells]
        seen = np.column_stack([floor.real, floor.imag, np.full(len(floor), -mount.position[2])])
        sizes = SIZE * lens.fx * columns / (seen @ mount.axes[2])  # in cells
        down, right = np.divmod(self._cells, columns)
        apart = np.hypot(down[:, None] - down, right[:, None] - right)
        self._too_near = (NEVER * (apart < sizes[:, None])).astype(np.float32)
        self._turns = mount.quarter_turns

    def without(self, ground: np.ndarray, colours: np.ndarray) -> np.ndarray:
        """Return the cells' probabilities of being ground, lowered where they show a thing."""
        is_ground = ground.flat[self._cells] >= IS_GROUND
        if is_ground.sum() <= REPEATS:
            return ground
        own = colours.reshape(ground.size, -1)[self._cells]
        table = squared_distances(own, own[is_ground]) + self._too_near[:, is_ground]
        table.partition(REPEATS - 1, axis=1)
        rarity = np.zeros(ground.shape, np.float32)
        rarity.flat[self._cells] = np.sqrt(abs(table[:, REPEATS - 1]))
        rarity[rarity > NEVER**0.5 / 2] = 0  # too little other ground is in view to tell
        rarity = _of_even_pairs(*(np.rot90(image, self._turns) for image in (rarity, colours)))
        return np.minimum(ground, 1 - np.rot90(rarity, -self._turns) * (1 - IS_GROUND) / UNLIKE)


def _of_even_pairs(rarity: np.ndarray, colours: np.ndarray) -> np.ndarray:
    """Let a cell be only as rare as a neighbour of the same colour to its left or right."""
    pairs = np.minimum(rarity[:, 1:], rarity[:, :-1])
    pairs -= EVENNESS * np.linalg.norm(colours[:, 1:] - colours[:, :-1], axis=2)
    result = np.zeros_like(rarity)
    result[:, 1:] = pairs
    result[:, :-1] = np.maximum(result[:, :-1], pairs)
    return result
