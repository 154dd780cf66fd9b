"""Teaching the installed node a route with poses and names, and being told where the robot is."""

import math
import sys

import numpy as np
import pytest
from geometry_msgs.msg import PoseWithCovarianceStamped
from nav_msgs.msg import Odometry
from std_msgs.msg import String

from xtree_ros import ConceptEncoder
from xtree_ros.ros.messages import pose_message
from xtree_ros.sources.poses.messages import to_nanoseconds
from xtree_ros.vision.places.poses import Pose

from helpers.harness import Process
from helpers.paths import EXAMPLES
from helpers.scenes import walk

ROUTE, STEP = walk(120, step=0.06), 0.04  # metres from one frame to the next


class Robot:
    """Drives along the x axis of its odometry, and sends that before each frame."""

    def __init__(self, node):
        self.node, self.driven, self.frame_at = node, 0.0, {}
        self._odometry = node.probe.publisher(Odometry, f"{node.namespace}/odom")

    def drive(self, numbers):
        for number in numbers:
            now = pose_message(Pose(self.driven, 0, 0, "odom"), self.node.next_stamp())
            self._odometry.publish(Odometry(header=now.header, pose=now.pose))
            self.node.answer(ROUTE[number])
            self.frame_at[self.node.stamp_ns] = number
            self.driven += STEP


def name_places(node, publisher, name, said):
    publisher.publish(String(data=name))
    node.process.wait_for_log(said)


def test_a_taught_route_gives_poses_and_names_after_a_restart(rig, probe, tmp_path):
    teacher = rig(model_path=tmp_path / "model.npz")
    names = probe.publisher(String, f"{teacher.name}/set_name")
    amcl = probe.publisher(PoseWithCovarianceStamped, f"{teacher.namespace}/pose")
    start = pose_message(Pose(3, 4, math.pi / 2, "map", 0.01, 0.001), teacher.next_stamp())
    robot = Robot(teacher)
    amcl.publish(start)
    name_places(teacher, names, " Küche\n", "naming places 'Küche'")
    name_places(teacher, names, "x" * 1000, "ignoring a name")
    robot.drive(range(60))
    name_places(teacher, names, "", "no longer naming")
    robot.drive(range(60, 120))
    assert teacher.status(lambda status: status["frames"] == "120")["pose_frame"] == "map"
    teacher.stop()

    node = rig(model_path=tmp_path / "model.npz", learn=False)
    robot = Robot(node)
    robot.drive(range(20, 50))
    node.wait(lambda: len(node.heard["place_name"]) > 15, "names")
    assert {name.data for name in node.heard["place_name"]} == {"Küche"}
    robot.drive(range(50, 75))
    named = len(node.heard["place_name"])
    robot.drive(range(75, 100))
    assert len(node.heard["place_name"]) == named and len(node.heard["pose"]) > 60
    for message in node.heard["pose"]:
        at, heading = message.pose.pose.position, message.pose.pose.orientation
        true_y = 4 + STEP * robot.frame_at[to_nanoseconds(message.header.stamp)]
        assert message.header.frame_id == "map"
        assert (at.x, at.y) == pytest.approx((3, true_y), abs=0.3)
        assert 2 * math.atan2(heading.z, heading.w) == pytest.approx(math.pi / 2, abs=0.3)
        assert (message.pose.covariance[[0, 7, 35]] >= [0.01, 0.01, 0.001]).all()

    initial = f"{node.namespace}/initialpose"
    assert not probe.node.count_publishers(initial) + probe.node.count_publishers("/initialpose")
    given = probe.subscribe(PoseWithCovarianceStamped, initial, wait=False)
    example = EXAMPLES / "start_amcl.py"
    with Process([sys.executable, example, "--ros-args", "-r", f"__ns:={node.namespace}"]) as run:
        node.wait(lambda: robot.drive([100]) or run.popen.poll() is not None, "the example", 0.05)
        assert run.wait() == 0
    (initial_pose,) = node.wait(lambda: given, "the initial pose")
    assert initial_pose in node.heard["pose"]


def test_a_pose_from_odometry_is_offered_only_until_that_restarts(rig):
    node = rig()
    robot = Robot(node)
    robot.drive([*range(120), *range(30)])
    assert {pose.header.frame_id for pose in node.heard["pose"]} == {"odom"}
    robot.driven, restarted = 0.0, node.stamp_ns
    robot.drive(range(30, 60))
    assert to_nanoseconds(node.heard["place"][-1].header.stamp) > restarted
    for pose in node.heard["pose"]:  # a place that is passed again gets a pose in the new frame
        stamp_ns = to_nanoseconds(pose.header.stamp)
        steps = robot.frame_at[stamp_ns] - 30 * (stamp_ns > restarted)
        assert pose.pose.pose.position.x == pytest.approx(STEP * steps, abs=0.4)


def test_remember_follows_learn_until_it_is_given(rig, tmp_path):
    path, encoder = tmp_path / "model.npz", ConceptEncoder()
    for frame in walk(10, seed=5):
        encoder.process(frame)
    encoder.save(path)
    node = rig(model_path=path, learn=False, autosave_period=0)
    assert node.get("remember") == {"remember": False}
    assert node.set("learn", True).successful and node.get("remember") == {"remember": True}
    assert node.set("remember", True).successful and node.set("learn", False).successful
    node.feed(ROUTE[:20])
    assert not node.call("reset").success
    assert node.set("remember", False).successful
    node.feed(ROUTE[60:80])
    node.stop()
    saved = ConceptEncoder.load(path)
    np.testing.assert_array_equal(saved.prototypes(), encoder.prototypes())
    assert len(saved.places) and max(k.frame for k in saved.places.keyframes) < 20


def test_diagnostics_say_why_no_place_is_answered(rig):
    node, encoder = rig(), ConceptEncoder()
    for frame in ROUTE[:5]:
        node.answer(frame)
        encoder.step(frame, node.stamp_ns)
    status = node.status(lambda status: status["frames"] == "5")
    assert status["place_problem"] == encoder.places.problem != ""
