"""What RViz would be sent. RViz itself is not run: its rules are written out in `check_markers`."""

import math
import os
import time
from collections import defaultdict

import numpy as np
import pytest
import yaml
from harness import wait_for
from scenes import walk

from xtree_ros import ConceptEncoder
from xtree_ros.learners.base import Hierarchy
from xtree_ros.share import share_folder
from xtree_ros.vision.drawing.palette import concept_colours

pytest.importorskip("rclpy", reason="needs ROS 2: source it, or install [standalone]")

from nav_msgs.msg import Odometry
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message, serialize_message
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from visualization_msgs.msg import Marker, MarkerArray

from xtree_ros.ros import displays, markers
from xtree_ros.ros.messages import to_stamp

CONFIG = share_folder() / "config"
OURS = {"rviz_default_plugins/Image": Image, "rviz_default_plugins/MarkerArray": MarkerArray}
BRIDGED = {
    "rviz_default_plugins/LaserScan": "sensor_msgs/msg/LaserScan",
    "rviz_default_plugins/Odometry": "nav_msgs/msg/Odometry",
}
RELIABILITY = {"Reliable": ReliabilityPolicy.RELIABLE, "Best Effort": ReliabilityPolicy.BEST_EFFORT}
DURABILITY = {
    "Volatile": DurabilityPolicy.VOLATILE,
    "Transient Local": DurabilityPolicy.TRANSIENT_LOCAL,
}
FRAMES = walk(40)


def load(name):
    return yaml.safe_load((CONFIG / name).read_text())


def subscriptions(name):
    """Yield the class, topic and QoS of each display in an RViz file."""
    for display in load(name)["Visualization Manager"]["Displays"]:
        assert display["Enabled"] is True
        if topic := display.get("Topic"):
            qos = QoSProfile(
                depth=topic["Depth"],
                reliability=RELIABILITY[topic["Reliability Policy"]],
                durability=DURABILITY[topic["Durability Policy"]],
            )
            yield display["Class"], topic["Value"], qos


def check_markers(array, frames=("odom",)):
    """Fail on anything that RViz flags, or would silently leave out or miscolour."""
    names = [(marker.ns, marker.id) for marker in array.markers]
    assert len(set(names)) == len(names)
    clear, *added = array.markers
    assert (clear.action, clear.ns) == (Marker.DELETEALL, "")
    assert added
    for marker in added:
        assert marker.action == Marker.ADD
        assert marker.header.frame_id in frames
        assert marker.header.stamp == to_stamp(0)
        turn = marker.pose.orientation
        assert (turn.x, turn.y, turn.z, turn.w) == (0, 0, 0, 1)
        for point in (marker.pose.position, marker.scale, *marker.points):
            assert all(abs(value) < 3e38 for value in (point.x, point.y, point.z))
        for colour in (marker.color, *marker.colors):
            assert all(0 <= value <= 1 for value in (colour.r, colour.g, colour.b))
            assert colour.a == 1
        assert len(marker.colors) in (0, len(marker.points))
        assert marker.scale.z > 0
        if marker.type == Marker.TEXT_VIEW_FACING:
            assert marker.text and " " not in marker.text  # RViz draws a space a metre wide
        else:
            assert marker.type in (Marker.LINE_LIST, Marker.SPHERE_LIST)
            assert marker.points and marker.scale.x > 0 and marker.scale.y > 0
        if marker.type == Marker.LINE_LIST:
            assert len(marker.points) % 2 == 0


def drawn(array, name, kind):
    return [marker for marker in array.markers if (marker.ns, marker.type) == (name, kind)]


def trail_xs(array):
    return [p.x for marker in drawn(array, "trail", Marker.SPHERE_LIST) for p in marker.points]


def rgb(colour):
    return [round(255 * value) for value in (colour.r, colour.g, colour.b)]


def chart(tree, vector, usage):
    array = markers.marker_array(("odom", markers.chart_markers(tree, vector, usage)))
    array = deserialize_message(serialize_message(array), MarkerArray)
    check_markers(array)
    return array


def odometry(x, seconds, frame="odom"):
    message = Odometry(header=Header(stamp=to_stamp(seconds * 10**9), frame_id=frame))
    message.pose.pose.position.x = float(x)
    return message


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
    check_markers(heard.pop("xtree/markers")[-1], [fixed_frame])
    published = probe.node.get_publisher_names_and_types_by_node("xtree", node.namespace)
    views = {topic for topic, _ in published if "/view/" in topic}
    assert views == {f"{node.namespace}/{topic}" for topic in heard}
    for *_, image in heard.values():
        assert (image.encoding, image.header.frame_id) == ("bgr8", "camera")
        assert image.step == 3 * image.width and len(image.data) == image.step * image.height
        assert np.ptp(image.data) > 50
    node.stop()


