"""From the strip of a frame that was driven onto, to examples of ground and of all else."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from xtree_ros.storage.state import State, require
from xtree_ros.vision.layers.classes.geodesic import geodesic_distances, leap_costs
from xtree_ros.vision.layers.classes.path import FloorView
from xtree_ros.vision.layers.surfaces.cells import DETAILED_WIDTH, WIDTH, saved_rows
from xtree_ros.vision.layers.surfaces.centres import balanced_sample
from xtree_ros.vision.layers.surfaces.labeller import Labeller

MOST_EXAMPLES = 8192  # that are kept
SLACK = 1024  # more are let in before they are thinned, so that this is seldom done
LIFETIME = 50_000  # frames, over which the key of an example rises from the lowest to the highest
PER_FRAME = 160  # examples
HIGH_UP = 0.25  # how often a cell far above the ground is drawn, against any other
NEAR_GROUND = 3  # rows of cells, beyond which it is far above
HEIGHTS = 30  # at which the ground's share of the picture is followed
JOINED = 0.03  # the geodesic distance within which no edge parts a cell from the strip
PRESENT = 0.15  # of its greatest share: at such a height the ground is surely in view
FRAMES_IN_PROFILE = 100  # about so many recent frames make up that share


class GroundExamples:
    """Takes what is joined to the strip for ground, and what is joined to the top for none.

    Attributes:
        rows: The examples' detailed descriptions.
        is_ground: For each, 1 or 0.
    """

    def __init__(self) -> None:
        self.rows = np.zeros((0, DETAILED_WIDTH), np.float32)
        self.is_ground = np.zeros(0, np.int8)
        self._keys = np.zeros(0)  # random; examples with high ones are the first to go
        self._profile = np.zeros(HEIGHTS)  # the share of cells that are joined to the strip
        self._frames = 0

    def add(self, frame: FloorView, surfaces: Labeller, rng: Generator) -> None:
        """Draw examples from a frame. When there are too many, the commonest surfaces lose some."""
        cells = frame.cells
        from_strip = geodesic_distances(cells, frame.driven)
        height = self._rows_above_ground(frame, from_strip < JOINED)
        # Floor that a rug or a line parts from the strip still looks like the floor around it.
        around = frame.driven | ((from_strip < JOINED) & (height < -1))
        from_strip = np.minimum(from_strip, leap_costs(cells, around))
        from_top = geodesic_distances(cells, height > 0)
        # From -1 at the top to 1 on the strip. A cell about as near to both is seldom drawn.
        margin = (from_top**2 - from_strip**2) / (from_top**2 + from_strip**2 + 1e-12)
        chance = margin**2 * np.where(height > NEAR_GROUND, HIGH_UP, 1)
        drawn = rng.permutation(np.flatnonzero(rng.random(cells.shape) < chance))[:PER_FRAME]
        self.rows = np.vstack([self.rows, cells.detailed_rows[drawn]])
        self.is_ground = np.append(self.is_ground, (margin.take(drawn) > 0).astype(np.int8))
        self._keys = np.append(self._keys + 1 / LIFETIME, rng.random(len(drawn)))
        if len(self.rows) > MOST_EXAMPLES + SLACK:
            labels = surfaces.nearest(self.rows[:, :WIDTH])
            kept = balanced_sample(labels, self._keys, MOST_EXAMPLES)
            self.rows, self.is_ground = self.rows[kept], self.is_ground[kept]
            self._keys = self._keys[kept]

    def state(self) -> State:
        arrays = {
            "rows": self.rows,
            "is_ground": self.is_ground,
            "lots": self._keys,
            "profile": self._profile,
        }
        return State("examples", {"frames": self._frames}, arrays)

    def restore(self, state: State) -> None:
        self.rows = saved_rows(state, "rows", width=DETAILED_WIDTH)
        self.is_ground = state.array("is_ground", np.int8, len(self.rows))
        require(np.isin(self.is_ground, (0, 1)).all(), "an example is neither ground nor not")
        self._keys = state.array("lots", np.float64, len(self.rows))
        self._profile = state.array("profile", np.float64, HEIGHTS)
        self._frames = state.count("frames")

    def _follow_profile(self, is_joined: np.ndarray) -> None:
        self._frames += 1
        shares = is_joined.mean(axis=1)[np.arange(HEIGHTS) * len(is_joined) // HEIGHTS]
        weight = 1 / min(self._frames, FRAMES_IN_PROFILE)
        self._profile = self._profile + weight * (shares - self._profile)

    def _rows_above_ground(self, frame: FloorView, is_joined: np.ndarray) -> np.ndarray:
        """Return how far each cell lies above the highest that may be ground, were it upright."""
        turns = frame.mount.quarter_turns if frame.mount else 0
        in_reach = np.rot90(np.isfinite(frame.points), turns)
        top = int(in_reach.any(axis=1).argmax())
        if frame.mount is None:  # the camera may look further down than is assumed
            self._follow_profile(is_joined)
            (absent,) = np.nonzero(self._profile < PRESENT * self._profile.max())
            top = min(top, (int(absent.max(initial=-1)) + 1) * len(in_reach) // HEIGHTS)
        return np.rot90(max(top, 1) - np.indices(in_reach.shape)[0], -turns)
