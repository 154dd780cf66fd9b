"""The ground, learned by driving: what the robot drives onto is ground."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from xtree_ros.storage.state import State, require
from xtree_ros.vision.geometry import Geometry
from xtree_ros.vision.layers.classes.ground_examples import GroundExamples
from xtree_ros.vision.layers.classes.landmarks import landmarks
from xtree_ros.vision.layers.classes.network import Network, Training
from xtree_ros.vision.layers.classes.path import FloorView, Path
from xtree_ros.vision.layers.surfaces.cells import APPEARANCE, DETAILED_WIDTH, Cells
from xtree_ros.vision.layers.surfaces.centres import Centres
from xtree_ros.vision.layers.surfaces.layer import SurfaceLayer

SPACING = 0.25  # metres driven from one frame that is learned from to the next
LESSONS_PER_SKIP = 5  # with no surprise, after which one more frame is skipped between two lessons
MOST_SKIPPED = 120  # frames between two lessons
SURPRISING = 0.5  # a strip that was driven onto is a surprise if its mean probability was lower
FEWEST_EXAMPLES = 50  # of ground, before there is an answer
FIRST = Training(steps=400, rate=0.06, decay=3e-5)  # later lessons are shorter and gentler
FEWEST_STEPS = 16  # of any lesson
LOWEST_RATE = 0.015  # likewise
FAMILIAR = 1.2  # the distance from known ground up to which a cell may fully be ground
UNFAMILIAR = 1.8  # and from which it is none
LANDMARK_EXAMPLES = 512  # at most, over which the landmarks are spread


class GroundModel:
    """The ground as it is known at one moment."""

    def __init__(self, network: Network, examples: GroundExamples) -> None:
        self.network = network
        self._rows, self._is_ground = examples.rows, examples.is_ground

    def probabilities(self, cells: Cells) -> np.ndarray:
        """Return each cell's probability of being ground like that driven on."""
        distances = self._landmarks.least_distances(cells.rows[:, APPEARANCE])
        familiar = np.interp(distances, (FAMILIAR, UNFAMILIAR), (1, 0))
        ground = self.network.probabilities(cells.detailed_rows)[1]
        smoothed = cells.smooth(ground.reshape(*cells.shape, 1))[..., 0]
        return np.minimum(smoothed, familiar.reshape(cells.shape), dtype=np.float32)

    @cached_property
    def _landmarks(self) -> Centres:
        ground = self._rows[self._is_ground == 1]
        return landmarks(ground[:: 1 + len(ground) // LANDMARK_EXAMPLES, APPEARANCE])


class Ground:
    """Learns what ground looks like from the frames and poses of a robot that drives forwards.

    Attributes:
        model: What is known now; None until the robot has driven onto something that it saw.
    """

    def __init__(self, surfaces: SurfaceLayer, seed: int) -> None:
        self._surfaces, self._seed = surfaces, seed
        self.forget()

    def forget(self, why: str = "") -> None:
        """Begin again. `why` is the problem until the next pose is followed."""
        self.model: GroundModel | None = None
        self._why_forgotten = why
        self._examples = GroundExamples()
        self._lessons = 0
        self._unsurprised = 0  # lessons; a surprise halves it
        self.begin_route()

    @property
    def problem(self) -> str:
        """Why the ground has not been learned; empty once it has."""
        if self.model:
            return ""
        if not self._surfaces.size:
            return "max_surfaces is 0"
        if self._why_forgotten:
            return self._why_forgotten
        if self._pose_frame is None:
            return "no frame has had a pose or odometry while learning was on"
        return "the robot has not driven forwards onto anything that it saw"

    def begin_route(self) -> None:
        """Forget the way that led here, because the poses from now on may not join up with it."""
        self._path = Path()
        self._pose_frame: str | None = None
        self._due_at = 0.0  # metres along the path, from which the next frame is laid out
        self._skipped = MOST_SKIPPED  # frames since the last that was laid out

    def follow(
        self,
        cells: Cells | None,
        geometry: Geometry,
        position: complex,
        yaw: float,
        pose_frame: str,
    ) -> None:
        """Take in a pose, with its frame's cells if they show something new."""
        self._why_forgotten = ""
        if pose_frame != self._pose_frame:
            self.begin_route()
            self._pose_frame = pose_frame
        self._path.move_to(position, yaw, is_new_view=cells is not None)
        self._skipped += 1
        has_waited = self._skipped >= self._unsurprised // LESSONS_PER_SKIP
        if cells is None or not has_waited or self._path.metres < self._due_at:
            return
        self._due_at, self._skipped = self._path.metres + SPACING, 0
        frames = self._path.collect()
        self._path.lay_out(cells, geometry, position, yaw)
        rng = np.random.default_rng([self._seed, self._lessons])
        for frame in frames:
            self._note_surprise(frame)
            self._examples.add(frame, self._surfaces.labeller, rng)
        if frames and np.count_nonzero(self._examples.is_ground) >= FEWEST_EXAMPLES:
            self._train(rng)

    def state(self) -> State:
        """Take a snapshot. The way that led here is left out, as a restart may move the robot."""
        state = State("ground", {"lessons": self._lessons, "unsurprised": self._unsurprised})
        state.add("examples", self._examples.state())
        if self.model:
            state.add("network", self.model.network.state())
        return state

    def restore(self, state: State) -> None:
        self._lessons, self._unsurprised = state.count("lessons"), state.count("unsurprised")
        self._examples.restore(state.part("examples"))
        if "network" in state.values:
            require(self._examples.is_ground.any(), "the ground has no examples")
            network = Network.from_state(state.part("network"), DETAILED_WIDTH, classes=2)
            self.model = GroundModel(network, self._examples)

    def _note_surprise(self, frame: FloorView) -> None:
        """Learn more often where the robot drives onto something new, and less elsewhere."""
        if self.model and self.model.probabilities(frame.cells)[frame.driven].mean() < SURPRISING:
            self._unsurprised //= 2
        else:
            self._unsurprised = min(self._unsurprised + 1, LESSONS_PER_SKIP * MOST_SKIPPED)

    def _train(self, rng: np.random.Generator) -> None:
        rows, labels = self._examples.rows, self._examples.is_ground
        network = self.model.network if self.model else Network.untrained(rows, 2, rng)
        self._lessons += 1
        fading = self._lessons**-0.5
        training = FIRST._replace(
            steps=max(FEWEST_STEPS, round(FIRST.steps * fading)),
            rate=max(LOWEST_RATE, FIRST.rate * fading),
        )
        self.model = GroundModel(network.trained(rows, labels, training, rng), self._examples)
