"""A subscription whose topic, type and durability follow whoever publishes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription

from xtree_ros.ros.listener import message_type
from xtree_ros.ros.queues import subscribe_unattended, take_waiting


class _Offer(NamedTuple):
    topic: str
    kind: str
    latched: bool


class Following:
    """Reads the first of some topics that has a publisher of one of some types.

    Until one has, it waits on the topic with the shortest name, for the first type.
    It is best effort, which fits every publisher, unless all of them latch their last message.
    It never wakes the executor, which would cost several times as much as `take`.
    """

    def __init__(
        self, node: Node, topics: Sequence[str], kinds: Sequence[str], depth: int, latched: bool
    ) -> None:
        self._node, self._topics, self._kinds, self._depth = node, topics, kinds, depth
        self._offer = _Offer(min(topics, key=len), kinds[0], latched)
        self._always_latched = latched
        self._subscription: Subscription | None = None
        self.follow()

    @property
    def topic(self) -> str:
        return self._offer.topic

    def follow(self) -> None:
        """Look at the publishers, and subscribe again if they need it."""
        offer = next(filter(None, map(self._offered, self._topics)), None)
        if self._subscription and offer in (None, self._offer):
            return
        self.close()
        topic, kind, latched = self._offer = offer or self._offer
        qos = QoSProfile(depth=self._depth, reliability=ReliabilityPolicy.BEST_EFFORT)
        if latched:
            qos = QoSProfile(depth=self._depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._subscription = subscribe_unattended(self._node, message_type(kind), topic, qos)

    def take(self) -> Iterator[Any]:
        """Yield the messages that are waiting, oldest first."""
        if self._subscription:
            yield from (message for message, _ in take_waiting(self._subscription, self._depth))

    def close(self) -> None:
        """Unsubscribe, until the next `follow`."""
        if self._subscription:
            self._node.destroy_subscription(self._subscription)
            self._subscription = None

    def _offered(self, topic: str) -> _Offer | None:
        publishers = self._node.get_publishers_info_by_topic(topic)
        for kind in self._kinds:
            if found := [each.qos_profile for each in publishers if each.topic_type == kind]:
                latched = all(qos.durability == DurabilityPolicy.TRANSIENT_LOCAL for qos in found)
                return _Offer(topic, kind, latched or self._always_latched)
        return None
