"""Record the Gazebo robot's frames and true poses, for the benchmarks that take LAPS.

It drives ten plain laps, and then one with a barrier in the library.
"""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike
from tqdm import tqdm

from xtree_ros.share import share_folder
from xtree_ros.simulation import gazebo
from xtree_ros.simulation.ground_truth import GroundTruth
from xtree_ros.simulation.session import private_session, seconds
from xtree_ros.sources.decode import decode_image

COLUMNS = "frame,lap,seconds,x,y,yaw"
PLAIN_LAPS = 10
BARRIER = (0.12, 5.7)  # where in the plan it stands


def frame_path(folder: Path, number: int) -> str:
    return str(folder / "frames" / f"{number:05d}.jpg")


def write_frame(folder: Path, number: int, image: Any) -> None:
    cv2.imwrite(frame_path(folder, number), decode_image(image, colour=True))


def write_poses(folder: Path, table: ArrayLike) -> None:
    """Write poses.csv, from a table with a row of COLUMNS for each frame."""
    np.savetxt(folder / "poses.csv", table, "%.7g", ",", header=COLUMNS, comments="")


def record(folder: Path, plain_laps: int, model: Path, at: tuple[float, float]) -> None:
    """Write frames/*.jpg, and poses.csv with one row for each. The last lap has a model added."""
    install = gazebo.find_gazebo()
    (folder / "frames").mkdir(parents=True)
    truth = GroundTruth()
    rows: list[tuple[int, int, float]] = []

    def keep(image: Any) -> None:
        write_frame(folder, len(rows), image)
        rows.append((len(rows), truth.laps, seconds(image)))

    def with_poses() -> np.ndarray:
        table = np.array(rows)
        times, x, y, yaw = np.transpose(truth.poses)
        poses = [np.interp(table[:, 2], times, values) for values in (x, y, np.unwrap(yaw))]
        return np.column_stack([table, *poses])

    with private_session(folder / "logs", gazebo.NAMESPACE) as session, tqdm(unit=" m") as bar:
        truth.follow(session.listener)
        session.listener.subscribe("sensor_msgs/msg/Image", "image", keep)
        gazebo.start_world(session, install)
        session.wait_for(lambda: rows, "the first frame")
        gazebo.start_driving(session)
        for lap in range(plain_laps + 1):
            if lap == plain_laps:
                gazebo.spawn(session, install, model, *at)
            while truth.laps <= lap and not session.interrupted:
                session.spin_once()
                bar.update(int(truth.distance) - bar.n)
            write_poses(folder, with_poses())
    print(f"{len(rows)} frames, {truth.summary()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=lambda text: Path(text).expanduser())
    parser.add_argument("--plain-laps", type=int, default=PLAIN_LAPS)
    args = parser.parse_args()
    record(args.folder, args.plain_laps, share_folder() / "sim" / "barrier.sdf", BARRIER)


if __name__ == "__main__":
    main()
