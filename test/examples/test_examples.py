"""The examples that use the vectors run as their docstrings say."""

import subprocess
import sys

import cv2
import numpy as np
import pytest

from xtree_ros.cli.main import main

from helpers.harness import Process, wait_for
from helpers.paths import EXAMPLES
from helpers.recordings import write_folder
from helpers.scenes import walk


def test_discrete_states_tell_two_kinds_of_view_apart(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    upright = [cv2.resize(rng.integers(0, 256, (1, 24), np.uint8), (96, 96)) for _ in range(60)]
    write_folder(tmp_path / "clip", (upright + [frame.T for frame in upright]) * 2)
    assert main(["run", "clip", "--out", "first", "--max-scenes", "8"]) == 0
    assert main(["run", "clip", "--out", "results", "--model", "first/model.npz", "--frozen"]) == 0
    command = [sys.executable, EXAMPLES / "discrete_state.py", "results/vectors.npz"]
    lines = subprocess.check_output(command, text=True).splitlines()
    states = np.loadtxt(lines, int, delimiter=",", skiprows=1)[:, 1].reshape(2, 2, 60)
    assert 0 <= states.min() < states.max() < 8
    assert not set(states[:, 0].flat) & set(states[:, 1].flat)


def test_only_novel_frames_are_saved(rig, tmp_path):
    pytest.importorskip("cv_bridge", reason="needs cv_bridge (python3-cv-bridge)")
    node, known = rig(recent_seconds=1), walk(60, step=0.1)
    node.feed(known + known[:20])
    command = [sys.executable, EXAMPLES / "save_novel_frames.py", "--ros-args"]
    command += ["-r", f"__ns:={node.namespace}"]
    command += ["-p", f"folder:={tmp_path}", "-p", "threshold:=0.5"]
    with Process(command) as saver:
        wait_for(lambda: node.camera.get_subscription_count() == 2, "the example")
        node.feed(known[20:])
        sent = {}
        for frame in walk(500, seed=1, step=0.1):
            node.answer(frame)
            sent[node.stamp_ns] = frame
            if saver.log.count("saved") >= 3:
                break
        assert saver.stop() == 0
    saved = {int(path.stem.replace(".", "")): path for path in tmp_path.glob("*.png")}
    assert len(saved) >= 3 and set(saved) <= set(sent)
    for stamp_ns, path in saved.items():
        assert np.array_equal(cv2.imread(str(path))[..., 0], sent[stamp_ns])
