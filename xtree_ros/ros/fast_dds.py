"""Receiving large frames whole from a camera that runs Fast DDS with its stock settings.

Such a sender has 512 kB of shared memory, so part of every larger frame has to be sent again, and
after 2 GiB of that its resending breaks down. A receiver that asks for its data over UDP, with a
socket buffer that holds a frame, gives it no cause to resend.
"""

from __future__ import annotations

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import NamedTemporaryFile

from rclpy.utilities import get_rmw_implementation_identifier

from xtree_ros.share import KILTED, dds_profile_variable, has_own_dds_profile, rclpy_release

STOCK_SHARED_MEMORY = 512 * 1024  # bytes: the largest frame that a stock sender has room for
LEAST_BUFFER = 2**20  # bytes: one 640x480 colour frame
WANTED_BUFFER = 16 * 2**20  # bytes: two 1920x1080 colour frames
RAISE_LIMIT = f"sudo sysctl -w net.core.rmem_max={WANTED_BUFFER}"

PROFILE = """<?xml version="1.0" encoding="UTF-8"?>
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>frames</transport_id>
      <type>UDPv4</type>
      <receiveBufferSize>{buffer}</receiveBufferSize>
      {interfaces}
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="xtree" is_default_profile="true">
    <rtps>
      <defaultUnicastLocatorList><locator><udpv4/></locator></defaultUnicastLocatorList>
      <listenSocketBufferSize>{buffer}</listenSocketBufferSize>
      {transports}
    </rtps>
  </participant>
</profiles>
"""
LOOPBACK_ONLY = "<interfaceWhiteList><address>127.0.0.1</address></interfaceWhiteList>"
OWN_TRANSPORT = (
    "<userTransports><transport_id>frames</transport_id></userTransports>"
    "<useBuiltinTransports>false</useBuiltinTransports>"
)


@contextmanager
def receiving_profile() -> Iterator[None]:
    """Give the node that is made inside this block a profile, unless the user has one."""
    buffer = receive_buffer()
    if has_own_dds_profile() or buffer < LEAST_BUFFER:  # UDP with a small buffer gains nothing
        yield
        return
    with NamedTemporaryFile("w", prefix="xtree-fastdds-", suffix=".xml") as file:
        file.write(_profile(buffer))
        file.flush()
        os.environ[variable := dds_profile_variable()] = file.name
        try:
            yield
        finally:
            del os.environ[variable]


def buffer_advice() -> str:
    """Say how to raise the kernel's limit, if that is what keeps large frames from arriving."""
    buffer = receive_buffer()
    if buffer >= LEAST_BUFFER or "fastrtps" not in get_rmw_implementation_identifier():
        return ""
    return (
        f"frames this large may be lost, as the kernel limits a receive buffer to {buffer} bytes. "
        f"Run `{RAISE_LIMIT}` and restart the node."
    )


def receive_buffer() -> int:
    """Return how many of the wanted bytes the kernel grants a socket."""
    with socket.socket(type=socket.SOCK_DGRAM) as trial:
        trial.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, WANTED_BUFFER)
        return trial.getsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF) // 2  # Linux doubles it


def _profile(buffer: int) -> str:
    """Return a profile under which discovery reaches as far as it would without one.

    Where discovery is kept to this host, ROS puts transports of its own in place of the built-in
    ones, and only a transport of ours can have the buffer. ROS_LOCALHOST_ONLY keeps to the host by
    allowing loopback alone, so ours must do the same, unless this ROS ignores that variable.

    The whole node asks for UDP. If only its subscriptions did, Fast DDS would give them the next
    port without checking that it is free, and a Discovery Server holds that one.
    """
    loopback_only = os.environ.get("ROS_LOCALHOST_ONLY") == "1" and rclpy_release() < KILTED
    this_host = loopback_only or os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE") == "LOCALHOST"
    return PROFILE.format(
        buffer=buffer,
        interfaces=LOOPBACK_ONLY if loopback_only else "",
        transports=OWN_TRANSPORT if this_host else "",
    )
