"""The layer of surfaces: when it learns, what its ids mean, and what is saved."""

from __future__ import annotations

import numpy as np

from xtree_ros.learners.base import Hierarchy
from xtree_ros.storage.state import State, require
from xtree_ros.vision.layers.patch_layer import PatchLayer
from xtree_ros.vision.layers.patches import halved_towards
from xtree_ros.vision.layers.surfaces.cells import PIXELS, Cells, shape_for
from xtree_ros.vision.layers.surfaces.crops import Crops
from xtree_ros.vision.layers.surfaces.phase import LearningPhase
from xtree_ros.vision.layers.surfaces.settled import Settled
from xtree_ros.vision.layers.surfaces.textures import Textures
from xtree_ros.vision.settings import Settings

MORE_PATCHES = 1.08  # times as many patch concepts, for which a new table of them is worth making
WATCH_EVERY = 30  # learned frames, once settled
WATCH_CLOSELY = 5  # the same, after a frame with many unfamiliar cells
UNFAMILIAR_RADII = 1.7  # from its surface, from which a cell is unlike anything learned
MANY_CELLS = 0.25  # the share of a frame that counts as many
NEW_SURROUNDINGS = 4  # watched frames in a row with so many, after which another phase begins


class SurfaceLayer:
    """Sorts the cells of frames into at most `max_surfaces` surfaces.

    A learning phase lasts `settle_frames` frames. Then the surfaces hold still, and the layer only
    looks now and then for cells that are unlike them. Many such cells begin another phase.

    Attributes:
        size: The budget of surfaces, which is the length of `concepts.surface_vector`.
        labeller: The surfaces as they are now.
    """

    def __init__(self, settings: Settings, patches: PatchLayer) -> None:
        self.size = settings.max_surfaces
        self._settled = Settled.nothing()  # as the last phase left the surfaces
        self.labeller = self._settled.labeller
        self._seed, self._patches = settings.seed, patches
        self._phase_length = settings.settle_frames or Settings.settle_frames
        self._phase: LearningPhase | None = self._new_phase()
        self._textures = Textures(np.zeros((0, 9)))
        self._held: Cells | None = None  # of the frame with which a still view began
        self._serials = np.zeros(self.size, np.int64)
        self._last_serial = 0
        self._crops = Crops(self.size)
        self._unwatched = 0  # learned frames since one was watched
        self._unfamiliar = 0  # watched frames in a row that had many unfamiliar cells

    def __len__(self) -> int:
        """Count the surfaces that exist."""
        return len(self.labeller)

    @property
    def ids_in_use(self) -> int:
        """One more than the highest id that a surface has, or may get back in this phase."""
        ids = np.append(self._settled.labeller.ids, self._phase.ids if self._phase else [])
        return int(ids.max(initial=-1)) + 1

    @property
    def settled(self) -> bool:
        """Whether the surfaces are held still."""
        return self._phase is None

    @property
    def revision(self) -> int:
        """A number that grows whenever a label or a serial may have changed."""
        return self._last_serial

    def serials(self) -> np.ndarray:
        """Return, for each id, a number that changes with its meaning; 0 if the id is vacant."""
        return self._serials[: self.ids_in_use].copy()

    def hierarchy(self) -> Hierarchy:
        """Return the tree above the surfaces."""
        return self.labeller.hierarchy

    def picture(self, surface: int) -> np.ndarray | None:
        """Return a small BGR crop of a frame that shows a surface, or None if there is no such."""
        if surface not in self.labeller.ids:
            return None
        return self._crops.picture(surface, self.labeller)

    def examples(self, surface: int) -> np.ndarray:
        """Return the descriptions of some cells that belong to a surface."""
        if surface not in self.labeller.ids:
            raise ValueError(f"there is no surface {surface}")
        sample = (self._phase.result() if self._phase else self._settled).sample
        members = sample[self.labeller.nearest(sample) == surface]
        return np.vstack([self.labeller.centre(surface), members])

    def code(self, grey: np.ndarray, smaller: np.ndarray, bgr: np.ndarray | None) -> Cells:
        """Return a frame's cells.

        `smaller` is the grey frame as the patch layer has reduced it, and `bgr` a small copy.
        """
        rows, columns = shape = shape_for(*grey.shape)
        if self.size:
            enough = smaller if smaller.shape[1] >= PIXELS * columns else grey
            smaller = halved_towards(enough, PIXELS * columns, PIXELS * rows)
            smaller = smaller.copy() if smaller is grey else smaller  # the caller may reuse it
        return Cells(shape, smaller, bgr, self._textures)

    def steadied(self, cells: Cells, learn: bool) -> Cells:
        """Keep to the cells of an earlier frame while the view is still, so nothing flickers."""
        if learn or not self.size or self._held is None or not self._held.is_like(cells):
            self._held = cells
        return self._held

    def learn(self, cells: Cells, frame: np.ndarray) -> None:
        """Take in a frame that shows something new. Most such frames are only counted."""
        if not self.size:
            return
        if self._phase is None:
            self._unwatched += 1
            if self._unwatched >= (WATCH_CLOSELY if self._unfamiliar else WATCH_EVERY):
                self._watch(cells)
                self._crops.offer(frame, cells, self.labeller)
            return
        if self._phase.count_frame():
            self._phase.run_epoch(cells.rows)
            self._adopt(self._phase)
            self._crops.offer(frame, cells, self.labeller)
            self._follow_patches()
        if self._phase.is_over:
            self._settled, self._phase = self._phase.result(), None

    def state(self) -> State:
        """Take a snapshot that later learning does not change."""
        values = {
            "last_serial": self._last_serial,
            "unwatched": self._unwatched,
            "unfamiliar": self._unfamiliar,
        }
        arrays = {"serials": self.serials(), "patch_prototypes": self._textures.prototypes}
        state = State("surfaces", values, arrays)
        state.add("settled", self._settled.state())
        state.add("crops", self._crops.state())
        if self._phase:
            state.add("phase", self._phase.state())
        return state

    def restore(self, state: State) -> None:
        """Fill a new layer from a snapshot. The layer's own settings win over the snapshot's."""
        self._settled = Settled.from_state(state.part("settled"), self.size)
        self._phase, self.labeller = None, self._settled.labeller
        if "phase" in state.values:
            self._phase = self._new_phase()
            self._phase.restore(state.part("phase"))
            self.labeller = self._phase.labeller()
        self._serials[: self.ids_in_use] = state.array("serials", np.int64, self.ids_in_use)
        self._last_serial = state.count("last_serial")
        self._unwatched, self._unfamiliar = state.count("unwatched"), state.count("unfamiliar")
        self._textures = Textures(state.array("patch_prototypes", np.float32, None, 9))
        self._crops.restore(state.part("crops"))
        require(len(self._crops) or not len(self), "the surfaces have no pictures")

    def _new_phase(self) -> LearningPhase:
        return LearningPhase(self._settled, self.size, self._phase_length, self._seed)

    def _watch(self, cells: Cells) -> None:
        share = np.mean(self._settled.misfit(cells.rows) > UNFAMILIAR_RADII)
        self._unwatched = 0
        self._unfamiliar = self._unfamiliar + 1 if share > MANY_CELLS else 0
        if self._unfamiliar >= NEW_SURROUNDINGS:
            self._phase, self._unfamiliar = self._new_phase(), 0

    def _follow_patches(self) -> None:
        """Take up the patch concepts as they grow, but only until the surfaces first settle."""
        has_grown = len(self._patches) > MORE_PATCHES * len(self._textures.prototypes)
        if has_grown and not len(self._settled.labeller):
            self._textures = Textures(self._patches.prototypes()[self._patches.serials() > 0])

    def _adopt(self, phase: LearningPhase) -> None:
        """Adopt a phase's surfaces. The new ones get new serials, as do old ones that changed."""
        self.labeller = phase.labeller()
        renewed = np.union1d(phase.ids, self._settled.changed_by(self.labeller))
        self._serials[renewed] = self._last_serial + 1 + np.arange(len(renewed))
        self._serials[np.setdiff1d(phase.ids, self.labeller.ids)] = 0
        self._last_serial += len(renewed)
