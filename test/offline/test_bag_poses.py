"""Which of a bag's topics give its frames their poses, and what `xtree run` says of that."""

import json

import numpy as np
import pytest

from xtree_ros.cli.main import main
from xtree_ros.sources.finding import one_source
from xtree_ros.sources.recording import Choices, SourceError

from helpers import circuit
from helpers.circuit import CAMERA_INFO, ODOMETRY, PLAIN_POSE, POSE, TF, error, fix, ns, odometry
from helpers.scenes import walk
from helpers.wire import image

FRAMES = walk(30, step=0.1)
ODOM = ODOMETRY, 1, odometry  # a topic's type, the ticks between its messages, and what makes them
AMCL = POSE, 20, fix
ELSEWHERE = POSE, 20, lambda seconds: fix(seconds + 10)
ON_TF = (
    TF,
    1,
    lambda t: circuit.Fields(
        transforms=circuit.tf_odometry(t).transforms + circuit.tf_correction(t).transforms
    ),
)


@pytest.fixture(params=["ros2", "ros1"])
def bag(request, tmp_path):
    """bag(topics) writes six seconds at 20 ticks a second."""
    pytest.importorskip("rosbags", reason="needs rosbags")
    from rosbags import rosbag1, rosbag2

    from xtree_ros.sources.bags.serialised import type_store

    def write(topics, camera="/camera/image", behind=0):
        def picture(seconds):
            fields = image(FRAMES[round(5 * seconds)], "mono8")
            fields.data = np.frombuffer(fields.data, np.uint8)
            return circuit.Fields(**vars(fields), header=circuit.header(seconds - behind, "camera"))

        topics = topics | {camera: ("sensor_msgs/msg/Image", 4, picture)}
        ros1 = request.param == "ros1"
        store = type_store("ros1" if ros1 else "cdr")
        serialize = store.serialize_ros1 if ros1 else store.serialize_cdr
        path = tmp_path / ("drive.bag" if ros1 else "drive")
        with rosbag1.Writer(path) if ros1 else rosbag2.Writer(path, version=8) as writer:
            for order, (topic, (kind, every, make)) in enumerate(topics.items()):
                connection = writer.add_connection(topic, kind, typestore=store)
                for tick in range(0, 120, every):
                    message = circuit.for_rosbags(store, kind, make(tick / 20))
                    writer.write(connection, ns(tick / 20) + order, serialize(message, kind))
        return path

    return write


def read(path, pose_topic=None, odom_topic=None):
    recording = one_source(path).open(Choices(pose_topic=pose_topic, odom_topic=odom_topic))
    return [frame.situation for frame in recording.frames()], " ".join(recording.warnings)


@pytest.mark.parametrize(
    ("topics", "source", "unused"),
    [
        ({"/odom": ODOM, "/amcl_pose": AMCL, "/initialpose": ELSEWHERE}, "/amcl_pose", ""),
        ({"/odom": ODOM, "/tf": (TF, 2, circuit.tf_correction)}, "TF", ""),
        ({"/tf": ON_TF, "/goal_pose": (PLAIN_POSE, 20, lambda t: fix(0, PLAIN_POSE))}, "TF", ""),
        ({"/slam/out": (ODOMETRY, 2, lambda t: fix(t, ODOMETRY))}, "/slam/out", ""),
        ({"/odom": ODOM, "/at": (PLAIN_POSE, 20, lambda t: fix(t, PLAIN_POSE))}, "/at", ""),
        ({"/odom": ODOM, "/amcl_pose": AMCL, "/gps/pose": ELSEWHERE}, "/amcl_pose", "/gps/pose"),
        ({"/tf": ON_TF, "/a": ELSEWHERE, "/b": ELSEWHERE}, "TF", "none of /a, /b"),
    ],
    ids=["amcl", "correction", "tf", "odometry in map", "PoseStamped", "two", "undecided"],
)
def test_every_frame_gets_its_pose(bag, topics, source, unused):
    situations, warnings = read(bag(topics))
    assert max(error(each.pose, number / 5) for number, each in enumerate(situations)) < 1e-3
    assert {each.pose_source for each in situations} == {source}
    assert unused in warnings and bool(warnings) == bool(unused)


@pytest.mark.parametrize(
    "own",
    [{"/robot1/odom": ODOM, "/robot1/pose": AMCL}, {"/robot1/tf": ON_TF}],
    ids=["topics", "tf"],
)
def test_another_robot_is_left_out(bag, own):
    others = {"/robot2/amcl_pose": ELSEWHERE, "/robot2/tf": (TF, 1, lambda t: ON_TF[2](t + 10))}
    situations, warnings = read(bag(own | others, camera="/robot1/image"))
    assert max(error(each.pose, number / 5) for number, each in enumerate(situations)) < 1e-3
    assert "/robot2/amcl_pose is not used" in warnings


def test_the_user_can_name_a_source_or_none(bag):
    path = bag({"/odom": ODOM, "/amcl_pose": ELSEWHERE, "/tf": ON_TF})
    assert error(read(path, pose_topic="/tf")[0][10].pose, 2) < 1e-3
    assert read(path, pose_topic="")[0][10].pose.odometry
    assert read(path, "", "")[0][10].pose is None
    with pytest.raises(SourceError, match="for --odom-topic it has /amcl_pose, /odom, /tf"):
        read(path, odom_topic="/wheels")


def test_a_wrong_clock_gives_no_poses_and_is_named(bag):
    situations, warnings = read(bag({"/odom": ODOM, "/amcl_pose": AMCL}, behind=3))
    assert not any(each.pose for each in situations) and "3.0 s behind" in warnings


def test_the_mount_and_the_lens_come_with_the_frames(bag):
    mount = TF, 120, lambda t: circuit.tf(t, "base_link", "camera", 0.1, 0, circuit.OPTICAL, 0.5)
    info = CAMERA_INFO, 4, lambda _: circuit.camera_info()
    lens, mount = read(bag({"/tf_static": mount, "/camera/camera_info": info}))[0][0].geometry
    assert lens.fx == pytest.approx(0.7) and mount.position == (0.1, 0, 0.5)


def test_run_and_show_say_where_the_poses_came_from(bag, tmp_path, capsys):
    assert main(["run", str(bag({"/tf": ON_TF})), "--out", str(tmp_path / "out")]) == 0
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    places = summary["places"]
    assert summary["pose_sources"] == ["TF"] and summary["places_with_pose"] == places > 10
    assert f"30 frames came with a pose, from TF. {places} of" in capsys.readouterr().out
    assert main(["show", str(tmp_path / "out" / "model.npz")]) == 0
    assert f"places with pose {places} pose source TF" in " ".join(capsys.readouterr().out.split())
