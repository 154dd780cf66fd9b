"""Recordings whose frames have a known place, and a robot that is driven through them."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from benchmarks.common import read_frames
from benchmarks.gazebo_laps import frame_path
from benchmarks.places import warehouse
from xtree_ros import ConceptEncoder
from xtree_ros.vision.places.place import Place
from xtree_ros.vision.places.poses import Pose

# The two passes, and the frames by which a right revisit may be off.
ROUTES = {
    "Corridor": ("corridor/ref", "corridor/query", 4),
    "Gardens, other side": ("gardens/day_right", "gardens/day_left", 4),
    "Gardens, night": ("gardens/day_right", "gardens/night_right", 4),
    "Gardens, both": ("gardens/day_left", "gardens/night_right", 4),
    "Nordland": ("nordland_moving/ref", "nordland_moving/query", 2),
}
FRAME_METRES = 0.5  # the poses that those routes are given lie on a line, this far apart
LOCALISER: dict[str, Any] = {"position_variance": 0.05**2, "yaw_variance": 0.02**2}
LAP_SHARE = 0.05  # by which a right revisit may be off on a model car's laps
WRONG_RADIANS = 0.7  # by which a right keyframe may face another way
Apart = Callable[[int, np.ndarray], np.ndarray]
Edit = Callable[[np.ndarray], np.ndarray]


@dataclass
class Course:
    """Several passes through one set of places. Frames are numbered through all of them.

    Attributes:
        seconds: When each frame was taken.
        passes: The frames of each pass.
        apart: From a frame and some others to how far apart they are. Up to 1 is the same place.
        poses: x, y and yaw for each frame, if they are known.
        metres: By which a right pose may be off.
    """

    name: str
    frames: Sequence[np.ndarray]
    seconds: np.ndarray
    passes: list[np.ndarray]
    apart: Apart
    poses: np.ndarray | None = None
    metres: float = 1.0

    def known(self, frames: Iterable[int], taught: np.ndarray) -> np.ndarray:
        """Say which frames show a place that is among the taught ones."""
        return np.array([self.apart(frame, taught).min() <= 1 for frame in frames])


class Robot:
    """An encoder with the node's defaults, and the frames of a course that it has been shown."""

    def __init__(self, course: Course, learn: bool = True, **settings: Any) -> None:
        self.course, self.encoder = course, ConceptEncoder(**settings)
        self.shown: list[int] = []
        self._learn, self._seconds = learn, 0.0

    def restarted(self) -> Robot:
        robot = Robot(self.course, self._learn)
        robot.encoder, robot.shown = ConceptEncoder.from_state(self.encoder.state()), self.shown[:]
        return robot

    def see(
        self, frame: int, remember: bool = True, pose: Pose | None = None, edit: Edit | None = None
    ) -> Place:
        """Show a frame, as long after the last as it was taken, or else a second after it."""
        seconds = self.course.seconds
        wait = seconds[frame] - seconds[self.shown[-1]] if self.shown else 0.0
        self._seconds += wait if 0 < wait < 30 else 1.0
        self.shown.append(frame)
        picture = edit(self.course.frames[frame]) if edit else self.course.frames[frame]
        stamp_ns = round(self._seconds * 1e9)
        return self.encoder.step(picture, stamp_ns, pose, self._learn and remember, remember).place

    def drive(
        self, frames: Iterable[int], remember: bool = True, edit: Edit | None = None
    ) -> list[Place]:
        return [self.see(frame, remember, edit=edit) for frame in frames]

    def teach(self, frames: Iterable[int], name: str = "", edit: Edit | None = None) -> list[Place]:
        """Drive with a localiser, if the course has poses."""
        self.encoder.places.name = name
        places = [self.see(frame, pose=self.true_pose(frame), edit=edit) for frame in frames]
        self.encoder.places.name = ""
        return places

    def true_pose(self, frame: int) -> Pose | None:
        poses = self.course.poses
        return None if poses is None else Pose(*poses[frame])._replace(**LOCALISER)

    def right(self, places: Iterable[Place]) -> np.ndarray:
        """Say which answers name a keyframe of the right place, whether or not they were sent."""
        shown = np.array(self.shown)
        return np.array(
            [
                bool(p.match and self.course.apart(shown[p.frame], shown[[p.match.frame]])[0] <= 1)
                for p in places
            ]
        )

    def recall_and_precision(
        self, places: Sequence[Place], known: np.ndarray | slice = slice(None)
    ) -> tuple[float, float]:
        sent = np.array([place.revisit for place in places])
        found = sent & self.right(places)
        return found[known].mean(), found.sum() / sent.sum() if sent.any() else math.nan

    def errors(self, places: Iterable[Place]) -> np.ndarray:
        """Return metres and radians of error, and the deviations claimed; NaN with no pose."""
        assert self.course.poses is not None
        rows = []
        for place in places:
            x, y, yaw = self.course.poses[self.shown[place.frame]]
            pose = place.pose or Pose(math.nan, math.nan, math.nan)
            turn = abs(math.remainder(pose.yaw - yaw, math.tau))
            deviations = pose.position_variance**0.5, pose.yaw_variance**0.5
            rows.append((math.dist(pose[:2], (x, y)), turn, *deviations))
        return np.array(rows).reshape(-1, 4)


