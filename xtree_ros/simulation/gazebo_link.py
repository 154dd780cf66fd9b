"""The Gazebo half of the relay: `python gazebo_link.py SOCKET`.

Gazebo's bindings belong to its own Python, which need not be rclpy's, so this script imports
nothing else and trades plain values with relay_node over an inherited socket.
"""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from importlib import import_module
from multiprocessing.connection import Connection
from types import SimpleNamespace
from typing import Any

from google.protobuf.json_format import ParseDict
from google.protobuf.message import Message
from gz.transport14 import Node


def plain(value: Any) -> Any:
    """Copy a protobuf value into namespaces and lists."""
    if isinstance(value, Message):
        fields = value.DESCRIPTOR.fields
        return SimpleNamespace(**{f.name: plain(getattr(value, f.name)) for f in fields})
    if isinstance(value, Sequence) and not isinstance(value, str | bytes):
        holds_messages = len(value) > 0 and isinstance(value[0], Message)
        return [plain(item) for item in value] if holds_messages else list(value)
    return value


def main() -> None:
    """Take the bridge's entries from the socket, then pass messages until it closes."""
    link, node, sending = Connection(int(sys.argv[1])), Node(), threading.Lock()

    def forward(topic: str, message: Message) -> None:
        with sending, suppress(OSError):
            link.send((topic, plain(message)))

    publishers = {}
    with suppress(EOFError, OSError):
        for entry in link.recv():
            name = entry["gz_type_name"].rpartition(".")[2]
            module = name.replace("Info", "_info").lower()  # camera_info, but laserscan
            kind = getattr(import_module(f"gz.msgs11.{module}_pb2"), name)
            topic = entry["ros_topic_name"]
            if entry["direction"] == "GZ_TO_ROS":
                node.subscribe(kind, entry["gz_topic_name"], partial(forward, topic))
            else:
                publishers[topic] = node.advertise(entry["gz_topic_name"], kind), kind
        while True:
            topic, fields = link.recv()
            publisher, kind = publishers[topic]
            publisher.publish(ParseDict(fields, kind()))
    os._exit(0)  # the bindings' threads can deadlock an orderly exit


if __name__ == "__main__":
    main()
