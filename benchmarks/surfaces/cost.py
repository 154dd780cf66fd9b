"""How steady the surfaces are on a still camera, and what they cost."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from benchmarks.common import heading, milliseconds, read_frames, read_video, row
from xtree_ros import ConceptEncoder
from xtree_ros.vision.places.poses import Pose

SIZES = ((640, 480), (1920, 1080))
METRES_A_FRAME = 0.02
REPEATS = 5  # of which the median counts
WARMING_UP = 30  # times through the video, which is five minutes at 30 frames a second
READ = {
    "nothing read": (),
    "`surfaces` and `surface_vector`": ("surfaces", "surface_vector"),
    "`classes` and `ground` too": ("surfaces", "surface_vector", "classes", "ground"),
}


def flicker(encoder: ConceptEncoder, frames: Sequence[np.ndarray]) -> str:
    """Return the share of cells whose surface differs from one frame to the next."""
    surfaces = np.array([encoder.process(frame).surfaces for frame in frames])[1:]
    return f"{np.mean(surfaces[1:] != surfaces[:-1]):.1%}"


def timed(
    encoder: ConceptEncoder, frames: Sequence[np.ndarray], read: Sequence[str], learn: bool = True
) -> float:
    """Return the mean CPU time of a frame, for a robot that drives."""

    def step(frame: np.ndarray) -> None:
        number = encoder.frames_learned
        pose = Pose(number * METRES_A_FRAME, 0, 0)
        concepts = encoder.step(frame, number * 10**8, pose, learn).concepts
        for name in ("vector", *read):
            getattr(concepts, name)

    return float(milliseconds(step, frames).mean())


def added_times(frames: Sequence[np.ndarray]) -> dict[str, float]:
    """Time the first learning phase, and later each way of reading, against no surfaces at all."""

    def new(max_surfaces: int = 128) -> ConceptEncoder:
        return ConceptEncoder(max_keyframes=0, max_surfaces=max_surfaces)

    def added(pairs: list[tuple[float, float]]) -> float:
        return float(np.median([with_them - without for with_them, without in pairs]))

    phase = frames[: new().settings.settle_frames]
    pairs = [(timed(new(), phase, ()), timed(new(0), phase, ())) for _ in range(REPEATS)]
    times = {"In the first learning phase, nothing read": added(pairs)}
    encoders = new(), new(0)
    for encoder in encoders:
        timed(encoder, list(frames) * WARMING_UP, ())
    for name, frame in zip("abc", frames[::50], strict=False):
        encoders[0].classes.teach(frame, cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY) > 128, name)
    for learn, how in ((False, "Frozen"), (True, "Learning on")):
        for what, read in READ.items():
            pairs = [
                (timed(encoders[0], frames, read, learn), timed(encoders[1], frames, (), learn))
                for _ in range(REPEATS)
            ]
            times[f"{how}, {what}"] = added(pairs)
    return times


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

    columns = [added_times([cv2.resize(frame, size) for frame in kitchen]) for size in SIZES]
    heading("CPU added to a frame, ms", *("{}x{}".format(*size) for size in SIZES))
    for name in columns[0]:
        row(name, *(column[name] for column in columns))