@cache
def route(data: Path, name: str) -> Course:
    """Two passes whose frames correspond, played at one frame a second."""
    *folders, tolerance = ROUTES[name]
    first, second = (read_frames(data / "places" / folder) for folder in folders)
    along = np.r_[: len(first), : len(second)]
    poses = np.outer(along, [FRAME_METRES, 0, 0])
    return _two_passes(
        name,
        first,
        second,
        lambda i, js: abs(along[js] - along[i]) / tolerance,
        poses,
        tolerance * FRAME_METRES,
    )


@cache
def kitchen(data: Path) -> Course:
    """Two handheld stretches on no common path. A right match is within 0.5 m and 20 degrees."""
    folder = data / "places" / "kitchen"
    first, second = read_frames(folder / "ref"), read_frames(folder / "query")
    both = np.vstack([np.loadtxt(folder / f"{n}_poses.txt") for n in ("ref", "query")])
    at, facing = both.reshape(-1, 4, 4)[:, :3, 3], both.reshape(-1, 4, 4)[:, :3, 2]
    degrees = np.degrees(np.arccos((facing @ facing.T).clip(-1, 1)))
    apart = np.maximum(np.linalg.norm(at[:, None] - at, axis=2) / 0.5, degrees / 20)
    for query, right in json.loads((folder / "ground_truth.json").read_text()).items():
        row = apart[len(first) + int(query), : len(first)]
        row[:] = np.where(np.isin(range(len(first)), right), row.clip(0, 1), row.clip(1.01))
    poses = np.column_stack([at[:, 2], -at[:, 0], np.arctan2(-facing[:, 0], facing[:, 2])])
    return _two_passes("Kitchen", first, second, lambda i, js: apart[i, js], poses, 0.5)


@cache
def michigan(data: Path) -> Course:
    """Five places, with one pass for each of twelve months."""
    frames = read_frames(data / "places" / "michigan")
    numbers = np.arange(len(frames))
    passes = list(numbers.reshape(-1, 5))
    return Course("Michigan", frames, 1.0 * numbers, passes, lambda i, js: 2.0 * ((js - i) % 5 > 0))


@cache
def laps(data: Path, name: str) -> Course:
    """A model car's laps, one way round and then the other. Each lap is a pass."""
    log = np.genfromtxt(data / "laps" / name / "log.csv", delimiter=",", names=True)
    video = cv2.VideoCapture(str(data / "laps" / name / "frames.mp4"))
    frames = [video.read()[1] for _ in log]
    lap, way = np.nan_to_num(log["laps"]), log["direction"]

    def apart(frame: int, others: np.ndarray) -> np.ndarray:
        share = abs((lap[others] - lap[frame] + 0.5) % 1 - 0.5)
        return np.where(way[others] == way[frame], share, 1) / LAP_SHARE

    # The frames in which the car is turned round count with the first lap that follows.
    (ends,) = (np.diff(np.maximum.accumulate(1e3 * (way < 1) + lap) // 1) > 0).nonzero()
    passes = np.split(np.arange(len(log)), ends + 1)
    return Course(f"laps/{name}", frames, log["stamp_ms"] / 1e3, passes, apart)


@cache
def house(folder: Path, every: int = 1) -> Course:
    """The Gazebo laps. The last pass is no drive, but the robot put down here and there."""
    parts = folder, folder / "starts"
    tables = [np.genfromtxt(part / "poses.csv", delimiter=",", names=True) for part in parts]
    tables[0] = tables[0][::every]
    paths = [frame_path(p, int(n)) for p, t in zip(parts, tables, strict=True) for n in t["frame"]]
    table = np.concatenate(tables)
    (ends,) = np.diff(table["lap"]).nonzero()
    poses = np.column_stack([table["x"], table["y"], table["yaw"]])
    passes = np.split(np.arange(len(table)), ends + 1)
    return Course("Gazebo", _OnDisk(paths), table["seconds"], passes, _by_pose(poses, 1.0), poses)


@cache
def aisles(seed: int = 0) -> Course:
    """The drawn warehouse at 5 Hz: its aisles in order, and in another order a little aside."""
    world = warehouse.Warehouse(seed)
    tours = warehouse.tour([0, 1, 2]), warehouse.tour([2, 0, 1], sway=2)
    poses = np.vstack(tours)
    first, second = ([world.view(*pose) for pose in tour] for tour in tours)
    course = _two_passes("Warehouse", first, second, _by_pose(poses, 1.5), poses, 1.5)
    course.seconds = course.seconds / 5
    return course


class _OnDisk(Sequence[np.ndarray]):
    def __init__(self, paths: list[str]) -> None:
        self._paths = paths

    def __len__(self) -> int:
        return len(self._paths)

    def __getitem__(self, index: Any) -> Any:
        return cv2.imread(self._paths[index])


def _two_passes(
    name: str,
    first: list[np.ndarray],
    second: list[np.ndarray],
    apart: Apart,
    poses: np.ndarray,
    metres: float,
) -> Course:
    numbers = np.arange(len(first) + len(second))
    return Course(
        name, first + second, 1.0 * numbers, np.split(numbers, [len(first)]), apart, poses, metres
    )


def _by_pose(poses: np.ndarray, metres: float) -> Apart:
    def apart(frame: int, others: np.ndarray) -> np.ndarray:
        x, y, yaw = (poses[others] - poses[frame]).T
        turn = abs((yaw + math.pi) % math.tau - math.pi)
        return np.maximum(np.hypot(x, y) / metres, turn / WRONG_RADIANS)

    return apart
