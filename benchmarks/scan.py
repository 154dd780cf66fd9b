"""The scan against the Gazebo house's true ranges, after one lap of learning.

python -m benchmarks scan LAPS

LAPS is a folder from gazebo_laps. The first run adds a lap to it, with objects on the floor that
lie below the lidar's plane.
"""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from benchmarks.common import heading, row
from benchmarks.gazebo_boxes import Box, record_with
from benchmarks.gazebo_laps import frame_path
from benchmarks.surfaces.house_truth import LENS, MOUNT, House
from xtree_ros import ConceptEncoder
from xtree_ros.vision.geometry import Geometry, frame_positions
from xtree_ros.vision.layers.classes.scan import BEAM_ANGLE
from xtree_ros.vision.places.poses import Pose

REACH = 3.0  # metres
TOLERANCE = 0.2  # of the true range
FEWEST_BEAMS = 3  # that end on an object, in a frame that shows it
EVERY = 3  # of these frames, one is scored
# The lidar's plane is 0.26 m high.
OBJECTS = (
    Box("yellow-toy", 10.3, 1.35, 0.25, 0.25, 0.14, "0.85 0.75 0.1"),
    Box("grey-toolbox", 7.6, 1.3, 0.25, 0.4, 0.2, "0.3 0.32 0.35"),
    Box("brown-parcel", 14.55, 3.6, 0.3, 0.35, 0.18, "0.6 0.42 0.25"),
    Box("orange-case", 10.4, 5.0, 0.35, 0.3, 0.12, "0.9 0.45 0.1"),
    Box("black-shoebox", 5.4, 5.7, 0.33, 0.2, 0.12, "0.08 0.08 0.08"),
    Box("purple-bag", 2.2, 1.55, 0.4, 0.3, 0.22, "0.45 0.2 0.55"),
)


class Beams(NamedTuple):
    """The beams of one frame."""

    found: np.ndarray
    true: np.ndarray
    boxes: np.ndarray  # at which they truly end
    judged: np.ndarray  # those whose true end, or else their point at REACH, is in the frame


def drive(encoder: ConceptEncoder, folder: Path, lap: int, house: House) -> list[Beams]:
    """Play a lap with learning on, as the node would."""
    poses, scored = np.loadtxt(folder / "poses.csv", delimiter=",", skiprows=1), []
    for number, _, seconds, x, y, yaw in poses[poses[:, 1] == lap]:
        frame = np.asarray(cv2.imread(frame_path(folder, int(number))))
        concepts, _ = encoder.step(frame, round(seconds * 1e9), Pose(x, y, yaw))
        if number % EVERY == 0 and (scan := concepts.scan):
            angles = scan.angle_min + BEAM_ANGLE * np.arange(len(scan.ranges))
            true, boxes = house.ranges(x, y, yaw + angles)
            ends = np.minimum(true, REACH) * np.exp(1j * angles)
            scored.append(
                Beams(scan.ranges, true, boxes, np.isfinite(frame_positions(LENS, MOUNT, ends)))
            )
    return scored


def report_beams(title: str, frames: list[Beams]) -> None:
    found, true, _, judged = map(np.concatenate, zip(*frames, strict=True))
    errors = abs(np.minimum(found, REACH) - np.minimum(true, REACH))
    close = errors <= TOLERANCE * np.minimum(true, REACH)
    given, ends = ~np.isnan(found), judged & (true <= REACH)
    early = (found <= REACH) & (found < (1 - TOLERANCE) * true)
    shares = close[given].mean(), close[judged].mean(), close[ends].mean(), early[given].mean()
    row(title, *(f"{share:.3f}" for share in (*shares, np.mean(~given[judged]))))


def report_objects(frames: list[Beams], house: House) -> None:
    heading("Object", "Frames that show it", "Marked")
    for index, each in enumerate(OBJECTS, len(house.boxes) - len(OBJECTS)):
        marked = []
        for found, true, boxes, judged in frames:
            on_it = judged & (boxes == index) & (true <= REACH)
            if on_it.sum() >= FEWEST_BEAMS:
                marked.append((abs(found - true) <= TOLERANCE * true)[on_it].any())
        row(each.name, len(marked), float(np.mean(marked)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("laps", type=lambda text: Path(text).expanduser())
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    record_with(OBJECTS, args.laps / "objects")
    encoder, cluttered = ConceptEncoder(seed=args.seed), House(each.corners for each in OBJECTS)
    encoder.geometry = Geometry(LENS, MOUNT)
    drive(encoder, args.laps, 0, House())
    plain = drive(encoder, args.laps, 1, House())
    names = "of those with a range", "of those in view", "of those that end within 3 m"
    heading("Beams", *(f"Right, {name}" for name in names), "Mark clear floor", "No range")
    report_beams("Second lap", plain)
    with_objects = drive(encoder, args.laps / "objects", 0, cluttered)
    report_beams("With the objects", with_objects)
    report_objects(with_objects, cluttered)


if __name__ == "__main__":
    main()
