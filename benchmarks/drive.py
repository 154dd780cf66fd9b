"""Let examples/drive_by_camera.py watch one lap in Gazebo, and then drive by camera alone."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

import cv2
from tqdm import tqdm

from xtree_ros.simulation import gazebo
from xtree_ros.simulation.ground_truth import GroundTruth
from xtree_ros.simulation.session import private_session

EXAMPLE = Path(__file__).parents[1] / "examples" / "drive_by_camera.py"
HANDOVER = 12.0  # the x in the second lap that lies past where the concepts settled in the first
LAP_SECONDS = 150.0  # of simulated time, after which the robot is stuck


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--laps", type=int, default=3)
    parser.add_argument("--out", type=Path, default=Path("out/drive"))
    args = parser.parse_args()
    install, taught, driven = gazebo.find_gazebo(), GroundTruth(), GroundTruth()
    with private_session(args.out / "logs", gazebo.NAMESPACE) as session, tqdm(unit=" m") as bar:

        def follow(truth: GroundTruth, done: Callable[[], bool]) -> None:
            truth.follow(session.listener)
            while not (done() or session.interrupted):
                session.spin_once()
                bar.update(int(taught.distance) - bar.n)

        def finished() -> bool:
            elapsed = driven.poses[-1][0] - driven.poses[0][0] if driven.poses else 0
            failed = driven.collisions or elapsed > LAP_SECONDS * args.laps
            return bool(failed) or driven.laps == args.laps

        model = session.processes.scratch / "model.npz"
        session.start_node("ros.xtree_node", {"model_path": str(model)})
        command = [sys.executable, str(EXAMPLE), "--ros-args", "-r", f"__ns:={gazebo.NAMESPACE}"]
        session.processes.start("example", command)
        gazebo.start_world(session, install)
        gazebo.start_driving(session)
        follow(taught, lambda: taught.laps > 0 and taught.poses[-1][1] > HANDOVER)
        session.processes.stop("wander_node")
        follow(driven, finished)
    cv2.imwrite(str(args.out / "route.png"), driven.picture())
    print(f"By camera alone: {driven.summary()}")
    sys.exit(driven.laps < args.laps or driven.collisions > 0)


if __name__ == "__main__":
    main()
