"""Poses, mounts and lenses from the messages that robots really send."""

import math

import numpy as np
import pytest

from xtree_ros.sources.poses import topics
from xtree_ros.sources.poses.robot import Robot
from xtree_ros.vision.geometry import Mount

from helpers import circuit
from helpers.circuit import ODOMETRY, OPTICAL, PLAIN_POSE, POSE, error, fix, ns, odometry, tf


def drive(robot, send, seconds=6, camera_ahead=0.0, frame="camera"):
    """Call `send` at 20 Hz, and return the time and the situation of a frame at 5 Hz."""
    frames = []
    for tick in range(20 * seconds):
        send(tick / 20, tick)
        if tick % 4 == 0:
            frames.append((tick / 20, robot.situation(ns(tick / 20 + camera_ahead), frame)))
    return frames


def with_amcl(robot, lost=range(0)):
    def send(seconds, tick):
        message = circuit.null_odometry(seconds) if tick in lost else odometry(seconds)
        robot.on_pose(message, "/odom", False)
        if tick % 20 == 0:
            robot.on_pose(fix(seconds), "/amcl_pose", True)

    return send


def worst(frames):
    return max(error(situation.pose, seconds) for seconds, situation in frames)


@pytest.mark.parametrize("kind", [POSE, PLAIN_POSE, ODOMETRY])
@pytest.mark.parametrize("on_the_localisers_topic", [True, False])
def test_a_pose_in_the_map_is_a_localisers_in_any_type(kind, on_the_localisers_topic):
    robot = Robot("/image")
    frames = drive(robot, lambda t, _: robot.on_pose(fix(t, kind), "/a", on_the_localisers_topic))
    assert worst(frames) < 1e-6 and frames[-1][1].pose_source == "/a"
    assert frames[-1][1].pose.position_variance > 0


def test_a_pose_in_an_odometry_frame_is_never_taken_to_last():
    robot = Robot("/image")
    robot.on_pose(circuit.pose(POSE, 0, "odom_combined", 1, 2, 0), "/pose", True)
    assert robot.situation(ns(0), "camera").pose.odometry


@pytest.mark.parametrize("odometry_on", ["tf", "topic", "both"])
@pytest.mark.parametrize("prefix", ["", "/", "robot1/", "robot1_"])
def test_a_localiser_on_tf_alone_beside_another_robot(odometry_on, prefix):
    robot = Robot("/robot1/image")

    def send(seconds, tick):
        robot.on_transforms(tf(seconds, "map", "robot0/odom", 9, 9), False)
        robot.on_transforms(circuit.tf_odometry(seconds, "robot0/"), False)
        if odometry_on != "topic":
            robot.on_transforms(circuit.tf_odometry(seconds, prefix), False)
        if odometry_on != "tf":
            robot.on_pose(odometry(seconds, prefix), "/robot1/odom", False)
        if tick % 10 == 0:
            robot.on_transforms(circuit.tf_correction(seconds, prefix), False)

    frames = drive(robot, send)
    assert worst(frames) < 1e-6 and frames[-1][1].pose_source == "TF"
    assert robot.needs_tf and not robot.problem


def test_only_another_robots_tf_gives_no_pose_and_says_so():
    robot = Robot("/robot1/image")
    frames = drive(
        robot, lambda t, _: robot.on_transforms(circuit.tf_odometry(t, "robot2/"), False)
    )
    assert not any(situation.pose for _, situation in frames) and "TF is not used" in robot.problem


def test_a_static_transform_to_the_map_is_no_localiser():
    robot = Robot("/image")
    robot.on_transforms(tf(0, "map", "odom"), True)
    frames = drive(robot, lambda t, _: robot.on_transforms(circuit.tf_odometry(t), False))
    assert all(situation.pose.odometry for _, situation in frames)


def test_a_body_of_another_name_is_found_through_its_camera_and_a_loop_does_no_harm():
    robot = Robot("/image")
    for parent, child in (("body", "camera"), ("a", "b"), ("b", "a")):
        robot.on_transforms(tf(0, parent, child, 0.3), True)
    robot.situation(ns(0), "a")
    frames = drive(
        robot, lambda t, _: robot.on_transforms(tf(t, "map", "body", *circuit.in_map(t)), False)
    )
    assert worst(frames) < 1e-6


def test_the_pose_of_a_sensor_becomes_that_of_the_robot():
    robot = Robot("/image")
    robot.on_transforms(tf(0, "base_link", "tracker", 0.5, 0, math.pi), True)
    robot.on_pose(circuit.pose(ODOMETRY, 0, "map", 1.5, 2, math.pi, "tracker"), "/slam", True)
    assert robot.situation(ns(0), "camera").pose[:3] == pytest.approx((1, 2, 0))


def test_tf_is_needless_once_the_topics_speak_unless_the_camera_moves():
    robot = Robot("/image")
    robot.on_transforms(tf(0, "base_link", "camera", z=1), True)
    drive(robot, with_amcl(robot), 1)
    assert not robot.needs_tf
    robot.on_transforms(tf(1, "base_link", "camera", z=1), False)
    assert robot.needs_tf


