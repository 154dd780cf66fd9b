"""The concepts as a robot's state, beside four peers: steering, rooms, dim light and drift.

LAPS is a folder from `python -m benchmarks gazebo_laps`, with at least ten plain laps.
"""

from __future__ import annotations

import argparse
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import yaml
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import r2_score

from benchmarks import state_peers
from benchmarks.common import data_parser, heading, milliseconds, read_frames, row
from benchmarks.surfaces.scores import dimmed
from xtree_ros import ConceptEncoder
from xtree_ros.cli.options import add_settings, given_settings
from xtree_ros.share import share_folder

Frames = Sequence[np.ndarray]
TRAINING = 0.7  # of the driving log
STATES = 32  # of each table, which is the budget of scenes
LAPS = 10  # that are read
TEN_MINUTES = 600  # seconds


def ridge(train: np.ndarray, steering: np.ndarray) -> Any:
    """Fit a ridge regression whose penalty does best on the last fifth of its training rows."""
    scale, cut = train.var(axis=0).sum(), 4 * len(train) // 5
    split = [(np.arange(cut), np.arange(cut, len(train)))]
    return RidgeCV(scale * np.array([0.3, 1, 3, 10, 30]), cv=split).fit(train, steering)


def table_r2(states: np.ndarray, steering: np.ndarray, cut: int) -> float:
    """Score a table of each state's mean steering, made from the frames before `cut`."""
    known, seen = steering[:cut], states[:cut]
    means = {state: known[seen == state].mean() for state in np.unique(seen)}
    return r2_score(steering[cut:], [means.get(state, known.mean()) for state in states[cut:]])


def table_accuracy(states: np.ndarray, rooms: np.ndarray, cut: int) -> float:
    """Score a table of each state's commonest room, made from the frames before `cut`."""
    known, seen = rooms[:cut], states[:cut]
    table = {state: np.bincount(known[seen == state]).argmax() for state in np.unique(seen)}
    return float(np.mean(rooms[cut:] == [table.get(state, -1) for state in states[cut:]]))


def trained(frames: Frames, settings: dict[str, Any]) -> ConceptEncoder:
    encoder = ConceptEncoder(**settings)
    for frame in frames:
        encoder.process(frame)
    return encoder


def scenes(encoder: ConceptEncoder, frames: Frames) -> np.ndarray:
    return np.array([encoder.process(frame, learn=False).scene for frame in frames])


