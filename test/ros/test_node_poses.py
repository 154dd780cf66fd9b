"""The installed node finds a robot's poses however they are published."""

import math
from importlib.util import find_spec

import numpy as np
import pytest
from sensor_msgs.msg import LaserScan

from xtree_ros import ConceptEncoder
from xtree_ros.ros.messages import message_type

from helpers import circuit
from helpers.circuit import CAMERA_INFO, ODOMETRY, PLAIN_POSE, POSE, TF, error, fix, for_rclpy, ns
from helpers.node_rig import LATCHED, PERIOD_NS
from helpers.scenes import walk
from helpers.street import street, with_box

ROUTE = walk(40, step=0.1)
needs_tf = pytest.mark.skipif(not find_spec("tf2_msgs"), reason="needs tf2_msgs")


def sender(node, kind, topic, qos=100, wait=True):
    """Return a function that publishes on a topic, which may be relative to the node."""
    topic = topic if topic.startswith("/") else f"{node.namespace}/{topic}"
    publisher = node.probe.publisher(message_type(kind), topic, qos, wait)
    return lambda fields: publisher.publish(for_rclpy(message_type(kind)(), fields))


def seconds_of(node):
    """The time of the next frame."""
    return (node.stamp_ns + PERIOD_NS - ns(0)) / 1e9


def teach(node, send, source, tmp_path):
    """Stand until poses come from the source, drive, and return the worst pose that was saved."""
    node.stamp_ns = ns(0)

    def see(frame):
        send(seconds_of(node))
        node.answer(frame)

    def connected():
        see(0 * ROUTE[0])
        return any(status["pose_source"] == source for status in node.statuses()[-1:])

    node.wait(connected, source, every=0.05)
    for frame in ROUTE:
        see(frame)
    status = node.status(lambda status: int(status["places"]) > 10)
    assert status["places_with_pose"] == status["places"] and status["level"] == 0
    node.stop()
    places = ConceptEncoder.load(tmp_path / "model.npz").places
    assert places.pose_source == source
    return max(error(k.pose, (k.stamp_ns - ns(0)) / 1e9) for k in places.keyframes)


@pytest.fixture
def node(rig, tmp_path):
    return rig(model_path=tmp_path / "model.npz")


@pytest.mark.parametrize(
    ("topic", "kind"),
    [("pose", PLAIN_POSE), ("pose", ODOMETRY), ("odom", ODOMETRY), ("amcl_pose", POSE)],
)
def test_a_localiser_of_any_type(node, topic, kind, tmp_path):
    send = sender(node, kind, topic)
    assert teach(node, lambda t: send(fix(t, kind)), f"{node.namespace}/{topic}", tmp_path) < 0.01


def test_the_pose_that_amcl_latched_before_the_node_started(rig, probe, tmp_path):
    amcl = probe.publisher(message_type(POSE), "/docked/amcl_pose", LATCHED, wait=False)
    amcl.publish(for_rclpy(message_type(POSE)(), circuit.pose(POSE, -3600, "map", 3, 4, 0)))
    node = rig(namespace="/docked", model_path=tmp_path / "model.npz")
    node.stamp_ns, send = ns(0), sender(node, ODOMETRY, "odom")

    def has_pose():
        send(circuit.pose(ODOMETRY, seconds_of(node), "odom", 7, 7, 1))
        node.answer(ROUTE[0])
        return any(status["places_with_pose"] == "1" for status in node.statuses()[-1:])

    node.wait(has_pose, "the dock's pose", every=0.05)
    node.stop()
    (dock,) = ConceptEncoder.load(tmp_path / "model.npz").places.keyframes
    assert dock.pose[:3] == pytest.approx((3, 4, 0), abs=0.02)


def test_a_source_that_is_not_read_is_named(node):
    sender(node, ODOMETRY, "/wheels/odom", wait=False)
    status = node.status(lambda status: "odom:=/wheels/odom" in status["message"])
    assert status["level"] == 1 and f"{node.namespace}/odom" in status["message"]


def test_a_wrong_clock_is_named(node):
    node.stamp_ns, send = ns(0), sender(node, ODOMETRY, "odom")

    def named():
        send(circuit.odometry(seconds_of(node) + 3))
        node.answer(ROUTE[0])
        return "s behind the poses" in node.process.log

    node.wait(named, "the warning")
    assert not node.status(lambda status: "behind" in status["message"])["pose_frame"]


@needs_tf
@pytest.mark.parametrize(("topic", "prefix"), [("/tf", ""), ("tf", ""), ("/tf", "robot1/")])
def test_poses_from_tf_alone(node, topic, prefix, tmp_path):
    send = sender(node, TF, topic)
    if prefix:
        sender(node, TF, "/tf_static", LATCHED)(circuit.tf(0, f"{prefix}base_link", "camera"))

    def transforms(seconds):
        send(circuit.tf_odometry(seconds, prefix))
        send(circuit.tf_correction(seconds, prefix))

    assert teach(node, transforms, "TF", tmp_path) < 0.01


@needs_tf
def test_tf_is_dropped_once_the_topics_suffice(node, probe):
    sender(node, TF, "/tf")
    amcl, wheels = sender(node, POSE, "pose"), sender(node, ODOMETRY, "odom")

    def dropped():
        amcl(fix(0))
        wheels(circuit.odometry(0))
        return not probe.node.count_subscribers("/tf")

    node.wait(dropped, "the node to stop listening", every=0.1)


@needs_tf
def test_the_scan_marks_a_box_on_the_ground(node, probe):
    scans = probe.subscribe(LaserScan, f"{node.name}/scan")
    frames, wheels = street(41, horizon=72)[0], sender(node, ODOMETRY, "odom")
    sender(node, CAMERA_INFO, "camera_info", LATCHED)(circuit.camera_info())
    mount = circuit.tf(0, "base_link", "camera", 0, 0, circuit.OPTICAL, 0.6)
    sender(node, TF, "/tf_static", LATCHED)(mount)
    node.stamp_ns = ns(0)
    node.wait(lambda: node.feed(ROUTE[:1]) and scans, "a scan", every=0.05)
    assert np.isnan(scans[0].ranges).all()
    for number, frame in enumerate(frames):
        wheels(circuit.pose(ODOMETRY, seconds_of(node), "odom", 0.2 * number, 0, 0))
        node.answer(node.message(frame, "bgr8"))
    message = node.message(with_box(frames[0], range(20, 25), range(10, 16)), "bgr8")
    node.answer(message)
    node.wait(lambda: scans[-1].header.stamp == message.header.stamp, "the last scan")
    scan, ahead = scans[-1], 0.6 * 112 / (4 * 25 - 60)
    angles = np.linspace(scan.angle_min, scan.angle_max, len(scan.ranges))
    left, right = (scan.ranges[abs(angles - angle).argmin()] for angle in (0.25, -0.25))
    assert scan.header.frame_id == "base_link" and right == math.inf
    assert left == pytest.approx(ahead / math.cos(0.25), rel=0.1)
