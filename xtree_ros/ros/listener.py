"""A node for a program that keeps its own loop."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import rclpy
from rclpy.executors import SingleThreadedExecutor

from xtree_ros.ros.messages import message_type


class Listener:
    """Subscribes reliably and with a long queue, so that what it counts is what was sent."""

    def __init__(self, namespace: str) -> None:
        self._context = rclpy.Context()
        self._context.init(args=[])
        self.node = rclpy.create_node(
            "listener", namespace=namespace, context=self._context, start_parameter_services=False
        )
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)

    def subscribe(self, type_name: str, topic: str, callback: Callable[[Any], None]) -> None:
        """Have `spin_once` pass on a topic's messages."""
        self.node.create_subscription(message_type(type_name), topic, callback, 100)

    def spin_once(self) -> None:
        """Handle one message, or return after a tenth of a second."""
        self._executor.spin_once(timeout_sec=0.1)

    def close(self) -> None:
        """Leave the graph."""
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.try_shutdown()
