"""The world and `xtree sim`, on real Gazebo. `make gazebo harmonic` installs both versions."""

import base64
import json
import os
import re
import signal
import subprocess
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
import yaml

from xtree_ros.cli.main import main
from xtree_ros.share import share_folder
from xtree_ros.simulation import gazebo

from helpers.family import Family
from helpers.harness import DEADLINE, Probe, Process, wait_for
from helpers.paths import ROOT

BRIDGE = yaml.safe_load((share_folder() / "config" / "bridge.yaml").read_text())
INSTALLS = ROOT / ".gazebo"
SLOW = 5 * DEADLINE


def installed(version):
    if not (INSTALLS / version / "ready").exists():
        pytest.skip(f"needs Gazebo {version.title()}: run `make gazebo harmonic`")
    return INSTALLS / version


@pytest.mark.parametrize("version", ["harmonic", "ionic"])
def test_the_world_loads_and_has_every_bridged_topic(version):
    install = installed(version)
    env = gazebo.environment(install) | {"GZ_PARTITION": os.urandom(8).hex()}

    def topic(*arguments):
        command = [install / "bin" / "gz", "topic", *arguments]
        return subprocess.check_output(command, env=env, text=True, timeout=SLOW)

    with Process(gazebo.server_command(install), env=env) as server:
        wanted = {entry["gz_topic_name"] for entry in BRIDGE}
        wait_for(lambda: wanted <= set(topic("-l").split()), "the bridge's topics", SLOW)
        for entry in BRIDGE:
            role = "Publishers" if entry["direction"] == "GZ_TO_ROS" else "Subscribers"
            about = topic("-i", "-t", entry["gz_topic_name"])
            assert re.search(rf"{role} \[.*\n.*, {entry['gz_type_name']}\n", about), about
        image = json.loads(
            topic("-e", "-n", "1", "--json-output", "-t", "/xtree_sim/image").splitlines()[0]
        )
        assert {"key": "frame_id", "value": ["camera_optical"]} in image["header"]["data"]
        pixels = np.frombuffer(base64.b64decode(image["data"]), np.uint8).reshape(-1, 3)
        assert np.ptp(pixels, axis=1).mean() > 20  # colourful, so the texture was found
        assert not re.search(r"\[Err\]|\[error\]", server.log)


def test_the_window_fits_a_laptop_and_looks_at_the_whole_house():
    sim = share_folder() / "sim"
    gui = ElementTree.fromstring(
        f"<gui>{(sim / 'gui.config').read_text().partition('?>')[2]}</gui>"
    )
    width, height = (int(gui.findtext(f"window/{side}")) for side in ("width", "height"))
    assert width <= 1366 - 70 and height <= 768 - 70
    *eye, _, pitch, yaw = map(float, gui.findtext("plugin/camera_pose").split())
    ahead = np.array([np.cos(yaw) * np.cos(pitch), np.sin(yaw) * np.cos(pitch), -np.sin(pitch)])
    right = np.array([np.sin(yaw), -np.cos(yaw), 0])
    rooms = yaml.safe_load((sim / "plan.yaml").read_text())["rooms"].values()
    corners = np.pad(np.reshape([room["area"] for room in rooms], (-1, 2)), ((0, 0), (0, 1))) - eye
    half = np.tan(np.radians(float(gui.findtext("plugin/horizontal_fov")) / 2)) * (corners @ ahead)
    across, up = corners @ right / half, corners @ np.cross(right, ahead) / half * width / height
    assert -1 < across.min() < -0.7 and 0.7 < across.max() < 1 and np.abs(up).max() < 0.9


def test_a_short_drive(rclpy, tmp_path, ros_home):
    where = {"XTREE_GAZEBO": str(installed("ionic"))}
    with Family("sim", "--duration", 8, "--out", tmp_path, **where) as sim:
        assert sim.wait(SLOW) == 0
        assert not sim.members()
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["frames"] > 30 and summary["n_concepts"] >= 30
    assert summary["distance_m"] > 1 and summary["collisions"] == 0
    assert summary["rooms"] == ["corridor"] and 0.2 < summary["min_clearance_m"] < 1
    assert all(
        cv2.imread(str(tmp_path / name)).std() > 10 for name in ("overview.png", "route.png")
    )
    assert not ros_home.exists()


def test_the_relay_serves_the_bridge_file_and_a_kill_leaves_nothing(rclpy, tmp_path, monkeypatch):
    from xtree_ros.ros.messages import message_type

    where = {"XTREE_GAZEBO": str(installed("ionic"))}
    with Family("sim", "--duration", 600, "--out", tmp_path, **where) as sim:
        wait_for(lambda: "Hz" in sim.log, "progress", SLOW)
        _, env = sim.member("relay_node")
        assert env["GZ_IP"] == "127.0.0.1"
        monkeypatch.setenv("ROS_DOMAIN_ID", env["ROS_DOMAIN_ID"])
        with Probe() as probe:
            heard = {
                name: probe.subscribe(message_type(entry["ros_type_name"]), f"/xtree_sim/{name}")
                for entry in BRIDGE
                if (name := entry["ros_topic_name"]) != "tf"  # only ros_gz_bridge carries TF
            }
            wait_for(lambda: all(heard.values()), "a message on each topic")
            topics = {name for name, _ in probe.node.get_topic_names_and_types()}
        odometry = heard["odom"][0]
        assert (odometry.header.frame_id, odometry.child_frame_id) == ("odom", "base_link")
        assert heard["scan"][0].header.frame_id == "lidar"
        outside = {name for name in topics if not name.startswith("/xtree_sim/")}
        assert outside <= {"/diagnostics", "/parameter_events", "/rosout"}
        sim.stop(signal.SIGKILL)
        wait_for(lambda: not sim.members(), "Gazebo and the nodes to end")


def test_a_missing_gazebo_says_what_to_install(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("XTREE_GAZEBO", str(tmp_path))
    assert main(["sim"]) == 1
    message = capsys.readouterr().err
    assert "make sim" in message and "gz-sim9" in message


def test_a_missing_gl_driver_says_what_to_install(monkeypatch, capsys):
    monkeypatch.setenv("XTREE_GAZEBO", str(installed("ionic")))
    monkeypatch.setattr(gazebo, "find_library", lambda name: None)
    assert main(["sim"]) == 1
    assert "apt install libegl1" in capsys.readouterr().err
