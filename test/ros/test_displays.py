"""When the node draws its pictures and markers, and in which frames."""

import math
import os
import time
from collections import defaultdict

import numpy as np
import pytest
from rclpy.parameter import Parameter
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from visualization_msgs.msg import Marker, MarkerArray

from xtree_ros import ConceptEncoder
from xtree_ros.ros import displays
from xtree_ros.ros.markers import chart, floor
from xtree_ros.vision.places.poses import Pose

from helpers.harness import wait_for
from helpers.markers import check_markers, drawn, points_of, trail_xs
from helpers.scenes import walk

FRAMES = walk(40)


class Stage:
    """Displays on a node of their own, with the probe as their audience."""

    def __init__(self, rclpy, probe, **parameters):
        self.probe = probe
        self.namespace = f"/n{os.urandom(4).hex()}"
        given = [Parameter(name, value=value) for name, value in parameters.items()]
        self.node = rclpy.create_node(
            "xtree", namespace=self.namespace, context=probe.context, parameter_overrides=given
        )
        self.displays = displays.Displays(self.node)
        self.encoder = ConceptEncoder()
        self.frames = 0
        self.pose = self.origin = None

    def show(self):
        """Show the next frame of a route that is driven again and again, a frame a second."""
        self.frames += 1
        frame = FRAMES[self.frames % len(FRAMES)]
        concepts, place = self.encoder.step(frame, self.frames * 10**9, self.pose)
        self.displays.show(self.encoder, concepts, place, Header(), self.origin)

    def until(self, condition, what):
        return wait_for(lambda: self.show() or condition(), what, every=0.01)

    def watch(self, kind, topic):
        messages = self.probe.subscribe(kind, f"{self.namespace}/xtree/{topic}")
        self.until(lambda: messages, topic)
        return messages

    def fresh(self, messages):
        """Return a message that was drawn after now."""
        count = len(messages) + 2
        self.until(lambda: len(messages) >= count, "a new message")
        return messages[-1]


@pytest.fixture
def stage(rclpy, probe, request, monkeypatch):
    monkeypatch.setattr(displays, "MAX_CPU_SHARE", 1)
    stage = Stage(rclpy, probe, **getattr(request, "param", {}))
    yield stage
    stage.node.destroy_node()


@pytest.fixture
def hurried(monkeypatch):
    """Have markers drawn for every frame. Ask for it before `stage`."""
    monkeypatch.setattr(displays, "OFTEN", 0)
    monkeypatch.setattr(displays, "SELDOM", 0)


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
    spy(chart, "chart_markers")
    return times


def test_only_what_is_watched_is_drawn_and_not_for_every_frame(stage, calls):
    for _ in range(20):
        stage.show()
    assert not calls
    began = time.monotonic()
    pictures = stage.watch(Image, "view/concepts")
    stage.until(lambda: len(pictures) >= 4, "more pictures")
    assert list(calls) == ["concept_map"]
    assert len(calls["concept_map"]) <= 1 + (time.monotonic() - began) / displays.OFTEN


def test_displays_take_turns_when_frames_leave_no_time(stage, calls, monkeypatch):
    for name in ("concepts", "reconstruction", "gallery", "novelty"):
        stage.watch(Image, f"view/{name}")
    stage.watch(MarkerArray, "markers")
    monkeypatch.setattr(displays, "MAX_GAP_SHARE", 0)
    calls.clear()
    counts = [0]
    stage.until(lambda: counts.append(sum(map(len, calls.values()))) or len(calls) == 5, "a turn")
    assert np.diff(counts).max() == 1


def test_the_trail_follows_odometry_in_its_own_frame_through_nan_and_resets(hurried, stage):
    arrays = stage.watch(MarkerArray, "markers")
    check_markers(arrays[0], ["odom"])

    def drive(*xs):
        for x in xs:
            stage.displays.on_odometry(Pose(x, 0, 0, "robot1/odom"))
            stage.show()
        check_markers(array := stage.fresh(arrays), ["robot1/odom"])
        return array

    assert trail_xs(drive(1, math.nan)) == []
    array = drive(2, 3)
    assert trail_xs(array) == [1, 2, 3]
    robot = points_of(array, "robot")
    assert robot[:, 0].mean() == pytest.approx(3, abs=0.2)
    assert robot[:, 2].min() > max(floor.REVISIT_HEIGHT, floor.TRAIL_WIDTH)  # not buried
    stage.displays.reset()
    assert trail_xs(drive(4, 5)) == [4, 5]


@pytest.mark.parametrize(
    ("stage", "frames", "place"),
    [({}, ["robot1/odom", "map"], (10, 3)), ({"fixed_frame": "odom"}, ["odom", "odom"], (2, 0))],
    indirect=["stage"],
)
def test_the_map_and_the_trail_need_no_tf_with_a_fixed_frame(frames, place, hurried, stage):
    stage.displays.on_odometry(Pose(2, 0, 0, "robot1/odom"))
    stage.pose, stage.origin = Pose(10, 3, math.pi / 2), Pose(10, 1, math.pi / 2)
    stage.encoder.places.name = "K\u00fcche 2"
    for _ in range(10):
        stage.show()
    markers, saved = (stage.watch(MarkerArray, topic)[-1] for topic in ("markers", "map"))
    check_markers(markers, frames[:1])
    check_markers(saved, frames[1:])
    (name,) = drawn(saved, "names", Marker.TEXT_VIEW_FACING)
    assert name.text == "Kuche 2"
    assert math.dist((name.pose.position.x, name.pose.position.y), place) < 2
    assert points_of(saved, "keyframes")[:, :2].mean(axis=0) == pytest.approx(place, abs=0.1)
