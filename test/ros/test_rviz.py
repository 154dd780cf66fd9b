"""The shipped RViz files, against what the node sends. RViz itself is not run."""

import struct
from types import SimpleNamespace

import numpy as np
import pytest
import yaml
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import Image
from visualization_msgs.msg import Marker, MarkerArray

from xtree_ros import ConceptEncoder
from xtree_ros.ros.markers import chart, floor
from xtree_ros.share import share_folder
from xtree_ros.vision.places.poses import Pose

from helpers.harness import wait_for
from helpers.markers import check_markers, drawn, sent
from helpers.scenes import walk

CONFIG = share_folder() / "config"
OURS = {"rviz_default_plugins/Image": Image, "rviz_default_plugins/MarkerArray": MarkerArray}
BRIDGED = {"rviz_default_plugins/LaserScan": "sensor_msgs/msg/LaserScan"}
RELIABILITY = {"Reliable": ReliabilityPolicy.RELIABLE, "Best Effort": ReliabilityPolicy.BEST_EFFORT}
DURABILITY = {
    "Volatile": DurabilityPolicy.VOLATILE,
    "Transient Local": DurabilityPolicy.TRANSIENT_LOCAL,
}
FRAMES = walk(40)
PANE = np.array([450, 630])  # the pixels of the 3D view, in the window as it opens


def load(name):
    return yaml.safe_load((CONFIG / name).read_text())


def subscriptions(name):
    """Yield the class, topic and QoS of each display in an RViz file."""
    for display in load(name)["Visualization Manager"]["Displays"]:
        if topic := display.get("Topic"):
            qos = QoSProfile(
                depth=topic["Depth"],
                reliability=RELIABILITY[topic["Reliability Policy"]],
                durability=DURABILITY[topic["Durability Policy"]],
            )
            yield display["Class"], topic["Value"], qos


def dock_size(name, topic):
    """Return the room for a picture, from Qt's record of the window: under the dock's title."""
    config = load(name)
    displays = config["Visualization Manager"]["Displays"]
    (title,) = (each["Name"] for each in displays if each["Topic"]["Value"] == topic)
    layout = bytes.fromhex(config["Window Geometry"]["QMainWindow State"])
    before, after = layout.split(title.encode("utf-16-be"))
    (height,) = struct.unpack_from(">i", after, 5)
    (width,) = struct.unpack_from(">i", before, before.rindex(b"\xfc\x02") - 8)  # of its side
    return width, height - 24


def on_screen(name, points):
    """Return where an RViz file's camera shows points, in pixels from the middle of its pane."""
    config = load(name)
    view = config["Visualization Manager"]["Views"]["Current"]
    yaw, pitch = view["Yaw"], view["Pitch"]
    back = np.array([np.cos(yaw) * np.cos(pitch), np.sin(yaw) * np.cos(pitch), np.sin(pitch)])
    right = np.array([-np.sin(yaw), np.cos(yaw), 0])
    offsets = points - ([view["Focal Point"][axis] for axis in "XYZ"] + view["Distance"] * back)
    zoom = PANE[1] / 2 / np.tan(np.radians(22.5)) / (offsets @ -back)
    return np.column_stack([offsets @ right, offsets @ np.cross(back, right)]) * zoom[:, None]


def corners_of(name, label, shift=0):
    """Return where an RViz file's camera shows the lower left and upper right corners of a text."""
    at = np.add([label.pose.position.x, label.pose.position.y, label.pose.position.z], shift)
    half = label.scale.z * np.array([0.3 * len(label.text), 0.5]) @ chart.AXES
    return on_screen(name, np.array([at - half, at + half]))


@pytest.mark.parametrize(("name", "learner"), [("xtree.rviz", "xtree"), ("gazebo.rviz", "scent")])
def test_the_node_publishes_what_an_rviz_file_asks_for(rig, probe, name, learner):
    node = rig(learner=learner, persist=False)
    heard = {
        topic: probe.subscribe(OURS[kind], f"{node.namespace}/{topic}", qos)
        for kind, topic, qos in subscriptions(name)
        if kind not in BRIDGED
    }
    frames = iter(FRAMES * 1000)

    def all_heard():
        node.answer(next(frames))
        return all(len(messages) > 1 for messages in heard.values())

    wait_for(all_heard, "every display")
    fixed_frame = load(name)["Visualization Manager"]["Global Options"]["Fixed Frame"]
    for topic in ("xtree/markers", "xtree/map"):
        check_markers(heard.pop(topic)[-1], [fixed_frame])
    published = probe.node.get_publisher_names_and_types_by_node("xtree", node.namespace)
    (scan,) = (topic for _, topic, _ in subscriptions(name) if topic.endswith("/scan"))
    assert (f"{node.namespace}/{scan}", ["sensor_msgs/msg/LaserScan"]) in published
    views = {topic for topic, _ in published if "/view/" in topic}
    assert views == {f"{node.namespace}/{topic}" for topic in heard}
    for topic, (*_, image) in heard.items():
        width, height = dock_size(name, topic)
        assert image.width <= width and image.height <= height  # or RViz would garble it
        assert (image.encoding, image.header.frame_id) == ("bgr8", "camera")
        assert image.step == 3 * image.width and len(image.data) == image.step * image.height
        assert np.ptp(image.data) > 50
    node.stop()


