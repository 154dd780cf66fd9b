"""The second step of abstraction: whole views, described by their concepts, in front of SCENT."""

from __future__ import annotations

import math

import numpy as np

from xtree_ros.learners.scent.learner import Scent
from xtree_ros.storage.state import State, require
from xtree_ros.vision.layers import scene_coder as coder
from xtree_ros.vision.layers.colour_layer import ColourLayer
from xtree_ros.vision.layers.layer import Layer
from xtree_ros.vision.layers.patch_layer import PatchLayer
from xtree_ros.vision.layers.pooling import Labels
from xtree_ros.vision.layers.surfaces.centres import k_means
from xtree_ros.vision.layers.view_sample import ViewSample, distances
from xtree_ros.vision.settings import Settings

VIEWS_PER_SCENE = 8  # in the sample, for each scene of the budget
FEWEST_VIEWS = 256  # that the sample has room for
EPOCH_GAP = 8  # frames between two epochs at least, which bounds their share of the CPU
SURPRISES_PER_EPOCH = 4  # surprising views, for which SCENT runs one epoch
SURPRISE = 1.5  # a view this many times further from its scene than usual is surprising
FADING = 0.25  # taken off the count of surprises by each other new view, so strays never add up
FIRST_SCENES = 4  # that may form at once
SCENES_PER_VIEW = 0.15  # in the sample, so that the budget lasts until that is nearly full
TEMPERATURE = 1.0  # of every epoch: they are few, so the tree never cools
K_MEANS_STEPS = 5  # times that the scenes' centres move to the mean of their nearest views
HYSTERESIS = 0.93  # another scene takes over at this share of the distance to the present one


class SceneLayer(Layer):
    """Sorts whole views into at most `max_scenes` scenes, which are the leaves of a SCENT tree.

    The tree learns from a sample of distinct views, and only when some of them are surprising. On a
    known route it therefore stands still.
    """

    learner: Scent

    def __init__(self, settings: Settings, patches: PatchLayer, colours: ColourLayer) -> None:
        super().__init__(settings, settings.max_scenes, Scent(settings.seed, max_concepts=1))
        self._below = patches, colours
        self._revisions = (-1, -1)  # of the layers below, when `_kinds` was made
        self._kinds = (np.zeros(0), np.zeros(0))
        self._views = ViewSample(max(FEWEST_VIEWS, VIEWS_PER_SCENE * self.size), coder.WIDTH)
        self._centres = np.zeros((0, coder.WIDTH), np.float32)  # by id; infinite if it is vacant
        self._usual_distance = 0.0  # the sample's mean distance from its scenes
        self._surprises = 0.0  # since the last epoch
        self._frames_since_epoch = 0
        self._scene = -1

    def code(self, patches: Labels, colours: Labels) -> np.ndarray | None:
        """Return a view as a row, or None if scenes are off or there is no concept yet."""
        if not self.size:
            return None
        patch_layer, colour_layer = self._below
        if self._revisions != (revisions := (patch_layer.revision, colour_layer.revision)):
            self._revisions = revisions
            self._kinds = (
                coder.patch_kinds(patch_layer.prototypes()),
                coder.colour_kinds(colour_layer.prototypes()),
            )
        return coder.describe(patches, colours, self._kinds) if len(self._kinds[0]) else None

    def label(self, view: np.ndarray | None) -> int:
        """Return a view's scene, or -1. Near a boundary, that is the scene of the view before."""
        if view is None or not len(self._centres):
            return -1
        apart = distances(self._centres, view)
        nearest = int(apart.argmin())
        if self._scene < 0 or apart[nearest] < HYSTERESIS * apart[self._scene]:
            self._scene = nearest
        return self._scene

    def learn(self, view: np.ndarray | None, frame: np.ndarray) -> None:
        """Offer a view to the sample, and let the tree adapt if enough views were surprising."""
        self._frames_since_epoch += 1
        if view is None or not self._views.offer(view, frame):
            return
        supported = math.ceil(SCENES_PER_VIEW * len(self._views))
        budget = min(self.size, max(supported, FIRST_SCENES, len(self._centres)))
        apart = distances(self._centres, view).min(initial=np.inf)
        is_surprising = len(self) < budget or apart > SURPRISE * self._usual_distance
        self._surprises = max(0.0, self._surprises + (1 if is_surprising else -FADING))
        is_due = self._surprises >= SURPRISES_PER_EPOCH and self._frames_since_epoch >= EPOCH_GAP
        if is_due or len(self._views) <= FIRST_SCENES:
            self._surprises, self._frames_since_epoch = 0.0, 0
            self.learner.set_budget(budget)
            self.learner.learn_epoch(self._views.resampled(), TEMPERATURE)
            self._place_centres()

    def picture(self, scene: int) -> np.ndarray | None:
        """Return a small BGR picture that is typical of a scene, or None if there is no such."""
        if not (0 <= scene < len(self._centres) and np.isfinite(self._centres[scene, 0])):
            return None
        return self._views.picture(self._centres[scene])

    def state(self) -> State:
        values = {
            "usual": self._usual_distance,
            "news": self._surprises,
            "rested": self._frames_since_epoch,
            "scene": self._scene,
        }
        state = State("scenes", values, {"centres": self._centres[self.serials() > 0]})
        state.add("learner", self.learner.state())
        state.add("views", self._views.state())
        return state

    def restore(self, state: State) -> None:
        self._restore_learner(state.part("learner"), max(1, self.size))
        self._views.restore(state.part("views"))
        self._set_centres(state.array("centres", np.float32, len(self), coder.WIDTH))
        self._usual_distance = float(state.values["usual"])
        self._surprises = float(state.values["news"])
        self._frames_since_epoch, self._scene = state.count("rested"), state.values["scene"]
        known = type(self._scene) is int and -1 <= self._scene < len(self._centres)
        require(known, "the present scene is unknown")
        if len(self):
            require(len(self._views), "the scenes have no views")
            self.learner.predict(self._views.rows[:1])  # raises unless its rows are views

    def _place_centres(self) -> None:
        """Start from the leaves. A search down the tree often misses a view's nearest leaf."""
        rows, weights = self._views.rows, self._views.weights
        leaves = self.learner.prototypes()[self.serials() > 0]
        centres, nearest = k_means(rows, leaves, K_MEANS_STEPS, weights)
        self._usual_distance = float(np.linalg.norm(rows - centres[nearest], axis=1).mean())
        self._set_centres(centres)

    def _set_centres(self, centres: np.ndarray) -> None:
        exists = self.serials() > 0
        self._centres = np.full((len(exists), coder.WIDTH), np.inf, np.float32)
        self._centres[exists] = centres