class Laps:
    """The plain laps at a quarter of their size, with each frame's true pose and room."""

    def __init__(self, folder: Path) -> None:
        poses = np.genfromtxt(folder / "poses.csv", delimiter=",", names=True)
        self.poses = poses = poses[poses["lap"] < LAPS]
        paths = (folder / "frames" / f"{int(frame):05d}.jpg" for frame in poses["frame"])
        self.frames: Any = [cv2.imread(str(path), cv2.IMREAD_REDUCED_COLOR_4) for path in paths]
        plan = yaml.safe_load((share_folder() / "sim" / "plan.yaml").read_text())
        areas = np.array([room["area"] for room in plan["rooms"].values()])
        at = np.c_[poses["x"], poses["y"]][:, None]
        self.rooms = ((areas[:, :2] <= at) & (at <= areas[:, 2:])).all(axis=2).argmax(axis=1)

    def start(self, lap: int) -> int:
        return int(np.searchsorted(self.poses["lap"], lap))

    def same_poses(self, lap: int, other: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the frames of a lap, and for each the frame of another with the nearest pose."""
        these, those = (np.flatnonzero(self.poses["lap"] == n) for n in (lap, other))
        at, facing = self.poses["x"] + 1j * self.poses["y"], np.exp(1j * self.poses["yaw"])
        apart = abs(at[these, None] - at[those]) + abs(facing[these, None] - facing[those])
        return these, those[apart.argmin(axis=1)]


def compare(data: Path, laps: Laps, args: argparse.Namespace) -> None:
    """Print one row for the concepts and one for each peer."""
    folder, settings = data / "driving" / "garage", given_settings(args)
    steering = np.genfromtxt(folder / "labels.csv", delimiter=",", names=True)["steering"]
    frames = read_frames(folder / "frames")
    cut, lap, end = int(TRAINING * len(frames)), laps.start(1), laps.start(3)
    driver, walker = trained(frames[:cut], settings), trained(laps.frames[:lap], settings)

    def grids(frame: np.ndarray) -> np.ndarray:
        concepts = driver.process(frame, learn=False)
        return np.sqrt(np.r_[concepts.grid.ravel(), concepts.colour_grid.ravel()])

    def vectors(frame: np.ndarray) -> np.ndarray:
        concepts = driver.process(frame, learn=False)
        return np.sqrt(np.r_[concepts.vector, concepts.colour])

    every: int = args.every
    thinned = steering[::every]
    thinned_cut, thinned_lap = math.ceil(cut / every), math.ceil(lap / every)
    methods: dict[str, Callable[[np.ndarray], np.ndarray]] = {"grids": grids, "vectors": vectors}
    methods |= {name: state_peers.PEERS[name]() for name in args.peers}
    columns = "Numbers", "CPU, ms", "Steering R²", "At 40%", "From 32 states", "Room, 32 states"
    heading("State", *columns)
    for name, describe in methods.items():
        rows = np.array([describe(frame) for frame in frames[::every]], np.float32)
        dim = np.array([describe(frame) for frame in dimmed(frames[::every][thinned_cut:])])
        model = ridge(rows[:thinned_cut], thinned[:thinned_cut])
        scores = [
            r2_score(thinned[thinned_cut:], model.predict(test))
            for test in (rows[thinned_cut:], dim)
        ]
        if name == "grids":  # its states are the scenes
            scores.append(table_r2(scenes(driver, frames), steering, cut))
            scores.append(table_accuracy(scenes(walker, laps.frames[:end]), laps.rooms[:end], lap))
        else:
            kmeans = KMeans(STATES, n_init=1, random_state=0)
            states = kmeans.fit(rows[:thinned_cut]).predict(rows)
            scores.append(table_r2(states, thinned, thinned_cut))
            views = np.array([describe(frame) for frame in laps.frames[:end:every]], np.float32)
            states = kmeans.fit(views[:thinned_lap]).predict(views)
            scores.append(table_accuracy(states, laps.rooms[:end:every], thinned_lap))
        time = np.median(milliseconds(describe, frames[:100]))
        row(name, f"{rows.shape[1]:,}", f"{time:.2f}", *(f"{score:.3f}" for score in scores))

    bright, dark = (
        np.array([driver.process(frame, learn=False).vector for frame in test])
        for test in (frames[cut:], dimmed(frames[cut:]))
    )
    print(f"\nDimming moves {abs(bright - dark).sum(axis=1).mean() / 2:.1%} of the vector.")


def drift(laps: Laps, settings: dict[str, Any]) -> None:
    """Drive all the laps with learning on, and see what holds."""
    if laps.poses["lap"].max() < LAPS - 1:
        raise SystemExit(f"the rest needs {LAPS} laps, which `gazebo_laps` records by default")
    encoder, seconds, rooms = ConceptEncoder(**settings), laps.poses["seconds"], laps.rooms
    answers = ((encoder.process(frame), encoder.settled) for frame in laps.frames)
    columns = zip(*((c.vector, c.scene, settled) for c, settled in answers), strict=True)
    vectors, scene, settled = (np.array(column) for column in columns)
    first, lap = int(settled.argmax()), laps.start(1)
    classifier = LogisticRegression(alpha=0.01, max_iter=1000)
    classifier.fit(np.sqrt(vectors[first : first + lap]), rooms[first : first + lap])
    heading("Ten laps with learning on", "Result")
    row("Seconds until settled", f"{seconds[first] - seconds[0]:.0f}" if settled.any() else "never")
    row("Frames unsettled after that", np.count_nonzero(~settled[first:]))
    later = int(np.searchsorted(seconds, seconds[first + lap] + TEN_MINUTES))
    for name, start in {"in the next lap": first + lap, "ten minutes on": later}.items():
        test = slice(start, start + lap)
        score = classifier.score(np.sqrt(vectors[test]), rooms[test])
        row(f"Room from the live vectors of one settled lap, {name}", f"{score:.3f}")
    for number, name in enumerate(("first", "second", "third")):
        start = laps.start(number)
        score = table_accuracy(scene[start:], rooms[start:], laps.start(number + 1) - start)
        row(f"Room from the live scenes of the {name} lap, in the later laps", f"{score:.3f}")
    third, tenth = laps.same_poses(2, LAPS - 1)
    same = np.mean(scene[third] == scene[tenth])
    row("Third lap's frames with the same scene in the tenth", f"{same:.1%}")
    changes = np.count_nonzero(np.diff(scene[laps.start(LAPS - 1) :]))
    row("Scenes, and changes of scene in the tenth lap", f"{len(encoder.scenes)}, {changes}")


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("laps", type=lambda text: Path(text).expanduser())
    parser.add_argument("--peers", nargs="*", choices=state_peers.PEERS, default=state_peers.PEERS)
    parser.add_argument("--every", type=int, default=2, help="regress on every Nth frame")
    add_settings(parser)
    args = parser.parse_args()
    laps = Laps(args.laps)
    compare(args.data, laps, args)
    drift(laps, given_settings(args))


if __name__ == "__main__":
    main()
