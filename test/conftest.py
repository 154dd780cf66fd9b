"""Keeps the tests' ROS traffic on this host and their files out of the user's ROS_HOME."""

import os
import signal
from contextlib import ExitStack
from functools import partial
from importlib.util import find_spec

import pytest

from helpers.harness import Probe, Process, executable, private_ros_environment

os.environ.update(private_ros_environment(), ROS_PYTHON_CHECK_FIELDS="1")

# A skip at the top of a test file would end the whole run under ROS's own pytest plugin.
NEED_ROS = ["ros/test_node*.py", "ros/test_camera_node.py", "ros/test_rviz*.py"]
collect_ignore_glob = [] if find_spec("rclpy") else NEED_ROS


def pytest_terminal_summary(terminalreporter):
    if collect_ignore_glob:
        terminalreporter.write_line(f"Left out, as ROS 2 is not installed: {', '.join(NEED_ROS)}")


@pytest.fixture(autouse=True, scope="session")
def hang_up():
    """Under nohup, the programs that the tests start would inherit its deafness to SIGHUP."""
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.fixture(autouse=True)
def ros_home(tmp_path_factory, monkeypatch):
    """This test's ROS_HOME, which does not exist until something writes to it."""
    home = tmp_path_factory.getbasetemp() / "ros_home" / os.urandom(8).hex()
    monkeypatch.setenv("ROS_HOME", str(home))
    monkeypatch.delenv("ROS_LOG_DIR", raising=False)
    return home


@pytest.fixture(scope="session")
def rclpy():
    return pytest.importorskip("rclpy", reason="needs ROS 2: source it, or install [standalone]")


@pytest.fixture
def probe(rclpy):
    """A node in the test's process that publishes, subscribes and calls services over DDS."""
    with Probe() as probe:
        yield probe


@pytest.fixture
def start(rclpy):
    """start("xtree_node", namespace="/a", remap={...}, learn=False) runs an installed node."""
    with ExitStack() as processes:

        def start(name, *ros_args, namespace=None, remap=None, wrapper=(), **parameters):
            command = [*wrapper, executable(name), "--ros-args", *ros_args]
            rules = {**({"__ns": namespace} if namespace else {}), **(remap or {})}
            for flag, pairs in (("-r", rules), ("-p", parameters)):
                for key, value in pairs.items():
                    command += [flag, f"{key}:={value}"]
            return processes.enter_context(Process(command))

        yield start


@pytest.fixture
def rig(start, probe):
    """rig(learn=False) starts xtree_node in its own namespace, connected to a camera."""
    from helpers.node_rig import Rig

    return partial(Rig, start, probe)
