"""A localiser's poses and odometry, joined into a pose for each frame."""

import math

import pytest

from xtree_ros.sources.poses.history import HISTORY
from xtree_ros.sources.poses.tracker import PoseTracker
from xtree_ros.vision.places.poses import Pose

from helpers.circuit import ns


def drive(tracker, start, end, speed=0.5):
    """Go along the odometry's x axis at 20 Hz, and say whether that was taken for a restart."""
    times = [tick / 20 for tick in range(round(start * 20), round(end * 20) + 1)]
    restarts = [tracker.add_odometry(ns(t), Pose(speed * t, 0, 0, "odom")) for t in times]
    return any(restarts)


def test_odometry_alone_is_interpolated_and_marked_as_such():
    tracker = PoseTracker()
    assert tracker.at(ns(0)) is None
    tracker.add_odometry(ns(0), Pose(2, 0, 3.1, "odom"))
    tracker.add_odometry(ns(0.1), Pose(2.1, 0, -3.1, "odom"))
    pose = tracker.at(ns(0.05))
    assert (pose.x, abs(pose.yaw)) == pytest.approx((2.05, math.pi))
    assert (pose.frame, pose.odometry) == ("odom", True)
    assert tracker.at(ns(5)) is None


@pytest.mark.parametrize("arrives", [0.5, 1, 3])
def test_a_pose_is_carried_on_from_its_own_moment_with_growing_variance(arrives):
    tracker, late = PoseTracker(), HISTORY / 20 + 10
    drive(tracker, 0, arrives)
    tracker.add_fix(ns(1), Pose(10, 20, math.pi / 2, "map", 0.01, 0.01))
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


@pytest.mark.parametrize("odometry_first", [False, True])
def test_a_pose_that_was_latched_long_ago_holds_where_the_robot_stands(odometry_first):
    tracker = PoseTracker()
    if odometry_first:
        drive(tracker, 0, 0.5, speed=0)
    tracker.add_fix(ns(-3600), Pose(10, 20, 0, "map", 0.01))
    drive(tracker, 0.5, 2, speed=0)
    pose = tracker.at(ns(2))
    assert pose[:4] == (10, 20, 0, "map") and 0.01 < pose.position_variance < 0.1


def test_without_odometry_a_pose_goes_on_as_it_went_and_soon_goes_stale():
    tracker = PoseTracker()
    tracker.add_fix(ns(0), Pose(1, 2, 0.3, "map", 0.01, 0.01))
    assert tracker.at(ns(0)) == pytest.approx((1, 2, 0.3, "map", 0.01, 0.01, False))
    tracker.add_fix(ns(1), Pose(2, 2, 0.3, "map", 0.01, 0.01))
    pose = tracker.at(ns(1.5))
    assert pose.x == pytest.approx(2.5) and pose.position_variance > 0.05
    assert tracker.at(ns(3)) is None


def test_nothing_is_carried_across_a_time_in_which_odometry_was_lost():
    tracker = PoseTracker()
    tracker.add_fix(ns(0), Pose(10, 20, 0))
    drive(tracker, 0, 2)
    tracker.lose_odometry(ns(2.05))
    assert tracker.at(ns(2.1)) is None
    drive(tracker, 2.5, 3)
    assert tracker.at(ns(3)).odometry
    tracker.add_fix(ns(3), Pose(12, 20, 0))
    drive(tracker, 3, 4)
    assert tracker.at(ns(4)).x == pytest.approx(12.5)


def test_another_source_of_odometry_goes_on_from_the_same_pose():
    tracker = PoseTracker()
    tracker.add_fix(ns(0), Pose(10, 20, 0))
    drive(tracker, 0, 2)
    assert not tracker.add_odometry(ns(1.5), Pose(0.75, 0, 0, "odom"), new_source=True)
    assert tracker.add_odometry(ns(2.05), Pose(1.5, 0, 0, "odom"), new_source=True)
    assert tracker.at(ns(2.05))[:4] == pytest.approx((11.025, 20, 0, "map"))


@pytest.mark.parametrize(
    ("seconds", "pose"),
    [
        (10.05, Pose(0, 0, 0, "odom")),
        (40, Pose(0.2, 0, 0, "odom")),
        (10.05, Pose(30, 4, 0, "odom")),
        (2, Pose(5, 0, 0, "odom")),
        (10.05, Pose(5, 0, 0, "robot1/odom")),
    ],
    ids=["reset", "driver restarted", "teleported", "time went back", "another frame"],
)
def test_a_restart_is_noticed_and_ends_the_carrying(seconds, pose):
    tracker = PoseTracker()
    tracker.add_fix(ns(0), Pose(10, 20, 0))
    drive(tracker, 0, 10)
    assert tracker.add_odometry(ns(seconds), pose)
    assert tracker.at(ns(seconds)).odometry


@pytest.mark.parametrize("speed", [0.0, 0.5, 30.0])
def test_passing_the_origin_a_gap_and_a_stray_message_are_no_restart(speed):
    tracker = PoseTracker()
    assert not drive(tracker, -2, 2, speed)
    assert not tracker.add_odometry(ns(1.9), Pose(speed * 1.9, 0, 0, "odom"))
    assert not drive(tracker, 8, 9, speed)
