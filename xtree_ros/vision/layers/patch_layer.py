"""The first layer: 3x3 grey patches, in front of an X-tree or SCENT."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from xtree_ros.learners.base import Learner
from xtree_ros.learners.scent.learner import Scent
from xtree_ros.learners.xtree.tree import XTree
from xtree_ros.storage.state import State
from xtree_ros.vision.layers import patches
from xtree_ros.vision.layers.code_layer import CodeLayer
from xtree_ros.vision.layers.pooling import Labels, Layouts
from xtree_ros.vision.layers.vocabulary import PatchVocabulary, XTreeVocabulary
from xtree_ros.vision.settings import Settings


class Coded(NamedTuple):
    """A frame as patches."""

    image: np.ndarray  # the frame at the working size
    larger: np.ndarray  # the frame at twice that size or more; it may be the frame itself
    codes: np.ndarray
    layouts: Layouts


class PatchLayer(CodeLayer):
    """Learns and labels the patches that `concepts.vector` counts."""

    _vocabulary: PatchVocabulary

    def __init__(self, settings: Settings) -> None:
        learner = _new_learner(settings)
        super().__init__(settings, settings.max_concepts, learner, settings.learn_patches)

    def code(self, grey: np.ndarray, borrowed: bool = True) -> Coded:
        """Scale a grey frame, and cut it into patches. A `borrowed` frame may change later."""
        settings, larger = self.settings, grey
        if self._normalises_light and 0 < settings.width < grey.shape[1]:
            fine, larger = patches.finely_scaled(grey, settings.width)
            images = patches.pyramid(fine, 0, settings.levels)
            image = cv2.convertScaleAbs(images[0], alpha=1 / patches.FINE_STEPS)
        else:
            images = patches.pyramid(grey, settings.width, settings.levels)
            image = images[0].copy() if borrowed else images[0]
        codes = patches.encode(images, settings.stride, settings.normalise, self.margins(images[0]))
        layouts = tuple(patches.layout(each.shape, settings.stride) for each in images)
        return Coded(image, larger, codes, layouts)

    def label(self, coded: Coded, learn: bool) -> Labels:
        """Give each patch its nearest concept, after learning from the patches if asked to."""
        return self._label(coded.codes, coded.layouts, learn)

    def mean_similarity(self, coded: Coded) -> Callable[[], np.ndarray]:
        """Return a function for the patches' mean similarity to the concepts as they are now."""
        return self._vocabulary.mean_similarity(coded.codes)

    def margins(self, image: np.ndarray) -> patches.Margins:
        """Return the differences that are too small to count in this image."""
        return patches.Margins.relative_to(image) if self._normalises_light else patches.ABSOLUTE

    def prototypes(self) -> np.ndarray:
        """Return each concept as a 3x3 picture, from 0 (dark) to 1 (bright)."""
        return self.learner.prototypes().reshape(-1, 3, 3).clip(0, 1)

    def restore(self, state: State) -> None:
        super().restore(state)
        self.learner.predict(np.zeros((1, 9)))  # raises unless its rows are patches

    @property
    def _normalises_light(self) -> bool:
        return self.settings.normalise and self.settings.normalise_light

    def _new_vocabulary(self) -> PatchVocabulary:
        learner = self.learner
        return XTreeVocabulary(learner) if isinstance(learner, XTree) else PatchVocabulary(learner)


def _new_learner(settings: Settings) -> Learner:
    if settings.learner == "scent":
        return Scent(seed=settings.seed, rules=settings.scent_rules)
    return XTree(
        low=np.zeros(9),
        high=np.ones(9),
        lifetime=settings.lifetime,
        max_members=settings.max_members,
        split_candidates=settings.split_candidates,
        min_size=settings.min_size,
        seed=settings.seed,
    )