def test_the_bridge_carries_what_the_simulations_rviz_file_asks_for():
    bridge = {entry["ros_topic_name"]: entry for entry in load("bridge.yaml")}
    wanted = [each for each in subscriptions("gazebo.rviz") if each[0] not in OURS]
    assert wanted and bridge["tf"]["direction"] == "GZ_TO_ROS"
    for kind, topic, qos in wanted:
        assert bridge[topic]["ros_type_name"] == BRIDGED[kind]
        assert bridge[topic]["direction"] == "GZ_TO_ROS"
        # These fit any publisher.
        assert qos.reliability == ReliabilityPolicy.BEST_EFFORT
        assert qos.durability == DurabilityPolicy.VOLATILE
    assert all(kind in OURS for kind, _, _ in subscriptions("xtree.rviz"))


@pytest.mark.parametrize("name", ["xtree.rviz", "gazebo.rviz"])
def test_the_window_layout_names_every_picture(name):
    config = load(name)
    layout = bytes.fromhex(config["Window Geometry"]["QMainWindow State"])
    for display in config["Visualization Manager"]["Displays"]:
        if display["Class"] == "rviz_default_plugins/Image":
            assert display["Name"].encode("utf-16-be") in layout


@pytest.mark.parametrize("learn", [True, False], ids=["learned", "no concepts"])
@pytest.mark.parametrize(
    "settings",
    [
        {"max_concepts": 1},
        {"max_concepts": 16},
        {"max_concepts": 512, "max_members": 10},
        {"learner": "scent"},
        {"preset": "paper"},
    ],
    ids=str,
)
def test_the_chart_has_a_leaf_for_each_concept_and_keeps_the_rules(settings, learn):
    encoder = ConceptEncoder(**settings)
    for frame in FRAMES[:12]:
        vector = encoder.process(frame, learn).vector
        array = chart(encoder.learner.hierarchy(), vector, encoder.usage)
        leaves = drawn(array, "tree", Marker.SPHERE_LIST)
        assert sum(len(marker.points) for marker in leaves) == encoder.n_concepts
    assert bool(encoder.n_concepts) == learn


def test_leaves_and_bars_show_what_is_seen_in_the_concepts_colours():
    tree = Hierarchy(np.array([-1, 0, 0, 0]), np.array([-1, 3, 0, 2]))  # id 1 is vacant
    vector, usage = np.array([[0.2, 0, 0, 0.8], [0.4, 0, 0.3, 0.3]], np.float32)
    array = chart(tree, vector, usage)
    colours = concept_colours(4).tolist()
    unseen, rare, common = sorted(drawn(array, "tree", Marker.SPHERE_LIST), key=lambda m: m.scale.x)
    assert not unseen.colors and max(rgb(unseen.color)) < 100
    assert [rgb(colour) for colour in rare.colors + common.colors] == [colours[0], colours[3]]

    (bars,) = (marker for marker in drawn(array, "bars", Marker.LINE_LIST) if marker.colors)
    assert [rgb(colour) for colour in bars.colors[::2]] == [colours[0], colours[3]]
    heights = np.diff([point.z for point in bars.points])[::2]
    assert heights == pytest.approx(markers.BARS_HEIGHT * np.sqrt([0.2, 0.8]))


class Stage:
    """Displays on a node of their own, which the test spins, with the probe as their audience."""

    def __init__(self, rclpy, probe):
        self.probe = probe
        self.namespace = f"/n{os.urandom(4).hex()}"
        self.node = rclpy.create_node("xtree", namespace=self.namespace, context=probe.context)
        self.executor = rclpy.executors.SingleThreadedExecutor(context=probe.context)
        self.executor.add_node(self.node)
        self.displays = displays.Displays(self.node)
        self.encoder = ConceptEncoder()
        self.frames = 0

    def show(self):
        """Show the next frame of a route that is driven again and again, a frame a second."""
        self.executor.spin_once(timeout_sec=0)
        concepts = self.encoder.process(FRAMES[self.frames % len(FRAMES)])
        self.frames += 1
        place = self.encoder.places.observe(concepts, self.frames * 10**9)
        self.displays.show(self.encoder, concepts, place, Header())

    def until(self, condition, what):
        return wait_for(lambda: self.show() or condition(), what, every=0.001)

    def watch(self, kind, topic):
        messages = self.probe.subscribe(kind, f"{self.namespace}/xtree/{topic}")
        self.until(lambda: messages, topic)
        return messages

    def listens(self):
        return any(each.topic_name.endswith("/odom") for each in self.node.subscriptions)


