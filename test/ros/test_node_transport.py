"""How large frames reach the installed node from a camera with Fast DDS's stock settings."""

import os
import re
import socket
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import cv2
import pytest
from rclpy.utilities import get_rmw_implementation_identifier
from sensor_msgs.msg import Image

from xtree_ros.ros import fast_dds
from xtree_ros.share import (
    DDS_FILES,
    DDS_VARIABLES,
    KILTED,
    camera_environment,
    dds_profile_variable,
    rclpy_release,
)

from helpers.node_rig import BEST_EFFORT
from helpers.scenes import walk

SMALL = walk(1)[0]
LARGE = cv2.cvtColor(cv2.resize(SMALL, (640, 480)), cv2.COLOR_GRAY2RGB)
LOOPBACK = "0100007F"
OWN_PROFILE = """<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <participant profile_name="robot" is_default_profile="true"><rtps><defaultUnicastLocatorList>
    <locator><udpv4><port>{port}</port></udpv4></locator>
  </defaultUnicastLocatorList></rtps></participant>
</profiles>"""
LOW_LIMIT = """
import runpy, sys
from xtree_ros.ros import fast_dds
fast_dds.receive_buffer = lambda: 212992
runpy.run_path(sys.argv.pop(1), run_name="__main__")
"""


@pytest.fixture(autouse=True)
def stock(monkeypatch):
    if "fastrtps" not in get_rmw_implementation_identifier():
        pytest.skip("needs Fast DDS")
    for name in DDS_VARIABLES:
        monkeypatch.delenv(name, raising=False)


def bound(node):
    """Return the address, in the kernel's spelling, of each UDP port that the node has open."""
    own = {os.path.realpath(link) for link in Path(f"/proc/{node.process.pid}/fd").iterdir()}
    rows = (line.split() for line in Path("/proc/net/udp").read_text().splitlines()[1:])
    ours = (r[1] for r in rows if f"/proc/{node.process.pid}/fd/socket:[{r[9]}]" in own)
    return {int(local[-4:], 16): local[:8] for local in ours}


@pytest.mark.parametrize("variable", ["ROS_LOCALHOST_ONLY", "ROS_AUTOMATIC_DISCOVERY_RANGE"])
def test_a_large_frame_needs_no_resending_and_discovery_stays_here(
    rig, probe, monkeypatch, variable
):
    """Best effort resends nothing, and a node that is stopped cannot make room for the sender."""
    if fast_dds.receive_buffer() < fast_dds.LEAST_BUFFER:
        pytest.skip(f"needs `{fast_dds.RAISE_LIMIT}`")
    if variable != "ROS_LOCALHOST_ONLY":
        if os.environ.get("ROS_DISTRO") == "humble":
            pytest.skip(f"needs a ROS that knows {variable}")
        monkeypatch.delenv("ROS_LOCALHOST_ONLY")
    node = rig(camera=False)
    node.camera = probe.publisher(Image, node.topic, BEST_EFFORT)
    node.stream_until_answered(SMALL)
    message = node.message(LARGE, "rgb8")
    with node.paused():
        node.camera.publish(message)
    node.wait(lambda: node.heard["labels"][-1].header == message.header, "the large frame")
    assert not re.search("rmem_max|Error|PROFILES_FILE", node.process.log)

    ports, multicast = bound(node), 7400 + 250 * int(os.environ["ROS_DOMAIN_ID"])
    listening = {ports[port] for port in ports if multicast < port < multicast + 250}
    assert listening
    if variable == "ROS_LOCALHOST_ONLY" and rclpy_release() < KILTED:  # which ignores it
        assert listening == {LOOPBACK}
    else:
        assert multicast not in ports and LOOPBACK not in listening


def test_the_node_hears_although_another_program_holds_its_usual_port(rig, probe):
    """A Discovery Server holds the port after that of a node's discovery, in domain 0."""
    first = 7410 + 250 * int(os.environ["ROS_DOMAIN_ID"])
    with ExitStack() as held:
        for port in range(first + 1, first + 12, 2):
            with suppress(OSError):  # the probe has one of them
                held.enter_context(socket.socket(type=socket.SOCK_DGRAM)).bind(("127.0.0.1", port))
        rig().stream_until_answered(SMALL)


def test_a_users_own_profile_is_the_one_in_force(rig, monkeypatch, tmp_path):
    with socket.socket(type=socket.SOCK_DGRAM) as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    (tmp_path / "robot.xml").write_text(OWN_PROFILE.format(port=port))
    monkeypatch.setenv(dds_profile_variable(), str(tmp_path / "robot.xml"))
    assert port in bound(rig())


@pytest.mark.parametrize("sign", [*DDS_VARIABLES, *DDS_FILES])
def test_no_way_of_setting_fast_dds_up_is_overridden(sign, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    assert camera_environment()
    if sign in DDS_FILES:
        Path(sign).touch()
    else:
        monkeypatch.setenv(sign, "theirs")
    before = dict(os.environ)
    with fast_dds.receiving_profile():
        assert dict(os.environ) == before and not camera_environment()


def test_a_low_kernel_limit_is_named_once_and_only_for_large_frames(rig):
    node = rig(wrapper=(sys.executable, "-c", LOW_LIMIT))
    node.answer(SMALL)
    assert "rmem_max" not in node.process.log
    node.feed(node.message(LARGE, "rgb8") for _ in range(3))
    node.stop()
    assert node.process.log.count("sudo sysctl -w net.core.rmem_max=") == 1
