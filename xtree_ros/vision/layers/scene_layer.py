"""The second step of abstraction: whole views, described by their concepts, in front of SCENT."""

from __future__ import annotations

import cv2
import numpy as np

from xtree_ros.learners.scent.learner import Scent
from xtree_ros.storage.state import State
from xtree_ros.vision.layers.layer import Layer
from xtree_ros.vision.layers.pooling import Labels
from xtree_ros.vision.settings import Settings

PICTURE = (64, 48)
WIDTH = 32


class SceneLayer(Layer):
    """Sorts whole views into at most `max_scenes` scenes."""

    def __init__(self, settings: Settings) -> None:
        size = settings.max_scenes
        super().__init__(settings, size, Scent(settings.seed, max(1, size)))
        self._pictures: dict[int, np.ndarray] = {}

    def label(self, patches: Labels, frame: np.ndarray, learn: bool) -> int:
        """Return a view's scene, or -1."""
        if not self.size:
            return -1
        view = np.resize(np.sqrt(patches.vector), (1, WIDTH))
        if learn:
            self.learner.partial_fit(view)
        scene = int(self.learner.predict(view)[0])
        if learn and scene not in self._pictures:
            self._pictures[scene] = cv2.resize(frame, PICTURE)
        return scene

    def picture(self, scene: int) -> np.ndarray | None:
        """Return a small picture that is typical of a scene, or None if there is no such scene."""
        return self._pictures.get(scene)

    def state(self) -> State:
        state = State("scenes")
        state.add("learner", self.learner.state())
        return state

    def restore(self, state: State) -> None:
        self._restore_learner(state.part("learner"), max(1, self.size))