def test_the_bridge_carries_what_the_simulations_rviz_file_asks_for():
    bridge = {entry["ros_topic_name"]: entry for entry in load("bridge.yaml")}
    wanted = [each for each in subscriptions("gazebo.rviz") if not each[1].startswith("xtree/")]
    assert wanted and bridge["tf"]["direction"] == "GZ_TO_ROS"
    for kind, topic, qos in wanted:
        assert bridge[topic]["ros_type_name"] == BRIDGED[kind]
        assert bridge[topic]["direction"] == "GZ_TO_ROS"
        # These fit any publisher.
        assert qos.reliability == ReliabilityPolicy.BEST_EFFORT
        assert qos.durability == DurabilityPolicy.VOLATILE
    assert all(topic.startswith("xtree/") for _, topic, _ in subscriptions("xtree.rviz"))


@pytest.mark.parametrize("name", ["xtree.rviz", "gazebo.rviz"])
def test_the_window_fits_a_laptop_and_has_no_help_box(name):
    config = load(name)
    assert config["Window Geometry"]["Width"] <= 1366 - 70  # Ubuntu's dock
    assert config["Window Geometry"]["Height"] <= 768 - 70  # its top bar, and the title
    (panel,) = config["Panels"]
    assert panel["Help Height"] == 0 and panel["Tree Height"] > 0


@pytest.mark.parametrize(
    ("name", "shift", "layout", "lowest"),
    [
        ("xtree.rviz", (0, 0, 0), chart.WHOLE_VIEW, -0.8),
        ("gazebo.rviz", (3, 1.8, 0), chart.ABOVE_FLOOR, 0),
    ],
)
def test_the_chart_fills_its_part_of_the_view_and_can_be_read(name, shift, layout, lowest):
    encoder = ConceptEncoder()
    vector = [encoder.process(frame).vector for frame in FRAMES[:12]][-1]
    tree = encoder.learner.hierarchy()
    markers = sent(chart.chart_markers(tree, vector, encoder.usage, layout)).markers[1:]
    points = [(p.x, p.y, p.z) for each in markers for p in each.points or [each.pose.position]]
    shares = on_screen(name, np.add(points, shift)) / (PANE / 2)
    assert np.abs(shares).max() < 1
    assert shares[:, 1].min() < lowest and shares[:, 1].max() > 0.8
    for label in (marker for marker in markers if marker.text):
        corners = corners_of(name, label, shift)
        assert corners[1, 1] - corners[0, 1] > 14 and (np.abs(corners) < PANE / 2).all()


def test_the_label_of_an_event_at_the_houses_left_edge_is_in_view():
    """In the odometry's frame, the library's left wall runs from (-5.3, -0.8) to (-5.3, 6)."""
    lap = [(Pose(x, 0, 0), "") for x in range(-4, 11)]
    on_the_left_wall = [
        SimpleNamespace(position=(-5.3, y), pose=Pose(-4, y, 0), kind="appeared") for y in (-0.8, 6)
    ]
    array = sent(floor.map_markers(lap, events=on_the_left_wall))
    near, far = drawn(array, "events", Marker.TEXT_VIEW_FACING)
    for label in (near, far):
        assert (np.abs(corners_of("gazebo.rviz", label)) < PANE / 2).all()


def test_the_chart_stands_in_the_frame_that_is_named(rig, probe):
    node = rig(marker_frame="robot1/base_link", persist=False)
    arrays = probe.subscribe(MarkerArray, f"{node.name}/markers")
    wait_for(lambda: node.feed(FRAMES[:1]) and arrays, "markers")
    check_markers(arrays[0], ["robot1/base_link"])