@pytest.fixture
def stage(rclpy, probe):
    stage = Stage(rclpy, probe)
    yield stage
    stage.executor.shutdown()
    stage.node.destroy_node()


@pytest.fixture
def calls(monkeypatch):
    """When each drawing function was called, by name."""
    times = defaultdict(list)

    def spy(module, name):
        real = getattr(module, name)
        monkeypatch.setattr(
            module, name, lambda *args: times[name].append(time.monotonic()) or real(*args)
        )

    for name in ("concept_map", "reconstruction", "gallery", "difference"):
        spy(displays.views, name)
    spy(markers, "chart_markers")
    return times


def test_only_what_is_watched_is_drawn_and_not_for_every_frame(stage, calls):
    for _ in range(20):
        stage.show()
    assert not calls and not stage.listens()
    began = time.monotonic()
    pictures = stage.watch(Image, "view/concepts")
    stage.until(lambda: len(pictures) >= 4, "more pictures")
    assert list(calls) == ["concept_map"] and not stage.listens()
    assert len(calls["concept_map"]) <= 1 + (time.monotonic() - began) / displays.PERIOD


def test_displays_take_turns_when_frames_leave_no_time(stage, calls, monkeypatch):
    for name in ("concepts", "reconstruction", "gallery", "novelty"):
        stage.watch(Image, f"view/{name}")
    stage.watch(MarkerArray, "markers")
    monkeypatch.setattr(displays, "SLACK", 0)
    calls.clear()
    counts = [0]
    stage.until(lambda: counts.append(sum(map(len, calls.values()))) or len(calls) == 5, "a turn")
    assert np.diff(counts).max() == 1


def test_odometry_is_only_listened_to_while_the_markers_are_watched(stage, probe):
    stage.watch(MarkerArray, "markers")
    assert stage.listens()
    probe.node.destroy_subscription(next(probe.node.subscriptions))
    stage.until(lambda: not stage.listens(), "the subscription to end")


@pytest.mark.parametrize("reliability", RELIABILITY)
def test_the_trail_follows_odometry_through_nan_jumps_and_resets(stage, probe, reliability):
    arrays = stage.watch(MarkerArray, "markers")
    qos = QoSProfile(depth=1, reliability=RELIABILITY[reliability])
    wheels = probe.publisher(Odometry, f"{stage.namespace}/odom", qos)

    def drive(message, expected):
        after = len(arrays) + 1
        stage.until(
            lambda: (
                wheels.publish(message) or (arrays[after:] and trail_xs(arrays[-1]) == expected)
            ),
            f"a trail through {expected}",
        )

    drive(odometry(1, 100), [1])
    drive(odometry(math.nan, 101), [1])
    drive(odometry(2, 102), [1, 2])
    stage.displays.reset()
    drive(odometry(2, 103), [2])
    drive(odometry(3, 50), [3])
    drive(odometry(4, 51, "robot1/odom"), [4])
    assert drawn(arrays[-1], "trail", Marker.SPHERE_LIST)[0].header.frame_id == "robot1/odom"
    for array in arrays:
        check_markers(array, ["odom", "robot1/odom"])


def test_a_new_route_gets_posts_and_a_second_lap_gets_lines_to_the_first():
    encoder, trail = ConceptEncoder(), displays.Trail()
    for i, frame in enumerate(2 * FRAMES):
        concepts = encoder.process(frame)
        place = encoder.places.observe(concepts, i * 10**9)
        lap, x = divmod(i, len(FRAMES))
        trail.record((x, lap, 0), concepts.vector, encoder.usage, place)
    array = markers.marker_array(("odom", markers.trail_markers(trail)))
    check_markers(array)

    def lines(name):
        (marker,) = drawn(array, name, Marker.LINE_LIST)
        return np.array([(p.x, p.y, p.z) for p in marker.points]).reshape(-1, 2, 3)

    tops = lines("novelty")[:, 1]
    assert tops[tops[:, 1] == 0, 2].sum() > 1.5 * tops[tops[:, 1] == 1, 2].sum()
    steps = np.diff(lines("revisits"), axis=1)[:, 0]
    assert ((np.abs(steps[:, 0]) <= 2) & (steps[:, 1] == -1)).sum() > len(FRAMES) / 2


def test_the_chart_stands_in_the_frame_that_is_named(rig, probe):
    node = rig(marker_frame="robot1/base_link", persist=False)
    arrays = probe.subscribe(MarkerArray, f"{node.name}/markers")
    wait_for(lambda: node.feed(FRAMES[:1]) and arrays, "markers")
    check_markers(arrays[0], ["robot1/base_link"])
