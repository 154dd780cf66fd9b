"""The whole path of a frame: patches, colours, surfaces, the scene and the place."""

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
from xtree_ros.vision.geometry import Geometry
from xtree_ros.vision.grey import to_bytes, to_grey
from xtree_ros.vision.layers.classes.classes import Classes
from xtree_ros.vision.layers.classes.ground import Ground
from xtree_ros.vision.layers.colour_layer import ColourLayer, log_chroma, reduced
from xtree_ros.vision.layers.concepts import Concepts
from xtree_ros.vision.layers.layer import Layer
from xtree_ros.vision.layers.patch_layer import PatchLayer
from xtree_ros.vision.layers.reconstruction import reconstruct
from xtree_ros.vision.layers.scene_layer import SceneLayer
from xtree_ros.vision.layers.sketch import BLANK, Sketch
from xtree_ros.vision.layers.surfaces.cells import Cells
from xtree_ros.vision.layers.surfaces.layer import SurfaceLayer
from xtree_ros.vision.places.clock import checked_stamp
from xtree_ros.vision.places.memory import PlaceMemory
from xtree_ros.vision.places.place import Place
from xtree_ros.vision.places.poses import Pose, checked_pose
from xtree_ros.vision.settings import Settings

Listener = Callable[[Concepts], None]
REQUIRED_PARTS = "patches", "places"  # of a saved model; any other that it lacks starts empty
WRONG_MOUNT = (
    "the robot's turns show that the picture is mirrored, or not the way up that TF says "
    "(upright, without TF)"
)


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
        surfaces: The layer of regions such as floor or brick, which gives `concepts.surfaces`.
        classes: The names that a user has taught, which give `concepts.classes`.
        ground: What driving has taught about the ground, which gives `concepts.ground`.
        scenes: The layer of whole views, which gives `concepts.scene`.
        places: The memory of places.
        geometry: The camera's lens and mount. Set them if you know them; they are not saved.
    """

    kind = "encoder"

    def __init__(self, preset: str = "robot", **settings: Any) -> None:
        self.settings = Settings.resolve(preset, **settings)
        self.identity = uuid.uuid4().hex
        self.patches = PatchLayer(self.settings)
        self.colours = ColourLayer(self.settings)
        self.surfaces = SurfaceLayer(self.settings, self.patches)
        self.classes = Classes(self.surfaces, self._cells_to_teach)
        self.ground = Ground(self.surfaces, self.settings.seed)
        self.scenes = SceneLayer(self.settings, self.patches, self.colours)
        self.places = PlaceMemory(self.settings)
        self.geometry = Geometry()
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
        robot stands, if that is known; with `learn`, poses teach the ground. `on_concepts` gets the
        concepts before the slower work begins, which is most learning and the search for the place.

        A bad argument raises an error before anything is learned.
        """
        stamp_ns, pose, remember = checked_stamp(stamp_ns), checked_pose(pose), bool(remember)
        concepts = self.process(frame, learn, on_concepts)
        if learn and pose and self.surfaces.size:
            self._learn_ground(concepts, pose)
        return Step(concepts, self.places.observe(concepts, stamp_ns, remember, pose))

    def process(
        self, frame: ArrayLike, learn: bool = True, on_concepts: Listener | None = None
    ) -> Concepts:
        """Encode a grey or BGR frame, after learning from it if it shows something new."""
        if on_concepts is not None and not callable(on_concepts):
            raise TypeError(f"on_concepts must be a function or None, not {on_concepts!r}")
        pixels = to_bytes(frame)
        grey = to_grey(pixels)
        coded = self.patches.code(grey, borrowed=pixels.ndim == 2)
        small_bgr, chroma = self._colours_of(pixels)
        bgr = None if chroma is None else pixels[..., :3]
        # A parked, dark or blank view must not spend the budget of concepts on its noise.
        sketch = Sketch(coded.image)
        learn = bool(learn) and sketch.differs(self._last_learned, self.settings.min_change)
        if learn:
            self._last_learned = sketch
        patches = self.patches.label(coded, learn)
        colours = self.colours.label(chroma, learn)
        view = self.scenes.code(patches, colours)
        cells = self.surfaces.code(grey, coded.larger, small_bgr)
        concepts = Concepts(
            frame=grey,
            bgr=bgr,
            image=coded.image,
            chroma=chroma,
            sketch=sketch,
            learned=learn,
            scene=self.scenes.label(view),
            cells=self.surfaces.steadied(cells, learn),
            labeller=self.surfaces.labeller,
            geometry=self.geometry,
            _taught=self.classes.taught,
            _ground=self.ground.model,
            _settings=self.settings,
            _patches=patches,
            _colours=colours,
            _similarity=self.patches.mean_similarity(coded),
        )
        if on_concepts:
            on_concepts(concepts)
        if learn:
            picture = grey if bgr is None else bgr
            self.surfaces.learn(concepts.cells, picture)
            self.scenes.learn(view, picture)
        return concepts

    def forget_odometry(self) -> None:
        """Drop all that is tied to the odometry's frame. Call it when that frame has restarted."""
        self.places.forget_odometry()
        self.ground.begin_route()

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
            if name in state.values or name in REQUIRED_PARTS:
                part.restore(state.part(name))
        return encoder

    def _learn_ground(self, concepts: Concepts, pose: Pose) -> None:
        if self.places.turning.contradicts_mount:
            self.ground.forget(WRONG_MOUNT)
        else:
            cells = concepts.cells if concepts.learned else None
            self.ground.follow(cells, self.geometry, complex(pose.x, pose.y), pose.yaw, pose.frame)

    def _cells_to_teach(self, frame: ArrayLike) -> Cells:
        """Describe a frame's cells as `process` does, and change nothing."""
        pixels = to_bytes(frame)
        grey = to_grey(pixels)
        small_bgr, _ = self._colours_of(pixels)
        return self.surfaces.code(grey, self.patches.code(grey).larger, small_bgr)

    def _colours_of(self, pixels: np.ndarray) -> tuple[np.ndarray | None, np.ndarray | None]:
        """Return a small BGR copy of a frame and its log-chroma. Both are None if it is grey."""
        if pixels.ndim == 2 or not self.uses_colour:
            return None, None
        small_bgr = reduced(pixels[..., :3])
        chroma = log_chroma(small_bgr)
        return (None, None) if chroma is None else (small_bgr, chroma)

    def _parts(self) -> dict[str, Layer | SurfaceLayer | Classes | Ground | PlaceMemory]:
        names = "patches", "colours", "surfaces", "classes", "ground", "scenes", "places"
        return {name: getattr(self, name) for name in names}
