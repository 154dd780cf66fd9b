"""Reading a subscription's queue at a time of the node's own choosing."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node, SubscriptionEventCallbacks
from rclpy.qos import QoSProfile
from rclpy.subscription import Subscription


class _Unattended(ReentrantCallbackGroup):
    def can_execute(self, entity: Any) -> bool:
        return False


def subscribe_unattended(node: Node, kind: type, topic: str, qos: QoSProfile | int) -> Subscription:
    """Subscribe without ever waking the executor. The messages wait for `take_waiting`."""
    return node.create_subscription(
        kind,
        topic,
        lambda _: None,
        qos,
        callback_group=_Unattended(),
        event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
    )


def take_waiting(subscription: Subscription, most: int) -> Iterator[tuple[Any, Mapping[str, Any]]]:
    """Yield the messages in a subscription's queue, each with its info, oldest first."""
    with subscription.handle:
        for _ in range(most):
            if not (taken := subscription.handle.take_message(subscription.msg_type, False)):
                break
            yield taken
