"""What the installed node has learned is never lost."""

import fcntl
import os
import random
import re
import signal
import time
from pathlib import Path

import numpy as np
import pytest
from std_srvs.srv import Trigger

from xtree_ros import ConceptEncoder
from xtree_ros.storage import model_file

from helpers.harness import Probe
from helpers.node_rig import Rig, refusal
from helpers.scenes import walk

FRAMES = walk(40)
KILLS = int(os.environ.get("XTREE_KILLS", 5))
WITHOUT_ROOTS_RIGHTS = ("setpriv", "--bounding-set=-dac_override") if os.getuid() == 0 else ()


@pytest.fixture
def model(tmp_path):
    """A model of the first ten frames, alone in a folder with a space in its name."""
    path = tmp_path / "my models" / "robot.npz"
    encoder = ConceptEncoder()
    for frame in FRAMES[:10]:
        encoder.process(frame)
    encoder.save(path)
    return path


def assert_learned(path, frames):
    """Check that a file holds the learner of exactly these frames."""
    expected = ConceptEncoder()
    for frame in frames:
        expected.process(frame)
    saved = ConceptEncoder.load(path).learner.state()
    np.testing.assert_equal(vars(saved), vars(expected.learner.state()))


def visible(folder):
    return sorted(path.name for path in folder.iterdir() if path.suffix != ".lock")


def kill(process):
    """kill -9, and remove the shared memory that Fast DDS then leaves behind."""
    process.popen.send_signal(signal.SIGSTOP)
    os.waitpid(process.pid, os.WUNTRACED)  # so that its open files hold still
    held = [os.path.realpath(link) for link in Path(f"/proc/{process.pid}/fd").iterdir()]
    process.stop(signal.SIGKILL)
    for lock in filter(re.compile(r"/dev/shm/fast(rtps|dds)_[0-9a-f]+_el").fullmatch, held):
        for path in (lock, lock.removesuffix("_el")):
            Path(path).unlink(missing_ok=True)


def test_kills_at_random_moments_lose_no_model(start, model):
    """`XTREE_KILLS=200 pytest -k kills` runs the full number."""
    chance, identity, frames_saved = random.Random(0), ConceptEncoder.load(model).identity, 0
    during_a_save = 0
    for _ in range(KILLS):
        with Probe() as probe:  # an old one would first wait for the node that it lost
            node = Rig(start, probe, model_path=model, autosave_period=0.001)
            assert visible(model.parent) == ["robot.npz"]  # the last kill's draft is gone
            node.feed([FRAMES[0], FRAMES[-1]])
            assert node.call("save").success
            end = time.monotonic() + chance.uniform(0, 0.2)
            while time.monotonic() < end:
                node.camera.publish(node.message(chance.choice(FRAMES)))
                time.sleep(chance.uniform(0, 0.005))
            kill(node.process)
        during_a_save += visible(model.parent) != ["robot.npz"]
        saved = ConceptEncoder.load(model)
        assert saved.identity == identity
        assert saved.frames_learned > frames_saved
        frames_saved = saved.frames_learned
    print(f"{during_a_save} of {KILLS} kills came during a save")


def test_autosave_writes_with_no_more_frames_and_a_paused_clock(rig, model):
    node = rig(model_path=model, autosave_period=0, use_sim_time=True)
    node.feed(FRAMES[10:15])
    assert node.status(lambda status: status["frames"] == "5")["saves"] == "0"
    assert node.set("autosave_period", 1).successful
    node.status(lambda status: status["saves"] == "1")
    assert_learned(model, FRAMES[:15])
    node.feed([FRAMES[14]] * 10)  # until the place memory, too, has looked at this view
    assert node.call("save").success
    written = model.stat().st_mtime_ns
    node.feed([FRAMES[14]] * 20)  # a parked robot does not wear its disk
    node.stop()
    assert model.stat().st_mtime_ns == written


