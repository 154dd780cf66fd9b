"""An executor that lets a node read some subscriptions at a time of its own choosing.

Each time that rclpy's executor wakes, it goes through every service, timer and subscription of the
node, and it wakes twice for each message. Poses and TF come several times as often as frames, so
they wait in the middleware's queue until a frame needs them.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.executors import SingleThreadedExecutor, TimeoutException
from rclpy.node import Node, SubscriptionEventCallbacks
from rclpy.qos import QoSProfile
from rclpy.subscription import Subscription

MAX_CATCH_UP = 100  # messages of one subscription, so that a flood cannot hold the node for good


class _OnDemand(ReentrantCallbackGroup):
    """Marks a subscription that does not wake the executor."""


class CatchUpExecutor(SingleThreadedExecutor):
    """Runs the callbacks of `subscribe_on_demand` only within `catch_up`."""

    _catching_up: Collection[Subscription] | None = None

    def can_execute(self, entity: Any) -> bool:
        if self._catching_up is None:
            wanted = not isinstance(entity.callback_group, _OnDemand)
        else:
            wanted = entity in self._catching_up
        return wanted and super().can_execute(entity)

    def catch_up(self, subscriptions: Collection[Subscription]) -> None:
        """Pass the messages that are waiting for these subscriptions to their callbacks."""
        before, self._catching_up = self._catching_up, subscriptions
        try:
            for _ in range(MAX_CATCH_UP):
                if not self._run_ready_callbacks():
                    break
        finally:
            self._catching_up = before

    def _run_ready_callbacks(self) -> bool:
        """Take one message from each subscription that has one, and say whether any had."""
        ran = False
        with suppress(TimeoutException):
            while True:
                task, _, _ = self.wait_for_ready_callbacks(timeout_sec=0)
                task()
                task.result()  # raises what the callback raised
                ran = True
        return ran


def executor_of(node: Node) -> CatchUpExecutor:
    """Return the executor of a node that `runner.run` is spinning."""
    assert isinstance(node.executor, CatchUpExecutor)
    return node.executor


def subscribe_on_demand(
    node: Node, kind: type, topic: str, callback: Callable[[Any], None], qos: QoSProfile | int
) -> Subscription:
    """Subscribe, and leave the messages waiting until `catch_up` asks for them."""
    return node.create_subscription(
        kind,
        topic,
        lambda message: callback(message),  # rclpy cannot inspect a built-in such as `append`
        qos,
        callback_group=_OnDemand(),
        event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
    )
