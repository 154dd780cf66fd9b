"""How steady the surfaces are on a still camera, and what they cost."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from benchmarks.common import heading, milliseconds, read_frames, read_video, row
from xtree_ros import ConceptEncoder
from xtree_ros.vision.places.poses import Pose

SIZES = ((640, 480), (1920, 1080))
METRES_A_FRAME = 0.02
REPEATS = 5  # of which the quickest counts
WARMING_UP = 60  # times through the video, which is ten minutes at 30 frames a second
READ = {
    "nothing read": (),
    "`surfaces` and `surface_vector`": ("surfaces", "surface_vector"),
    "`classes` and `ground` too": ("surfaces", "surface_vector", "classes", "ground"),
}


def flicker(encoder: ConceptEncoder, frames: Sequence[np.ndarray]) -> str:
    """Return the share of cells whose surface differs from one frame to the next."""
    surfaces = np.array([encoder.process(frame).surfaces for frame in frames])[1:]
    return f"{np.mean(surfaces[1:] != surfaces[:-1]):.1%}"


def timed(encoder: ConceptEncoder, frames: Sequence[np.ndarray], read: Sequence[str]) -> float:
    """Return the mean CPU time of a frame, with learning on and a robot that drives."""

    def step(frame: np.ndarray) -> None:
        number = encoder.frames_learned
        concepts = encoder.step(frame, number * 10**8, Pose(number * METRES_A_FRAME, 0, 0)).concepts
        for name in ("vector", *read):
            getattr(concepts, name)

    return float(milliseconds(step, frames).mean())


def added_times(frames: Sequence[np.ndarray]) -> list[float]:
    """Time the first learning phase, and later each way of reading, against no surfaces at all."""

    def new(**settings: Any) -> ConceptEncoder:
        return ConceptEncoder(max_keyframes=0, **settings)

    phase = frames[: new().settings.settle_frames]
    learning = min(timed(new(), phase, ()) for _ in range(REPEATS))
    learning -= min(timed(new(max_surfaces=0), phase, ()) for _ in range(REPEATS))
    encoder, without = new(), new(max_surfaces=0)
    timed(without, frames, ())
    timed(encoder, list(frames) * WARMING_UP, ())
    for name, frame in zip("abc", frames[::50], strict=False):
        encoder.classes.teach(frame, cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY) > 128, name)
    runs = [
        [timed(without, frames, ()), *(timed(encoder, frames, read) for read in READ.values())]
        for _ in range(REPEATS)
    ]
    base, *times = np.min(runs, axis=0).tolist()
    return [base, learning, *(time - base for time in times)]


def main(data: Path) -> None:
    kitchen, parked = read_video(data), read_frames(data / "sequences" / "parked")
    heading("Cells that change surface while parked", "")
    row("From a cold start", flicker(ConceptEncoder(), parked))
    streets = read_frames(data / "surfaces" / "camvid" / "learn" / "frames")
    for name, frames in (("the kitchen", kitchen), ("CamVid", streets)):
        encoder = ConceptEncoder()
        for frame in frames:
            encoder.process(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY))
        row(f"After {name}, in grey", flicker(encoder, parked))

    added = [f"Added, {name}" for name in ("in a learning phase", *READ)]
    heading("CPU, ms", "Without surfaces", *added)
    for size in SIZES:
        row("{}x{}".format(*size), *added_times([cv2.resize(frame, size) for frame in kitchen]))
