"""Poses and names in a drawn warehouse, whose aisles look alike and whose walls are blank.

python -m benchmarks places.look_alikes
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from benchmarks.common import heading, row
from benchmarks.places import courses
from benchmarks.places.courses import Course, Robot
from benchmarks.places.warehouse import aisle_name
from xtree_ros.vision.places.place import Place
from xtree_ros.vision.places.poses import Pose

SLIP = 1.02  # odometry counts distances and turns this many times too large,
VEER = 0.003  # and turns by this many radians a metre


def odometry(poses: np.ndarray) -> list[Pose]:
    """Return what drifting odometry makes of true poses."""
    steps = SLIP * np.diff(poses[:, 0] + 1j * poses[:, 1]) * np.exp(-1j * poses[:-1, 2])
    yaws = np.r_[0, np.cumsum(SLIP * np.diff(np.unwrap(poses[:, 2])) + VEER * abs(steps))]
    points = np.r_[0, np.cumsum(steps * np.exp(1j * yaws[:-1]))]
    pairs = zip(points, yaws, strict=True)
    return [Pose(at.real, at.imag, yaw, "odom", odometry=True) for at, yaw in pairs]


def report(course: Course, names: Sequence[str]) -> None:
    """Teach the first pass with a localiser and a name for each frame, and then play the second."""
    assert course.poses is not None

    def score(title: str, robot: Robot, places: list[Place]) -> None:
        errors = robot.errors(places)
        sent = errors[np.isfinite(errors[:, 0])]
        honest = np.mean(sent[:, :2] <= 2 * sent[:, 2:], axis=0).min()
        row(title, len(sent) / len(places), np.sum(sent[:, 0] > course.metres), len(sent), honest)

    heading(course.name, "Frames with a pose", "Wrong", "Of", "Within 2 deviations")
    (first, second), teacher = course.passes, Robot(course)
    score("Teaching", teacher, [teacher.teach([frame], names[frame])[0] for frame in first])
    robot = teacher.restarted()
    score("Next day", robot, robot.drive(second, remember=False))
    robot, driven = teacher.restarted(), zip(second, odometry(course.poses[second]), strict=True)
    score("With odometry", robot, [robot.see(frame, False, pose) for frame, pose in driven])
    keyframes = teacher.encoder.places.keyframes
    renamed = sum(names[keyframe.frame] not in ("", keyframe.name) for keyframe in keyframes)
    print(f"\n{renamed} of {len(keyframes)} keyframes were renamed.")


if __name__ == "__main__":
    warehouse = courses.aisles()
    assert warehouse.poses is not None
    report(warehouse, [aisle_name(x, y) for x, y, _ in warehouse.poses])
