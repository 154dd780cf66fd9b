"""The image subscription: the newest frame, with a QoS that follows the camera's."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from rclpy.node import Node, SubscriptionEventCallbacks
from rclpy.qos import (
    QoSCompatibility,
    QoSPolicyKind,
    QoSProfile,
    ReliabilityPolicy,
    qos_check_compatible,
)
from rclpy.qos_overriding_options import QoSOverridingOptions
from rclpy.subscription import Subscription
from sensor_msgs.msg import CompressedImage, Image

from xtree_ros.ros.fast_dds import STOCK_SHARED_MEMORY, buffer_advice
from xtree_ros.sources.decode import decode_compressed, decode_image
from xtree_ros.sources.transports import (
    COMPRESSED_TRANSPORTS,
    COMPRESSED_TYPE,
    RAW_TYPE,
    VIDEO_TRANSPORTS,
)
from xtree_ros.vision.exposure import Exposure

QUEUE_DEPTH = 2  # with 1, a middleware that does not number its messages would hide every skip


class CameraInput:
    """Holds the newest frames until they are taken, and counts those that it passes over.

    Best effort loses large frames, and a reliable subscription gets nothing from a best-effort
    camera. So it is reliable unless a publisher is not, or a QoS override decides.

    `on_waiting` is called for the first frame that comes after each `take`.
    """

    def __init__(
        self,
        node: Node,
        transport: str,
        overrides: Mapping[str, Any],
        on_waiting: Callable[[], object],
    ) -> None:
        self._node, self._on_waiting = node, on_waiting
        self._raw = transport == "raw"
        self._name = "image" if self._raw else f"{node.resolve_topic_name('image')}/{transport}"
        self.topic = node.resolve_topic_name(self._name)
        override = f"qos_overrides.{self.topic}.subscription.reliability"
        self._reliability_given = override in overrides
        self._waiting: deque[Any] = deque(maxlen=2)
        self._skipped = 0
        self._behind = False  # whether more than one frame was waiting last time
        self._advice = buffer_advice()  # given at the first frame that is large enough to need it
        self._publishers: list[Any] = []
        self._last_number: int | None = None
        self._exposure = Exposure()
        self.subscription = self._subscribe(ReliabilityPolicy.RELIABLE)
        self.match_publishers()

    @property
    def reliability(self) -> str:
        """The subscription's reliability, spelt as in a QoS override."""
        return self.subscription.qos_profile.reliability.name.lower()

    def decode(self, message: Any, colour: bool) -> np.ndarray:
        """Return a message's picture, in grey unless colour is wanted, or raise FrameError."""
        return (decode_image if self._raw else decode_compressed)(message, self._exposure, colour)

    def take(self) -> list[Any]:
        """Return the newest frame. After a single hold-up, return the one before it too."""
        frames = list(self._waiting)
        self._waiting.clear()
        was_behind, self._behind = self._behind, len(frames) > 1
        if was_behind and self._behind:
            self._skipped += 1
            return frames[1:]
        return frames

    def take_skipped(self) -> int:
        """Return how many frames were passed over or lost since the last call."""
        skipped, self._skipped = self._skipped, 0
        return skipped

    def close(self) -> None:
        """Unsubscribe."""
        self._node.destroy_subscription(self.subscription)

    def match_publishers(self) -> None:
        """Look at the topic's publishers, and subscribe again if they need another QoS."""
        self._publishers = publishers = self._node.get_publishers_info_by_topic(self.topic)
        if publishers and not self._reliability_given:
            lossy = ReliabilityPolicy.BEST_EFFORT in (p.qos_profile.reliability for p in publishers)
            wanted = ReliabilityPolicy.BEST_EFFORT if lossy else ReliabilityPolicy.RELIABLE
            if wanted != self.subscription.qos_profile.reliability:
                self._node.destroy_subscription(self.subscription)
                self.subscription = self._subscribe(wanted)

    def why_silent(self) -> str:
        """Say why no frames come, and which image topics do have a publisher."""
        kinds = {publisher.topic_type for publisher in self._publishers}
        wanted = RAW_TYPE if self._raw else COMPRESSED_TYPE
        ours = self.subscription.qos_profile
        fits = [qos_check_compatible(publisher.qos_profile, ours) for publisher in self._publishers]
        misfits = [reason for verdict, reason in fits if verdict == QoSCompatibility.ERROR]
        if not kinds:
            cause = f"nothing publishes {self.topic}"
        elif videos := kinds & VIDEO_TRANSPORTS.keys():
            cause = _republish(self.topic, min(videos))
        elif wanted not in kinds:
            cause = f"{self.topic} carries {', '.join(sorted(kinds))}, not {wanted}"
        elif misfits:
            misfit = misfits[0].removeprefix("ERROR: ").rstrip(";")
            cause = f"the qos_overrides do not fit the publisher of {self.topic} ({misfit})"
        else:
            cause = f"{self.topic} has a publisher, but it sends nothing that arrives"
        others = sorted(self._other_cameras())
        if not others:
            return f"no frames: {cause}. No other image topic is published in this ROS_DOMAIN_ID."
        return f"no frames: {cause}. Image topics to try: {', '.join(others)}"

    def _other_cameras(self) -> list[str]:
        """Return the arguments that would select each image topic, but for this node's outputs."""
        own = {publisher.topic_name for publisher in self._node.publishers}
        found = []
        for topic, kinds in self._node.get_topic_names_and_types():
            if topic in own or not self._node.count_publishers(topic):
                continue
            base, _, transport = topic.rpartition("/")
            if (videos := VIDEO_TRANSPORTS.keys() & kinds) and topic != self.topic:
                found.append(f"({_republish(topic, min(videos))})")
            elif RAW_TYPE in kinds and not (self._raw and topic == self.topic):
                found.append(f"image:={topic}" + ("" if self._raw else " image_transport:=raw"))
            elif COMPRESSED_TYPE in kinds and (self._raw or topic != self.topic):
                if base and transport in COMPRESSED_TRANSPORTS:
                    found.append(f"image:={base} image_transport:={transport}")
                else:
                    found.append(f"image/compressed:={topic} image_transport:=compressed")
        return found

    def _subscribe(self, reliability: ReliabilityPolicy) -> Subscription:
        self._last_number = None
        policies = [QoSPolicyKind.HISTORY, QoSPolicyKind.DEPTH, QoSPolicyKind.DURABILITY]
        if self._reliability_given:
            policies.append(QoSPolicyKind.RELIABILITY)
        receive: Any = self._receive
        if not hasattr(Subscription, "CallbackType"):  # Humble passes no message info
            receive = partial(self._receive, info={})
        return self._node.create_subscription(
            Image if self._raw else CompressedImage,
            self._name,
            receive,
            QoSProfile(depth=QUEUE_DEPTH, reliability=reliability),
            qos_overriding_options=QoSOverridingOptions(policies),
            event_callbacks=SubscriptionEventCallbacks(
                incompatible_qos=lambda _: self.match_publishers(), use_default_callbacks=False
            ),
        )

    def _receive(self, message: Any, info: Mapping[str, Any]) -> None:
        self._count_lost(info.get("publication_sequence_number"))
        if self._advice and len(message.data) > STOCK_SHARED_MEMORY:
            self._node.get_logger().warning(self._advice)
            self._advice = ""
        if not self._waiting:
            self._on_waiting()
        elif len(self._waiting) == self._waiting.maxlen:
            self._skipped += 1
        self._waiting.append(message)

    def _count_lost(self, number: int | None) -> None:
        """Count the frames that never left the middleware, by the gap in its numbers."""
        gap = number - self._last_number - 1 if number and self._last_number else 0
        self._last_number = number
        # Each publisher has numbers of its own, so with several a gap means nothing.
        if gap > 0 and max(len(self._publishers), self._node.count_publishers(self.topic)) < 2:
            self._skipped += gap


def _republish(topic: str, kind: str) -> str:
    transport = VIDEO_TRANSPORTS[kind]
    return (
        f"{topic} carries video, which `ros2 run image_transport republish --ros-args "
        f"-p in_transport:={transport} -p out_transport:=raw -r in/{transport}:={topic} "
        "-r out:=/decoded` turns into image:=/decoded"
    )
