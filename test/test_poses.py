"""A localiser's poses and odometry, joined into a pose for each frame."""

import math
from types import SimpleNamespace as Fields

import pytest

from xtree_ros.vision.places.poses import HISTORY, PoseTracker


def ns(seconds):
    return round((100 + seconds) * 1e9)


def message(seconds, x, y, yaw, frame="odom", variance=0.0):
    sec, nanosec = divmod(ns(seconds), 10**9)
    heading = Fields(x=0.0, y=0.0, z=math.sin(yaw / 2), w=math.cos(yaw / 2))
    covariance = [variance * (i % 7 == 0) for i in range(36)]
    return Fields(
        header=Fields(stamp=Fields(sec=sec, nanosec=nanosec), frame_id=frame),
        pose=Fields(
            pose=Fields(position=Fields(x=x, y=y), orientation=heading), covariance=covariance
        ),
    )


def drive(tracker, start, end, speed=0.5):
    """Go along the odometry's x axis at 20 Hz, and say whether that was taken for a restart."""
    times = [tick / 20 for tick in range(round(start * 20), round(end * 20) + 1)]
    restarts = [tracker.on_odometry(message(t, speed * t, 0, 0)) for t in times]
    return any(restarts)


def test_odometry_alone_is_interpolated_and_marked_as_such():
    tracker = PoseTracker()
    assert tracker.at(ns(0)) is None
    tracker.on_odometry(message(0, 2, 0, 3.1))
    tracker.on_odometry(message(0.1, 2.1, 0, -3.1))
    pose = tracker.at(ns(0.05))
    assert (pose.x, abs(pose.yaw)) == pytest.approx((2.05, math.pi))
    assert (pose.frame, pose.odometry) == ("odom", True)
    assert tracker.at(ns(5)) is None


@pytest.mark.parametrize("arrives", [0.5, 1, 3])
def test_a_pose_is_carried_on_from_its_own_moment_with_growing_variance(arrives):
    tracker, late = PoseTracker(), HISTORY / 20 + 10
    drive(tracker, 0, arrives)
    tracker.on_pose(message(1, 10, 20, math.pi / 2, "map", 0.01))
    assert tracker.odometry_origin()
    drive(tracker, arrives, 5)
    near = tracker.at(ns(5))
    assert near[:4] == pytest.approx((10, 22, math.pi / 2, "map")) and not near.odometry
    assert tracker.odometry_origin()[:3] == pytest.approx((10, 19.5, math.pi / 2))
    drive(tracker, 5, late)
    far = tracker.at(ns(late))
    assert far.y == pytest.approx(20 + (late - 1) / 2)
    assert 0.01 < near.position_variance < far.position_variance
    assert 0.01 < near.yaw_variance < far.yaw_variance


def test_without_odometry_a_pose_soon_goes_stale():
    tracker = PoseTracker()
    tracker.on_pose(message(0, 1, 2, 0.3, "map", 0.01))
    tracker.on_pose(message(0, math.nan, 0, 0, "map"))
    tracker.on_pose(message(0, 0, 0, 0, "map", 1e99))
    assert tracker.at(ns(0)) == pytest.approx((1, 2, 0.3, "map", 0.01, 0.01, False))
    assert tracker.at(ns(0.5)).position_variance > 0.05
    assert tracker.at(ns(2)) is None


@pytest.mark.parametrize(
    "after",
    [
        message(10.05, 0, 0, 0),
        message(40, 0.2, 0, 0),
        message(10.05, 30, 4, 0),
        message(2, 5, 0, 0),
        message(10.05, 5, 0, 0, "robot1/odom"),
    ],
    ids=["reset", "driver restarted", "teleported", "time went back", "another frame"],
)
def test_a_restart_is_noticed_and_ends_the_carrying(after):
    tracker = PoseTracker()
    tracker.on_pose(message(0, 10, 20, 0, "map"))
    drive(tracker, 0, 10)
    assert tracker.on_odometry(after)
    assert tracker.at(after.header.stamp.sec * 10**9).odometry


@pytest.mark.parametrize("speed", [0.0, 0.5, 30.0])
def test_passing_the_origin_a_gap_and_a_stray_message_are_no_restart(speed):
    tracker = PoseTracker()
    assert not drive(tracker, -2, 2, speed)
    assert not tracker.on_odometry(message(1.9, speed * 1.9, 0, 0))
    assert not tracker.on_odometry(message(2.1, math.nan, 0, 0))
    assert not drive(tracker, 8, 9, speed)
