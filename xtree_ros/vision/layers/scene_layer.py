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
from xtree_ros.vision.layers.view_sample import ViewSample, distances
from xtree_ros.vision.settings import Settings

VIEWS_PER_SCENE, FEWEST_VIEWS = 8, 256  # the size of the sample
REST = 8  # frames between two epochs at least, which bounds their share of the CPU
NEWS_PER_EPOCH = 4  # views that are news, for which SCENT runs one epoch
SURPRISE = 1.5  # a view this many times further from its scene than usual is news
FADING = 0.25  # taken off the count of news by each other new view, so strays never add up
FIRST_SCENES = 4  # may form at once
EARNED = 0.15  # scenes for each view in the sample, so the budget lasts until that is nearly full
TEMPERATURE = 1.0
POLISH = 5  # times that the scenes' centres move to the mean of their nearest views
LOYALTY = 0.93  # another scene takes over at this share of the distance to the present one


class SceneLayer(Layer):
    """Sorts whole views into at most `max_scenes` scenes, which are the leaves of a SCENT tree.

    The tree learns from a sample of distinct views, and only when some of them are news. On a known
    route it therefore stands still.
    """

    learner: Scent

    def __init__(self, settings: Settings, patches: PatchLayer, colours: ColourLayer) -> None:
        super().__init__(settings, settings.max_scenes, Scent(settings.seed, 1))
        self._below = patches, colours
        self._revisions = (-1, -1)  # of the layers below, when `_kinds` was made
        self._kinds = (np.zeros(0), np.zeros(0))
        self._views = ViewSample(max(FEWEST_VIEWS, VIEWS_PER_SCENE * self.size), coder.WIDTH)
        self._centres = np.zeros((0, coder.WIDTH), np.float32)  # by id; infinite if it is vacant
        self._usual = 0.0  # the sample's mean distance from its scenes
        self._news = 0.0  # since the last epoch
        self._rested = 0  # frames since then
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
        if self._scene < 0 or apart[nearest] < LOYALTY * apart[self._scene]:
            self._scene = nearest
        return self._scene

    def learn(self, view: np.ndarray | None, frame: np.ndarray) -> None:
        """Offer a view to the sample, and let the tree adapt if enough has been news."""
        self._rested += 1
        if view is None or not self._views.offer(view, frame):
            return
        earned = math.ceil(EARNED * len(self._views))
        budget = min(self.size, max(earned, FIRST_SCENES, len(self._centres)))
        apart = distances(self._centres, view).min(initial=np.inf)
        is_news = len(self) < budget or apart > SURPRISE * self._usual
        self._news = max(0.0, self._news + (1 if is_news else -FADING))
        is_due = self._news >= NEWS_PER_EPOCH and self._rested >= REST
        if is_due or len(self._views) <= FIRST_SCENES:
            self._news, self._rested, self.learner.max_concepts = 0.0, 0, budget
            self.learner.learn_epoch(self._views.resampled(), TEMPERATURE)
            self._place_centres()

    def picture(self, scene: int) -> np.ndarray | None:
        """Return a small BGR picture that is typical of a scene, or None if there is no such."""
        if not (0 <= scene < len(self._centres) and np.isfinite(self._centres[scene, 0])):
            return None
        return self._views.picture(self._centres[scene])

    def state(self) -> State:
        values = {
            "usual": self._usual,
            "news": self._news,
            "rested": self._rested,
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
        self._usual, self._news = float(state.values["usual"]), float(state.values["news"])
        self._rested, self._scene = state.count("rested"), state.values["scene"]
        known = type(self._scene) is int and -1 <= self._scene < len(self._centres)
        require(known, "the present scene is unknown")
        if len(self):
            require(len(self._views), "the scenes have no views")
            self.learner.predict(self._views.rows[:1])  # of views?

    def _place_centres(self) -> None:
        """Start from the leaves. A search down the tree often misses a view's nearest leaf."""
        rows, weights = self._views.rows, self._views.weights
        centres = self.learner.prototypes()[self.serials() > 0].astype(np.float32)
        for _ in range(POLISH):
            nearest = (np.einsum("ij,ij->i", centres, centres) - 2 * rows @ centres.T).argmin(1)
            members = np.eye(len(centres), dtype=np.float32)[nearest].T * weights
            sizes = members.sum(axis=1, keepdims=True)
            np.divide(members @ rows, sizes, out=centres, where=sizes > 0)
        self._usual = float(np.linalg.norm(rows - centres[nearest], axis=1).mean())
        self._set_centres(centres)

    def _set_centres(self, centres: np.ndarray) -> None:
        exists = self.serials() > 0
        self._centres = np.full((len(exists), coder.WIDTH), np.inf, np.float32)
        self._centres[exists] = centres
