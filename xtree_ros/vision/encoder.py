"""The whole path of a frame: patches, colours, the scene and the place."""

from __future__ import annotations

import uuid
from collections.abc import Callable
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from xtree_ros.learners.base import Learner
from xtree_ros.storage.saved import Saved
from xtree_ros.storage.state import State
from xtree_ros.vision.grey import to_bytes, to_grey
from xtree_ros.vision.layers.colour_layer import ColourLayer, log_chroma
from xtree_ros.vision.layers.concepts import Concepts
from xtree_ros.vision.layers.layer import Layer
from xtree_ros.vision.layers.patch_layer import PatchLayer
from xtree_ros.vision.layers.reconstruction import reconstruct
from xtree_ros.vision.layers.scene_layer import SceneLayer
from xtree_ros.vision.layers.sketch import BLANK, Sketch
from xtree_ros.vision.places.memory import PlaceMemory
from xtree_ros.vision.places.place import Place
from xtree_ros.vision.places.poses import Pose
from xtree_ros.vision.settings import Settings

Listener = Callable[[Concepts], None]


class Step(NamedTuple):
    """What the encoder makes of one frame."""

    concepts: Concepts
    place: Place


class ConceptEncoder(Saved):
    """Turns camera frames into concepts, a scene and a place, and learns all three as it goes.

    >>> frame = np.kron(np.eye(6, 8), np.full((80, 80), 200)).astype(np.uint8)
    >>> concepts = ConceptEncoder(max_concepts=32).process(frame)
    >>> concepts.vector.shape, round(float(concepts.vector.sum()), 3)
    ((32,), 1.0)

    Parameters:
        preset: "robot" or "paper", which gives the settings that are left out.
        **settings: Any field of `Settings`, such as `max_concepts` or `width`.

    Attributes:
        settings: The settings in force.
        identity: A text that tells this vocabulary from every other.
        patches: The layer of 3x3 grey patches, whose concepts `concepts.vector` counts.
        colours: The layer of colours, whose concepts `concepts.colour` counts.
        scenes: The layer of whole views, which gives `concepts.scene`.
        places: The memory of places.
    """

    kind = "encoder"

    def __init__(self, preset: str = "robot", **settings: Any) -> None:
        self.settings = Settings.resolve(preset, **settings)
        self.identity = uuid.uuid4().hex
        self.patches = PatchLayer(self.settings)
        self.colours = ColourLayer(self.settings)
        self.scenes = SceneLayer(self.settings, self.patches, self.colours)
        self.places = PlaceMemory(self.settings)
        self._last_learned = BLANK

    def step(
        self,
        frame: ArrayLike,
        stamp_ns: int,
        pose: Pose | None = None,
        learn: bool = True,
        remember: bool = True,
        on_concepts: Listener | None = None,
    ) -> Step:
        """Take a camera's next frame along the whole path.

        `learn` lets the vocabulary grow, and `remember` the map of places. `pose` is where the
        robot stands, if that is known. `on_concepts` gets the concepts before the slower work
        begins, which is the learning of scenes and the search for the place.
        """
        concepts = self.process(frame, learn, on_concepts)
        return Step(concepts, self.places.observe(concepts, stamp_ns, remember, pose))

    def process(
        self, frame: ArrayLike, learn: bool = True, on_concepts: Listener | None = None
    ) -> Concepts:
        """Encode a grey or BGR frame, after learning from it if it shows something new."""
        pixels = to_bytes(frame)
        grey = to_grey(pixels)
        coded = self.patches.code(grey, borrowed=pixels.ndim == 2)
        chroma = log_chroma(pixels[..., :3]) if pixels.ndim == 3 and self.uses_colour else None
        bgr = None if chroma is None else pixels[..., :3]
        # A parked, dark or blank view must not spend the budget of concepts on its noise.
        sketch = Sketch(coded.image)
        learn = bool(learn) and sketch.differs(self._last_learned, self.settings.min_change)
        if learn:
            self._last_learned = sketch
        patches = self.patches.label(coded, learn)
        colours = self.colours.label(chroma, learn)
        view = self.scenes.code(patches, colours)
        scene = self.scenes.label(view)
        parts = self.settings, patches, colours, self.patches.mean_similarity(coded)
        concepts = Concepts(grey, bgr, coded.image, chroma, sketch, learn, scene, *parts)
        if on_concepts:
            on_concepts(concepts)
        if learn:
            self.scenes.learn(view, grey if bgr is None else bgr)
        return concepts

    @property
    def settled(self) -> bool:
        """Whether the meaning of the concept and colour vectors now holds still."""
        return self.patches.settled and (self.colours.settled or not self.colours.frames_learned)

    @property
    def uses_colour(self) -> bool:
        """Whether frames are worth decoding in colour."""
        return self.settings.max_colours > 0

    @property
    def learner(self) -> Learner:
        """The learner of the patches."""
        return self.patches.learner

    @property
    def n_concepts(self) -> int:
        """The number of patch concepts that exist."""
        return len(self.patches)

    @property
    def usage(self) -> np.ndarray:
        """The long-run mean of `concepts.vector`."""
        return self.patches.usage

    @property
    def frames_learned(self) -> int:
        """The number of frames that showed something new while learning was on."""
        return self.patches.frames_learned

    def prototypes(self) -> np.ndarray:
        """Return each concept as a 3x3 picture, from 0 (dark) to 1 (bright)."""
        return self.patches.prototypes()

    def reconstruct(self, frame: ArrayLike) -> np.ndarray:
        """Redraw a frame from the concepts, in grey and at its own size."""
        return reconstruct(to_grey(frame), self.patches)

    def state(self) -> State:
        values = {"settings": asdict(self.settings), "identity": self.identity}
        sketch = np.array([self._last_learned.pixels, self._last_learned.grain])
        state = State(self.kind, values, {"last_learned": sketch})
        for name, part in self._parts().items():
            state.add(name, part.state())
        return state

    @classmethod
    def from_state(cls, state: State) -> ConceptEncoder:
        encoder = cls(**state.values["settings"])
        encoder.identity = uuid.UUID(state.values["identity"]).hex
        sketch = state.array("last_learned", np.uint8, 2, *BLANK.pixels.shape)
        encoder._last_learned = Sketch(*sketch)
        for name, part in encoder._parts().items():
            if name not in ("colours", "scenes") or name in state.values:  # format 1 has neither
                part.restore(state.part(name))
        return encoder

    def _parts(self) -> dict[str, Layer | PlaceMemory]:
        return {name: getattr(self, name) for name in ("patches", "colours", "scenes", "places")}
