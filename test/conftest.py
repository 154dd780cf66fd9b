"""Keeps the tests' ROS traffic on this host and their files out of the user's ROS_HOME."""

import os
import re
import signal
from contextlib import ExitStack
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import pytest

from helpers.harness import Probe, Process, executable, private_ros_environment

os.environ.update(private_ros_environment(), ROS_PYTHON_CHECK_FIELDS="1")

TESTS = Path(__file__).parent
# rosdep has no hypothesis for RHEL, so package.xml cannot ask for it.
HYPOTHESIS_IMPORT = re.compile(r"^(from|import) hypothesis\b", re.MULTILINE)
# The files that cannot be imported without a module. They are left out and named, since a skip at
# the top of a test file would end the whole run under ROS's own pytest plugin.
FILES_THAT_NEED = {
    "rclpy": [
        "ros/test_node*.py",
        "ros/test_camera_node.py",
        "ros/test_rviz*.py",
        "ros/test_displays.py",
        "ros/test_markers.py",
    ],
    "hypothesis": [
        str(path.relative_to(TESTS))
        for path in TESTS.rglob("test_*.py")
        if HYPOTHESIS_IMPORT.search(path.read_text())
    ],
}
LEFT_OUT = {module: files for module, files in FILES_THAT_NEED.items() if not find_spec(module)}
collect_ignore_glob = [pattern for files in LEFT_OUT.values() for pattern in files]


def pytest_terminal_summary(terminalreporter):
    for module, files in LEFT_OUT.items():
        terminalreporter.write_line(f"Left out, as {module} is not installed: {', '.join(files)}")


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
