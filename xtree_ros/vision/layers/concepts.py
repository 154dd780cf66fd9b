"""What the encoder makes of one frame. Each part is worked out when it is first read."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from xtree_ros.vision.geometry import Geometry
from xtree_ros.vision.layers.classes.ground import GroundModel
from xtree_ros.vision.layers.classes.lessons import Taught
from xtree_ros.vision.layers.classes.scan import Scan, beams_of
from xtree_ros.vision.layers.pooling import Labels
from xtree_ros.vision.layers.sketch import Sketch
from xtree_ros.vision.layers.surfaces.cells import Cells
from xtree_ros.vision.layers.surfaces.labeller import Labeller
from xtree_ros.vision.settings import Settings


@dataclass(eq=False, repr=False, kw_only=True)
class Concepts:
    """One frame in terms of concepts. The index of a concept that does not exist holds 0.

    Attributes:
        frame: The frame in grey. A grey array that was passed in is not copied.
        bgr: The frame in colour, not copied either; None for a grey camera.
        image: The grey frame at the working size, in memory that the caller does not share.
        chroma: A small image of log-chroma, rows by columns by 2 (red against blue, and green
            against purple), with white balance and exposure taken off; None for a grey camera.
        sketch: The frame reduced to a few cells, to tell a change of view from noise.
        learned: Whether the frame showed something new, and was passed to the learners.
        scene: The id of the frame's scene, below `max_scenes`; -1 while there is none.
        cells: The frame as the cells of which `surfaces`, `classes` and `ground` are images.
        labeller: The surfaces as they were at this frame.
        geometry: What was known of the camera's lens and mount.
    """

    frame: np.ndarray
    bgr: np.ndarray | None
    image: np.ndarray
    chroma: np.ndarray | None
    sketch: Sketch
    learned: bool
    scene: int
    cells: Cells
    labeller: Labeller
    geometry: Geometry
    _taught: Taught
    _ground: GroundModel | None
    _settings: Settings
    _patches: Labels
    _colours: Labels
    _similarity: Callable[[], np.ndarray]

    @property
    def vector(self) -> np.ndarray:
        """The share of the patches that is nearest to each concept."""
        return self._patches.vector

    @property
    def labels(self) -> np.ndarray:
        """The nearest concept for each patch of the finest scale; -1 while there is none."""
        return self._patches.finest

    @cached_property
    def similarity(self) -> np.ndarray:
        """The mean over the patches of their similarity to each concept."""
        padded = np.zeros_like(self.vector)
        known = self._similarity()
        padded[: len(known)] = known
        return padded

    @cached_property
    def grid(self) -> np.ndarray:
        """The shares within each cell of a coarse grid: rows by columns by concepts."""
        return self.shares(self._settings.grid_rows, self._settings.grid_columns)

    def shares(self, rows: int, columns: int) -> np.ndarray:
        """Return what `grid` holds, for any number of rows and columns."""
        return self._patches.shares(rows, columns)

    @property
    def colour(self) -> np.ndarray:
        """The share of the frame that has each colour concept; zeros for a grey camera."""
        return self._colours.vector

    @cached_property
    def colour_grid(self) -> np.ndarray:
        """The same within each cell of `grid`: rows by columns by colour concepts."""
        return self._colours.shares(self._settings.grid_rows, self._settings.grid_columns)

    @cached_property
    def surfaces(self) -> np.ndarray:
        """The surface of each cell, as an image 40 cells wide; -1 while there is none."""
        return self.labeller.label(self.cells)

    @cached_property
    def surface_vector(self) -> np.ndarray:
        """The share of the frame that each surface covers."""
        return Labels(
            self.surfaces.ravel(), (self.cells.shape,), self._settings.max_surfaces
        ).vector

    @cached_property
    def classes(self) -> np.ndarray:
        """The class of each cell, as an index into `class_names`; -1 for none of these."""
        return self._taught.label(self.cells)

    @property
    def class_names(self) -> list[str]:
        """What `encoder.classes.names` was at this frame."""
        return list(self._taught.names)

    @cached_property
    def ground(self) -> np.ndarray:
        """Each cell's probability of being ground like that driven on; NaN until learned."""
        if self._ground is None:
            return np.full(self.cells.shape, np.nan, np.float32)
        return self._ground.probabilities(self.cells)

    @cached_property
    def scan(self) -> Scan | None:
        """Where the ground ends in each direction; None without the camera's lens and mount."""
        lens, mount = self.geometry
        if lens is None or mount is None:
            return None
        return beams_of(lens, mount, *self.cells.shape).scan(self.ground, self.cells.own_colours)
