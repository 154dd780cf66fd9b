"""Record what the Gazebo robot sees when it is put down anywhere in the house, at any heading.

python -m benchmarks gazebo_starts LAPS

The frames and their true poses go into LAPS/starts, laid out like the laps.
"""

from __future__ import annotations

import argparse
import math
import subprocess
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from benchmarks.gazebo_laps import write_frame, write_poses
from xtree_ros.simulation import gazebo
from xtree_ros.simulation.ground_truth import GroundTruth, read_plan
from xtree_ros.simulation.session import private_session, seconds

STARTS = 400
CLEARANCE = 0.35  # metres from the robot's centre to any wall or thing
SETTLING = 0.1  # seconds of simulated time, after which the frames show the robot where it is


def free_poses() -> Iterator[tuple[float, float, float]]:
    """Yield random poses at which the robot touches nothing."""
    plan = read_plan()
    rooms = np.array([room["area"] for room in plan["rooms"].values()]).reshape(-1, 2, 2)
    things = np.array([corners for corners, *_ in plan["things"]]).reshape(-1, 2, 3)
    things = things[things[:, 1, 2] > 0.01, :, :2]  # without the rugs
    rng = np.random.default_rng(0)
    while True:
        low, high = rng.choice(rooms)
        at = rng.uniform(low + CLEARANCE, high - CLEARANCE)
        overlaps = (at > things[:, 0] - CLEARANCE) & (at < things[:, 1] + CLEARANCE)
        if not overlaps.all(axis=1).any():
            yield float(at[0]), float(at[1]), rng.uniform(-math.pi, math.pi)


def move_robot(install: Path, x: float, y: float, yaw: float) -> None:
    turn = f"z: {math.sin(yaw / 2)} w: {math.cos(yaw / 2)}"
    request = f'name: "robot" position {{x: {x} y: {y}}} orientation {{{turn}}}'
    command = gazebo.service_command(install, "set_pose", "Pose", request)
    subprocess.run(command, env=gazebo.environment(install), check=True, capture_output=True)


def record(folder: Path) -> None:
    """Write frames/*.jpg, and poses.csv with one row for each."""
    install = gazebo.find_gazebo()
    (folder / "frames").mkdir(parents=True)
    poses = list(islice(free_poses(), STARTS))
    images: list[Any] = []
    truth = GroundTruth()

    def shows(pose: tuple[float, float, float]) -> bool:
        there = (time for time, *at, _ in truth.poses if math.dist(at, pose[:2]) < 0.05)
        return bool(images) and seconds(images[-1]) > next(there, math.inf) + SETTLING

    with private_session(folder / "logs", gazebo.NAMESPACE) as session:
        truth.follow(session.listener)
        session.listener.subscribe("sensor_msgs/msg/Image", "image", images.append)
        gazebo.start_world(session, install)
        session.wait_for(lambda: images, "the first frame")
        for number, pose in enumerate(tqdm(poses)):
            images.clear()
            truth.poses.clear()
            move_robot(install, *pose)
            session.wait_for(partial(shows, pose), "a frame from the new pose")
            write_frame(folder, number, images[-1])
    write_poses(folder, [(number, 0, 0, *pose) for number, pose in enumerate(poses)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("laps", type=lambda text: Path(text).expanduser())
    record(parser.parse_args().laps / "starts")


if __name__ == "__main__":
    main()
