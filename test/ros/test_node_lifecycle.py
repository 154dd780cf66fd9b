"""The installed node under a lifecycle manager, and in a terminal that closes."""

import os
import pty
import signal

from lifecycle_msgs.msg import Transition
from sensor_msgs.msg import Image

from xtree_ros import ConceptEncoder
from xtree_ros.storage.file_lock import LockedFile

from helpers.harness import wait_for
from helpers.scenes import walk

FRAMES = walk(12)


def change(node, name):
    """Ask for a transition by its number, as Nav2's manager does, and return the state after it."""
    transition = Transition(id=getattr(Transition, f"TRANSITION_{name.upper()}"))
    done = node.call("change_state", transition=transition).success
    return done, node.call("get_state").current_state.label


def is_free(path):
    file = LockedFile(path)
    try:
        file.claim()
    except OSError:
        return False
    file.release()
    return True


def test_a_manager_takes_the_node_through_its_life(rig, probe, tmp_path):
    path, other = tmp_path / "model.npz", tmp_path / "other.npz"
    path.write_text("a map of the warehouse")
    node = rig(autostart=False, camera=False, model_path=path)
    assert "not configured" in node.call("save").message
    assert change(node, "configure") == (False, "unconfigured") and is_free(path)
    node.process.wait_for_log("is not an xtree_ros model")
    path.unlink()
    assert change(node, "configure") == (True, "inactive") and not is_free(path)
    assert not probe.node.count_subscribers(node.topic)
    assert change(node, "activate") == (True, "active")
    node.camera = probe.publisher(Image, node.topic)
    node.feed(FRAMES[:5])

    assert change(node, "deactivate") == (True, "inactive")
    assert ConceptEncoder.load(path).frames_learned == 5
    wait_for(lambda: not node.camera.get_subscription_count(), "the node to unsubscribe")
    assert node.status(lambda status: status["message"] == "inactive")["level"] == 0
    assert not node.set("model_path", str(other)).successful
    assert change(node, "cleanup") == (True, "unconfigured") and is_free(path)

    ConceptEncoder(max_concepts=24).save(other)
    assert node.set("model_path", str(other)).successful
    assert change(node, "configure")[0] and change(node, "activate")[0]
    assert node.get("max_concepts") == {"max_concepts": 24}
    node.stream_until_answered(FRAMES[0])
    assert change(node, "active_shutdown") == (True, "finalized") and is_free(other)
    assert ConceptEncoder.load(other).frames_learned == 1
    node.stop()


def test_neither_a_senseless_transition_nor_a_full_disk_loses_the_model(rig, tmp_path):
    node = rig(model_path=tmp_path / "model.npz")
    assert change(node, "configure") == (False, "active")
    node.feed(FRAMES)
    node.limit_files(5000)
    assert change(node, "deactivate") == (True, "inactive")
    assert change(node, "cleanup") == (False, "inactive")
    node.limit_files()
    assert change(node, "cleanup") == (True, "unconfigured")
    assert ConceptEncoder.load(tmp_path / "model.npz").frames_learned == len(FRAMES)


def test_closing_the_terminal_saves(rig, tmp_path):
    window, terminal = pty.openpty()
    attach = f'exec setsid --ctty "$@" <>{os.ttyname(terminal)} >&0 2>&0'
    node = rig(model_path=tmp_path / "model.npz", wrapper=("sh", "-c", attach, "sh"))
    os.close(terminal)
    node.feed(FRAMES)
    os.close(window)
    assert node.process.wait() == 0
    assert ConceptEncoder.load(tmp_path / "model.npz").frames_learned == len(FRAMES)


def test_under_nohup_the_node_goes_on(rig):
    node = rig(wrapper=["nohup"])
    node.process.popen.send_signal(signal.SIGHUP)
    assert node.feed(FRAMES)[-1].any()
