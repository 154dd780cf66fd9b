"""How steady the surfaces are on a still camera, and what they cost."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from benchmarks.common import heading, read_frames, read_video, row
from benchmarks.surfaces.house_truth import LENS, MOUNT
from xtree_ros import ConceptEncoder
from xtree_ros.vision.geometry import Geometry
from xtree_ros.vision.places.poses import Pose

SIZES = ((640, 480), (1920, 1080))
METRES_A_FRAME = 0.02
REPEATS = 3  # of which the median counts
WARMING_UP = 10  # times through the video, which is five minutes by the frames' stamps
LEAST_SHOWN = 0.8  # of a frame's width and height, in a window onto the video
READ = {
    "nothing read": (),
    "`surfaces` and `surface_vector`": ("surfaces", "surface_vector"),
    "`classes` and `ground` too": ("surfaces", "surface_vector", "classes", "ground"),
    "`scan` too": ("surfaces", "surface_vector", "classes", "ground", "scan"),
}


def flicker(encoder: ConceptEncoder, frames: Sequence[np.ndarray]) -> str:
    """Return the share of cells whose surface differs from one frame to the next."""
    surfaces = np.array([encoder.process(frame).surfaces for frame in frames])[1:]
    return f"{np.mean(surfaces[1:] != surfaces[:-1]):.1%}"


class Camera:
    """Plays a video through another window each time, so that no frame is seen twice."""

    def __init__(self, video: Sequence[np.ndarray], size: tuple[int, int]) -> None:
        self._video, self._size = video, size
        self._rng = np.random.default_rng(0)

    def play(self, count: int | None = None) -> Iterator[np.ndarray]:
        whole = np.array(self._video[0].shape[:2])
        height, width = shown = (whole * self._rng.uniform(LEAST_SHOWN, 1)).astype(int)
        top, left = self._rng.integers(whole - shown + 1)
        for frame in self._video[:count]:
            yield cv2.resize(frame[top : top + height, left : left + width], self._size)


class Pair:
    """Two encoders on a robot that drives: one with the default surfaces, and one with none."""

    def __init__(self) -> None:
        self.full = ConceptEncoder(max_keyframes=0)
        self.full.geometry = Geometry(LENS, MOUNT)
        self._bare = ConceptEncoder(max_keyframes=0, max_surfaces=0)
        self._frames = 0

    def added_time(
        self, frames: Iterator[np.ndarray], read: Sequence[str] = (), learn: bool = True
    ) -> float:
        """Return the mean CPU time, in ms, by which the full encoder's frames take longer."""
        added = []
        for frame in frames:
            self._frames += 1
            if self._frames % 2:  # the second finds the frame in the cache, so they take turns
                full = self._time(self.full, frame, read, learn)
                bare = self._time(self._bare, frame, (), learn)
            else:
                bare = self._time(self._bare, frame, (), learn)
                full = self._time(self.full, frame, read, learn)
            added.append(full - bare)
        return 1e3 * float(np.mean(added))

    def _time(
        self, encoder: ConceptEncoder, frame: np.ndarray, read: Sequence[str], learn: bool
    ) -> float:
        pose = Pose(self._frames * METRES_A_FRAME, 0, 0)
        start = time.process_time()
        concepts = encoder.step(frame, self._frames * 10**8, pose, learn).concepts
        for name in ("vector", *read):
            getattr(concepts, name)
        return time.process_time() - start


def added_times(camera: Camera) -> dict[str, float]:
    """Time the first learning phase, and later each way of reading, against no surfaces at all."""
    times, pair = {}, Pair()
    phase = pair.full.settings.settle_frames
    for what, read in READ.items():
        runs = [Pair().added_time(camera.play(phase), read) for _ in range(REPEATS)]
        times[f"In the first learning phase, {what}"] = float(np.median(runs))
    for _ in range(WARMING_UP):
        pair.added_time(camera.play(), ["surfaces"])
    frame = next(camera.play())
    thirds = cv2.equalizeHist(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)) // 86
    for third, name in enumerate(("dark", "middling", "bright")):
        pair.full.classes.teach(frame, thirds == third, name)
    for learn, how in ((False, "Frozen"), (True, "Learning on")):
        for what, read in READ.items():
            runs = [pair.added_time(camera.play(), read, learn) for _ in range(REPEATS)]
            times[f"{how}, {what}"] = float(np.median(runs))
    return times


def report_flicker(data: Path) -> None:
    kitchen, parked = read_video(data), read_frames(data / "sequences" / "parked")
    heading("Cells that change surface while parked", "")
    row("From a cold start", flicker(ConceptEncoder(), parked))
    streets = read_frames(data / "surfaces" / "camvid" / "learn" / "frames")
    for name, frames in (("the kitchen", kitchen), ("CamVid", streets)):
        encoder = ConceptEncoder()
        for frame in frames:
            encoder.process(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY))
        row(f"After {name}, in grey", flicker(encoder, parked))


def report_times(data: Path) -> None:
    kitchen = read_video(data)
    columns = [added_times(Camera(kitchen, size)) for size in SIZES]
    heading("CPU added to a frame, ms", *("{}x{}".format(*size) for size in SIZES))
    for name in columns[0]:
        row(name, *(column[name] for column in columns))
