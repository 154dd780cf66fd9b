"""The whole path of a frame: tile, learn, label, pool."""

from __future__ import annotations

import uuid
from collections.abc import Callable
from dataclasses import asdict
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from xtree_ros.learners.base import Learner
from xtree_ros.learners.scent.learner import Scent
from xtree_ros.learners.xtree.tree import XTree
from xtree_ros.storage.saved import Saved
from xtree_ros.storage.state import State, require
from xtree_ros.vision.grey import to_grey
from xtree_ros.vision.layers import patches
from xtree_ros.vision.layers.concepts import Concepts
from xtree_ros.vision.layers.reconstruction import reconstruct
from xtree_ros.vision.layers.sketch import BLANK, Sketch
from xtree_ros.vision.layers.vocabulary import Vocabulary, XTreeVocabulary
from xtree_ros.vision.places.memory import Place, PlaceMemory
from xtree_ros.vision.places.poses import Pose
from xtree_ros.vision.settings import Settings

USAGE_FRAMES = 1000  # about this many learned frames make up `usage`


class Step(NamedTuple):
    """What the encoder makes of one frame."""

    concepts: Concepts
    place: Place


class ConceptEncoder(Saved):
    """Turns camera frames into concept vectors, and learns the concepts as it goes.

    >>> frame = np.kron(np.eye(6, 8), np.full((80, 80), 200)).astype(np.uint8)
    >>> concepts = ConceptEncoder(max_concepts=32).process(frame)
    >>> concepts.vector.shape, round(float(concepts.vector.sum()), 3)
    ((32,), 1.0)
    """

    kind = "encoder"

    def __init__(self, preset: str = "robot", **settings: Any) -> None:
        self.settings = Settings.resolve(preset, **settings)
        self.identity = uuid.uuid4().hex  # tells this vocabulary from every other
        self.usage = np.zeros(self.settings.max_concepts, np.float32)  # long-run mean of `vector`
        self.frames_learned = 0
        self._vocabulary = _vocabulary(_new_learner(self.settings))
        self._last_learned = BLANK
        self.places = PlaceMemory(
            self.settings, lambda image: self.process(image, learn=False), self._revision
        )

    @property
    def learner(self) -> Learner:
        return self._vocabulary.learner

    @property
    def n_concepts(self) -> int:
        """The number of concepts that exist."""
        return int(np.count_nonzero(self.learner.serials()))

    def step(
        self,
        frame: ArrayLike,
        stamp_ns: int,
        pose: Pose | None = None,
        learn: bool = True,
        remember: bool = True,
        on_concepts: Callable[[Concepts], None] | None = None,
    ) -> Step:
        """Take a camera's next frame along the whole path.

        `learn` lets the vocabulary grow, and `remember` the map of places. `pose` is where the
        robot stands, if that is known. `on_concepts` gets the concepts before the slower search
        for the place begins.
        """
        concepts = self.process(frame, learn)
        if on_concepts:
            on_concepts(concepts)
        return Step(concepts, self.places.observe(concepts, stamp_ns, remember, pose))

    def process(self, frame: ArrayLike, learn: bool = True) -> Concepts:
        """Encode a grey or BGR frame, after learning from it if it shows something new."""
        s, grey = self.settings, to_grey(frame)
        images = patches.pyramid(grey, s.width, s.levels)
        codes = patches.encode(images, s.stride, s.normalise)
        image = images[0].copy()
        sketch = Sketch(image)
        # A parked, dark or blank view must not spend the budget of concepts on its noise.
        learned = bool(learn) and sketch.differs(self._last_learned, s.min_change)
        if learned:
            self._vocabulary.learn(codes, self._next_sample(len(codes)))
        labels = self._vocabulary.label(codes)
        layouts = tuple(patches.layout(scale.shape, s.stride) for scale in images)
        similarity = self._vocabulary.mean_similarity(codes)
        concepts = Concepts(grey, image, sketch, learned, s, layouts, labels, similarity)
        if learned:
            self._last_learned = sketch
            self.frames_learned += 1
            self.usage += (concepts.vector - self.usage) / min(self.frames_learned, USAGE_FRAMES)
        return concepts

    def prototypes(self) -> np.ndarray:
        """Return each concept as a 3x3 picture, from 0 (dark) to 1 (bright)."""
        return self.learner.prototypes().reshape(-1, 3, 3).clip(0, 1)

    def reconstruct(self, frame: ArrayLike) -> np.ndarray:
        """Redraw a frame from the concepts, in grey and at its own size."""
        return reconstruct(to_grey(frame), self.learner, self.settings.normalise)

    def state(self) -> State:
        values = {
            "settings": asdict(self.settings),
            "identity": self.identity,
            "frames_learned": self.frames_learned,
        }
        sketch = np.array([self._last_learned.pixels, self._last_learned.grain])
        arrays = {"usage": self.usage.copy(), "last_learned": sketch}
        state = State(self.kind, values, arrays)
        state.add("learner", self.learner.state())
        state.add("places", self.places.state())
        return state

    @classmethod
    def from_state(cls, state: State) -> ConceptEncoder:
        encoder = cls(**state.values["settings"])
        learner = type(encoder.learner).from_state(state.part("learner"))
        require(learner.max_concepts == len(encoder.usage), "its learner has another budget")
        learner.predict(patches.decode(np.array([0, patches.N_CODES - 1])))  # made for patches?
        encoder._vocabulary = _vocabulary(learner)
        encoder.identity = uuid.UUID(state.values["identity"]).hex
        encoder.frames_learned = state.count("frames_learned")
        encoder.usage = state.array("usage", np.float32, len(encoder.usage)).copy()
        sketch = state.array("last_learned", np.uint8, 2, *BLANK.pixels.shape)
        encoder._last_learned = Sketch(*sketch)
        encoder.places.restore(state.part("places"))
        return encoder

    def _revision(self) -> int:
        return self.learner.revision

    def _next_sample(self, total: int) -> np.ndarray:
        """Choose patches in a shuffled order; in raster order a learner learns the layout."""
        count = min(self.settings.learn_patches or total, total)
        start = self.frames_learned * count % total
        return _shuffled_twice(total, self.settings.seed)[start : start + count]


@lru_cache(maxsize=2)
def _shuffled_twice(count: int, seed: int) -> np.ndarray:
    return np.tile(np.random.default_rng(seed).permutation(count), 2)


def _new_learner(s: Settings) -> Learner:
    if s.learner == "scent":
        return Scent(seed=s.seed, max_concepts=s.max_concepts)
    own = s.lifetime, s.max_members, s.split_candidates, s.min_size
    return XTree(np.zeros(9), np.ones(9), *own, max_concepts=s.max_concepts, seed=s.seed)


def _vocabulary(learner: Learner) -> Vocabulary:
    return XTreeVocabulary(learner) if isinstance(learner, XTree) else Vocabulary(learner)
