"""A subscription whose topic, type and durability adapt to whoever publishes."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription

from xtree_ros.ros.executor import subscribe_on_demand
from xtree_ros.ros.messages import message_type


class _Offer(NamedTuple):
    """What is published on one topic."""

    topic: str
    kind: str
    latched: bool


class AdaptiveSubscription:
    """Reads the first of some topics that has a publisher of one of some types.

    Until one has, it waits on the topic with the shortest name, for the first type.
    It is best effort, which fits every publisher, unless all of them latch their last message.

    Attributes:
        subscription: What the executor must catch up on before `take`, or None once it is closed.
    """

    def __init__(
        self,
        node: Node,
        topics: Sequence[str],
        kinds: Sequence[str],
        depth: int,
        latched: bool = False,
    ) -> None:
        self._node, self._topics, self._kinds, self._depth = node, topics, kinds, depth
        self._offer = _Offer(min(topics, key=len), kinds[0], latched)
        self._always_latched = latched
        self._messages: deque[Any] = deque()
        self.subscription: Subscription | None = None
        self.match_publishers()

    @property
    def topic(self) -> str:
        return self._offer.topic

    def match_publishers(self) -> None:
        """Look at the publishers, and subscribe again if they need it."""
        offer = next(filter(None, map(self._offered, self._topics)), self._offer)
        if self.subscription and offer == self._offer:
            return
        self.close()
        self._offer = offer
        if offer.latched:
            qos = QoSProfile(depth=self._depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        else:
            qos = QoSProfile(depth=self._depth, reliability=ReliabilityPolicy.BEST_EFFORT)
        self.subscription = subscribe_on_demand(
            self._node, message_type(offer.kind), offer.topic, self._messages.append, qos
        )

    def take(self) -> Iterator[Any]:
        """Yield the messages that the executor has caught up on, oldest first."""
        while self._messages:
            yield self._messages.popleft()

    def close(self) -> None:
        """Unsubscribe, until the next `match_publishers`."""
        if self.subscription:
            self._node.destroy_subscription(self.subscription)
            self.subscription = None

    def _offered(self, topic: str) -> _Offer | None:
        publishers = self._node.get_publishers_info_by_topic(topic)
        for kind in self._kinds:
            if found := [each.qos_profile for each in publishers if each.topic_type == kind]:
                latched = all(qos.durability == DurabilityPolicy.TRANSIENT_LOCAL for qos in found)
                return _Offer(topic, kind, latched or self._always_latched)
        return None