def test_null_odometry_is_not_believed():
    robot = Robot("/image")
    frames = drive(robot, with_amcl(robot, lost=range(30, 110)), seconds=5)
    assert worst(frames) < 0.05 and "/odom is not used" in robot.problem


@pytest.mark.parametrize(("x", "variance"), [(math.nan, 0), (1e99, 0), (1, math.nan), (1, 1e99)])
def test_a_senseless_pose_is_ignored(x, variance):
    robot = Robot("/image")
    robot.on_pose(fix(0), "/pose", True)
    robot.on_pose(circuit.pose(POSE, 0.1, "map", x, 0, 0, variance=variance), "/pose", True)
    assert error(robot.situation(ns(0), "camera").pose, 0) < 1e-6


@pytest.mark.parametrize(("ahead", "words"), [(-3, "3.0 s behind"), (1.5, "s ahead of")])
def test_a_clock_that_is_a_little_off_gives_no_pose_and_is_named(ahead, words):
    robot = Robot("/image")
    frames = drive(robot, with_amcl(robot), camera_ahead=ahead)
    assert not any(situation.pose for _, situation in frames) and words in robot.problem


@pytest.mark.parametrize("ahead", [-1.7e9, 3600])
def test_frames_on_another_clock_get_the_pose_of_their_arrival(ahead):
    robot = Robot("/image")
    assert worst(drive(robot, with_amcl(robot), camera_ahead=ahead)) < 0.15
    assert "Synchronise" in robot.problem


def test_a_frame_that_is_held_up_keeps_the_pose_of_its_stamp():
    robot = Robot("/image")
    drive(robot, with_amcl(robot))
    robot.on_pose(odometry(6), "/odom", False)
    assert error(robot.situation(ns(4), "camera").pose, 4) < 1e-6 and not robot.problem


@pytest.mark.parametrize(("frame", "rotation"), [("eye_optical_frame", OPTICAL), ("eye_link", 0)])
def test_the_mount_is_measured_from_the_floor_in_either_kind_of_frame(frame, rotation):
    robot = Robot("/image")
    robot.on_transforms(tf(0, "base_link", "base_footprint", z=-0.1), True)
    robot.on_transforms(tf(0, "base_link", frame, 0.2, 0, rotation, z=0.4), True)
    mount = robot.situation(ns(0), frame).geometry.mount
    assert mount == Mount((0.2, 0, 0.5), frame="base_footprint")


@pytest.mark.parametrize("static", [True, False])
def test_the_mount_follows_a_camera_that_is_raised(static):
    robot = Robot("/image")
    for seconds, height in enumerate((0.4, 0.5, 0.9)):
        robot.on_transforms(tf(seconds, "base_link", "camera", z=height), static)
        assert robot.situation(ns(seconds), "camera").geometry.mount.position == (0, 0, height)


@pytest.mark.parametrize("transport", ["", "/compressed", "/compressedDepth", "/ffmpeg"])
def test_the_calibration_lies_beside_the_camera_whatever_its_transport(transport):
    assert topics.camera_info_of(f"/head/image_raw{transport}") == "/head/camera_info"


def test_the_lens_is_that_of_the_picture_that_is_sent():
    def lens(topic, **fields):
        robot, info = Robot(topic), circuit.camera_info()
        vars(info).update(fields)
        robot.on_camera_info(info)
        return robot.situation(0, "camera").geometry.lens

    assert lens("/image_raw").field_of_view[0] == pytest.approx(2 * math.atan(80 / 112))
    barrel = {"d": np.array([-0.2, 0, 0, 0, 0.05]), "p": np.array([80.0, 0, 79.5, 0, 0, 80, 59.5])}
    assert lens("/image_raw", **barrel).field_of_view[0] > 1.3
    assert lens("/image_rect", **barrel).field_of_view[0] == pytest.approx(math.pi / 2)
    assert lens("/image_raw", k=np.zeros(9)) is None


@pytest.mark.parametrize(
    ("camera", "ours", "theirs"),
    [
        ("/robot1/image", "/robot1/odom /robot1/slam/pose", "/robot2/amcl_pose"),
        ("/anna/head/image", "/anna/wheels/odom", "/bert/pose"),
        ("/robot1/image", "", "/robot2/odom"),
        ("/camera/image", "/odom", "/bert/amcl_pose /bert/odom"),
        ("/camera/image", "/amcl_pose /wheels/odom /run_slam/camera_pose", ""),
        ("/zed/image", "/zed/odom /amcl_pose /odom", ""),
        ("/image", "/anna/odom /anna/amcl_pose", ""),
    ],
)
def test_another_robots_topics_are_told_from_ours(camera, ours, theirs):
    poses = [*ours.split(), *theirs.split()]
    assert topics.of_other_robots(camera, poses, [camera]) == set(theirs.split())
