"""One recording through the encoder, into a piece of the results."""

from __future__ import annotations

import math
from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from xtree_ros.offline.patrol import PatrolWriter
from xtree_ros.offline.piece import PieceWriter
from xtree_ros.offline.reading import GoodFrames
from xtree_ros.offline.rows import Row
from xtree_ros.offline.search_index import IndexEntry
from xtree_ros.sources import Recording, SourceError
from xtree_ros.sources.poses.robot import Situation
from xtree_ros.sources.recording import Choices
from xtree_ros.vision.encoder import ConceptEncoder, Step
from xtree_ros.vision.layers.concepts import Concepts
from xtree_ros.vision.layers.pooling import Labels
from xtree_ros.vision.places.changes.event import Event
from xtree_ros.vision.places.poses import Pose, best_pose

MASK_ROWS = 30  # in the tables, whatever the frame's shape


class Options(NamedTuple):
    """What is to be done with each recording."""

    choices: Choices
    learn: bool = True
    remember: bool = True
    grid: bool = False  # also record each frame's grids of concepts and colours
    masks: bool = False  # and its images of surfaces, classes and ground


@dataclass
class Outcome:
    """How one recording went: its entry in summary.json."""

    name: str
    topic: str | None = None
    timed_by: str | None = None
    frames: int = 0
    bad_frames: int = 0
    revisits: int = 0
    events: int = 0
    posed_frames: int = 0
    pose_sources: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    error: str | None = None  # why it could not be read, or not to its end

    def count(self, situation: Situation, revisit: bool) -> None:
        """Add one frame to the counts."""
        self.frames += 1
        self.revisits += bool(revisit)
        if situation.pose:
            self.posed_frames += 1
            if situation.pose_source not in self.pose_sources:
                self.pose_sources.append(situation.pose_source)


class ReadFrame(NamedTuple):
    """A usable frame, with all that can be worked out before the encoder has it."""

    stamp_ns: int
    pixels: np.ndarray
    situation: Situation
    index_entry: IndexEntry


class Encoding:
    """One recording on its way into rows.

    Parameters:
        recording: What to read.
        name: Its name in the tables.
        number: Its index among the run's recordings.
        on_warning: Gets each warning at once, besides the outcome.

    Attributes:
        outcome: How it has gone so far.
    """

    def __init__(
        self,
        recording: Recording,
        name: str,
        number: int = 0,
        on_warning: Callable[[str], object] | None = None,
    ) -> None:
        self._number, self._on_warning = number, on_warning
        self._first_frame = 0  # the model's own number for the recording's first
        self._frames = GoodFrames(recording, self._warn)
        self.outcome = Outcome(name, recording.topic, recording.timed_by)

    def read(self) -> Generator[ReadFrame, None, None]:
        """Yield each usable frame. Any thread may do this."""
        for frame, pixels in self._frames:
            yield ReadFrame(frame.stamp_ns, pixels, frame.situation, IndexEntry.of(pixels))

    def run(
        self,
        frames: Iterable[ReadFrame],
        encoder: ConceptEncoder,
        options: Options,
        writer: PieceWriter,
    ) -> Outcome:
        """Write a row for each of the frames, which come from `read`, up to any damage."""
        outcome, places = self.outcome, encoder.places
        patrol = PatrolWriter(writer.folder, outcome.name)
        last_answered = any_answered = False  # whether frames got an answer about their place
        places.begin_route()
        encoder.ground.begin_route()
        try:
            for stamp_ns, pixels, situation, index_entry in frames:
                given_pose = situation.apply_to(encoder)
                step = encoder.step(
                    pixels, stamp_ns, given_pose, learn=options.learn, remember=options.remember
                )
                pose = best_pose(given_pose, step.place.pose)
                writer.add(self._row(step, stamp_ns, pose, options), pixels, index_entry)
                patrol.add(step.place, pose)
                self._first_frame = step.place.frame - outcome.frames
                self._add_events(step.place.events, patrol)
                outcome.count(situation, step.place.revisit)
                last_answered = not math.isnan(step.place.novelty)
                any_answered |= last_answered
        except SourceError as error:
            outcome.error = str(error)
        self._add_events(places.finish_events(), patrol)
        patrol.finish()
        writer.finish()
        outcome.bad_frames = self._frames.bad
        if places.problem and last_answered:
            self._warn(places.problem)
        elif places.problem and outcome.frames and not any_answered:
            self._warn(f"no place answers: {places.problem}")
        return outcome

    def _add_events(self, events: Iterable[Event], patrol: PatrolWriter) -> None:
        for event in events:
            patrol.add_event(event, self._frames.number(event.frame - self._first_frame))
            self.outcome.events += 1

    def _row(self, step: Step, stamp_ns: int, pose: Pose | None, options: Options) -> Row:
        (concepts, place), index = step, self.outcome.frames
        # A match that lies further back than this recording's start came with the model.
        earlier = -1 if place.match is None else index - (place.frame - place.match.frame)
        x, y, yaw, pose_frame, *_ = pose or (math.nan, math.nan, math.nan, "")
        return Row(
            frame=self._frames.number(index),
            stamp_ns=stamp_ns,
            novelty=place.novelty,
            match=self._frames.number(earlier) if earlier >= 0 else -1,
            match_stamp_ns=-1 if place.match is None else place.match.stamp_ns,
            score=place.score,
            revisit=place.revisit,
            vectors=concepts.vector,
            change=place.change,
            scene=concepts.scene,
            colours=concepts.colour,
            recording=self._number,
            match_recording=self._number if earlier >= 0 else -1,
            ground=_ground_share(concepts.ground),
            surfaces=concepts.surface_vector,
            classes=_class_shares(concepts),
            x=x,
            y=y,
            yaw=yaw,
            pose_frame=pose_frame,
            place_name=place.match.name if place.match and place.revisit else "",
            grids=concepts.grid if options.grid else None,
            colour_grids=concepts.colour_grid if options.grid else None,
            surface_masks=_in_one_size(concepts.surfaces) if options.masks else None,
            class_masks=_in_one_size(concepts.classes) if options.masks else None,
            ground_masks=_in_one_size(concepts.ground) if options.masks else None,
        )

    def _warn(self, text: str) -> None:
        self.outcome.warnings.append(text)
        if self._on_warning:
            self._on_warning(text)


def _ground_share(probabilities: np.ndarray) -> float:
    """Return the share of cells that are more likely ground than not; NaN until it is learned."""
    if math.isnan(probabilities.item(0)):
        return math.nan
    return np.count_nonzero(probabilities > 0.5) / probabilities.size


def _class_shares(concepts: Concepts) -> np.ndarray:
    if not concepts.class_names:
        return np.empty(0, np.float32)
    classes = concepts.classes
    return Labels(classes.ravel(), (classes.shape,), len(concepts.class_names)).vector


def _in_one_size(image: np.ndarray) -> np.ndarray:
    """Stretch an image of cells, since one table holds recordings of any shape."""
    return image[(2 * np.arange(MASK_ROWS) + 1) * len(image) // (2 * MASK_ROWS)]