def test_a_full_disk_leaves_the_model_whole_and_perception_goes_on(rig, model):
    node, before = rig(model_path=model), model.read_bytes()
    node.limit_files(len(before) // 2)
    node.feed(FRAMES[10:15])
    response = node.call("save")
    assert not response.success
    assert response.message == f"cannot save {model}: File too large"
    assert response.message in node.status(lambda status: status["level"] == 2)["message"]
    assert not node.call("reset").success
    node.feed(FRAMES[15:20])
    assert (model.read_bytes(), visible(model.parent)) == (before, ["robot.npz"])
    node.limit_files()
    assert node.call("save").success
    node.status(lambda status: status["level"] != 2)
    assert_learned(model, FRAMES[:20])


def test_a_read_only_folder_is_reported_at_once_and_on_exit(rig, model):
    before = model.read_bytes()
    model.parent.chmod(0o555)
    node = rig(model_path=model, wrapper=WITHOUT_ROOTS_RIGHTS)
    assert "Permission denied" in node.status(lambda status: status["level"] == 2)["message"]
    assert node.answer(FRAMES[10]).any()
    node.process.popen.send_signal(signal.SIGINT)
    assert f"cannot save {model}: Permission denied" in refusal(node.process)
    assert model.read_bytes() == before


def test_frames_are_answered_while_a_save_hangs(rig, probe, model):
    """The node opens its lock file as it saves, and opening a leased file waits for the lease."""
    lock = model.with_name(f".{model.name}.lock")
    lock.symlink_to(lock)  # cannot be opened at the start
    node = rig(model_path=model)
    lock.unlink()
    leased = os.open(lock, os.O_RDONLY | os.O_CREAT)
    fcntl.fcntl(leased, fcntl.F_SETSIG, signal.SIGURG)  # which is ignored, unlike SIGIO
    fcntl.fcntl(leased, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    client = probe.client(Trigger, f"{node.name}/save")
    node.wait(client.service_is_ready, "the service")
    saving = client.call_async(Trigger.Request())
    try:
        node.feed(FRAMES[10:30])
        assert not saving.done()
    finally:
        os.close(leased)
    node.wait(saving.done, "the save")
    assert saving.result().success


def test_a_file_that_cannot_be_used_stops_the_node_and_is_left_alone(start, model, monkeypatch):
    advice = {"damaged": "backup", "foreign": "a new path", "newer": "Upgrade"}
    paths = {name: model.with_stem(name) for name in advice}
    paths["damaged"].write_bytes(model.read_bytes()[:-100])
    paths["foreign"].write_text("a map of the warehouse")
    encoder = ConceptEncoder.load(model)
    monkeypatch.setattr(model_file, "VERSION", model_file.VERSION + 1)
    encoder.save(paths["newer"])
    before = {path: path.read_bytes() for path in model.parent.iterdir()}
    for name, path in paths.items():
        message = refusal(start("xtree_node", model_path=path))
        assert str(path) in message and advice[name] in message
    message = refusal(start("xtree_node", model_path=model, max_concepts=17))
    assert "max_concepts" in message and "17" in message and "another model_path" in message
    assert {path: path.read_bytes() for path in before} == before


def test_one_node_learns_into_a_file_and_frozen_nodes_share_it(rig, start, model, tmp_path):
    learner = rig(model_path=model)
    (tmp_path / "link.npz").symlink_to(model)
    assert "another node" in refusal(start("xtree_node", model_path=tmp_path / "link.npz"))
    written = model.stat().st_mtime_ns
    frozen = rig(model_path=model, learn=False, autosave_period=0.001)
    vectors = frozen.feed([*FRAMES[10:], FRAMES[10]])
    np.testing.assert_array_equal(vectors[0], vectors[-1])
    assert "another node" in frozen.set("learn", True).reason
    assert frozen.get("learn") == {"learn": False}
    for service in ("save", "reset"):
        response = frozen.call(service)
        assert not response.success and "learn is false" in response.message
    assert frozen.status(lambda status: status["frames"] == "31")["keyframes"] == "0"
    frozen.stop()
    learner.stop()
    assert (model.stat().st_mtime_ns, visible(model.parent)) == (written, ["robot.npz"])


def test_switching_learn_loses_nothing(rig, model):
    node = rig(model_path=model, learn=False, autosave_period=0)
    node.feed(FRAMES[30:])
    assert node.set("learn", True).successful
    node.feed(FRAMES[10:20])
    assert node.set("learn", False).successful
    node.feed(FRAMES[30:])
    node.status(lambda status: (status["saves"], status["message"]) == ("1", "frozen"))
    assert_learned(model, FRAMES[:20])
    assert node.set("learn", True).successful
    node.feed(FRAMES[20:25])
    node.stop()
    assert_learned(model, FRAMES[:25])


def test_a_model_that_another_program_puts_there_is_not_overwritten(rig, model):
    node = rig(model_path=model)
    node.feed(FRAMES[10:15])
    ConceptEncoder(preset="paper").save(model)
    theirs, ours = model.read_bytes(), model.with_name("robot.conflict-1.npz")
    assert node.call("save").message == f"saved {ours}"
    node.status(lambda status: status["level"] == 1 and str(ours) in status["message"])
    node.feed(FRAMES[15:20])
    node.stop()
    assert model.read_bytes() == theirs
    assert_learned(ours, FRAMES[:20])


def test_every_reset_keeps_the_old_model(rig, model):
    node = rig(model_path=model)
    lives = [FRAMES[:15], FRAMES[20:25]]
    kept = [model.with_name(f"robot.before-reset-{n}.npz") for n in (1, 2)]
    for frames, path in zip([FRAMES[10:15], lives[1]], kept, strict=True):
        node.feed(frames)
        response = node.call("reset")
        assert response.success and str(path) in response.message
    node.feed(FRAMES[30:33])
    node.stop()
    for path, frames in zip([*kept, model], [*lives, FRAMES[30:33]], strict=True):
        assert_learned(path, frames)


def test_without_persist_only_a_named_model_is_read_and_nothing_is_written(rig, model, ros_home):
    default = ros_home / "xtree_ros/scratch/xtree.npz"
    ConceptEncoder.load(model).save(default)
    before = model.read_bytes(), default.read_bytes()
    for named in ({}, {"model_path": model}):
        node = rig(namespace=None if named else "/scratch", persist=False, **named)
        assert any(node.editions()[0]["serials"]) == bool(named)
        node.feed(FRAMES[10:13])
        assert "persist is false" in node.call("save").message
        assert node.call("reset").success
        node.stop()
    assert (model.read_bytes(), default.read_bytes()) == before
    assert len([*model.parent.iterdir(), *default.parent.iterdir()]) == 2
