"""`xtree demo`, run as a user runs it."""

import json
import os
import signal
from pathlib import Path

import cv2
import pytest

from xtree_ros.cli.main import main
from xtree_ros.share import share_folder
from xtree_ros.sources import open_recording

from helpers.family import Family
from helpers.harness import wait_for
from helpers.scenes import walk

RUNNING = "Hz"  # in the progress bar


def progressing(demo):
    wait_for(lambda: RUNNING in demo.log or demo.popen.poll() is not None, "progress")
    assert demo.popen.poll() is None


def test_it_learns_from_a_folder_and_leaves_the_saved_model_alone(rclpy, tmp_path, ros_home):
    folder, out = tmp_path / "my frames: #1", tmp_path / "my results"
    folder.mkdir()
    for number, frame in enumerate(walk(45)):
        cv2.imwrite(str(folder / f"{number}.png"), frame)
    with Family("demo", "--source", folder, "--out", out, "--max-concepts", 24) as demo:
        assert demo.wait() == 0
        assert not demo.members()
    summary = json.loads((out / "summary.json").read_text())
    assert 0 < summary["frames"] <= summary["frames_sent"] == 45
    assert 0 < summary["n_concepts"] <= 24
    assert 30 < summary["node_peak_memory_mb"] < 200
    assert summary["keyframes"] > 0 and summary["n_colours"] == 0  # the frames are grey
    assert all(cv2.imread(str(out / name)).std() > 20 for name in ("overview.png", "place.png"))
    assert not ros_home.exists()


def test_ctrl_c_keeps_the_results_and_nothing_leaves_this_host(rclpy, tmp_path):
    wide_open = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", "ROS_STATIC_PEERS": "127.0.0.1"}
    with Family("demo", "--duration", 600, "--out", tmp_path, **wide_open) as demo:
        progressing(demo)
        _, env = demo.member("camera_node")
        assert env["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
        assert "ROS_STATIC_PEERS" not in env
        assert env["ROS_DOMAIN_ID"] != os.environ["ROS_DOMAIN_ID"]
        assert demo.stop(signal.SIGINT) == 0
        assert not demo.members() and not Path(env["ROS_HOME"]).exists()
    assert json.loads((tmp_path / "summary.json").read_text())["frames"] > 0


def test_killing_it_leaves_no_process_and_no_scratch_folder(rclpy, tmp_path):
    with Family("demo", "--duration", 600, "--out", tmp_path) as demo:
        progressing(demo)
        _, env = demo.member("xtree_node")
        demo.stop(signal.SIGKILL)
        wait_for(lambda: not demo.members(), "the nodes to end")
    assert not Path(env["ROS_HOME"]).exists()


def test_a_node_that_fails_is_reported_in_its_own_words(rclpy, tmp_path):
    (tmp_path / "0.png").write_bytes(b"not a picture")
    with Family("demo", "--source", tmp_path, "--out", tmp_path / "out") as demo:
        assert demo.wait() == 1
        assert not demo.members()
    assert "camera_node ended" in demo.log and "no usable frame" in demo.log
    assert "Traceback" not in demo.log


@pytest.mark.parametrize(
    ("flags", "cause"), [(["--source", "nowhere"], "nowhere"), (["--levels", "0"], "levels")]
)
def test_bad_input_is_refused_before_anything_starts(flags, cause, tmp_path, capsys):
    assert main(["demo", "--out", str(tmp_path / "out"), *flags]) == 1
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("duration", ["0", "-1", "nan", "inf", "soon"])
def test_a_senseless_duration_is_refused(duration, capsys):
    with pytest.raises(SystemExit):
        main(["demo", "--duration", duration])
    assert "seconds above 0" in capsys.readouterr().err


def test_the_clip_is_small_and_whole():
    path = share_folder() / "sim" / "clip.mp4"
    recording = open_recording(path)
    assert path.stat().st_size < 2_000_000
    assert sum(frame.pixels is not None for frame in recording.frames()) == recording.length >= 300
