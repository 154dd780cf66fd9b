"""The node's data topics. A message is built only if someone subscribes to it."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any

import numpy as np
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.qos_overriding_options import QoSOverridingOptions
from sensor_msgs.msg import Image, TimeReference
from std_msgs.msg import Float32, Float32MultiArray, Header, String

from xtree_ros.ros.messages import image_message, to_stamp, vector_message
from xtree_ros.vision.encoder import ConceptEncoder
from xtree_ros.vision.layers.concepts import Concepts
from xtree_ros.vision.places.memory import Place

TOPICS = {
    "concepts": Float32MultiArray,
    "similarity": Float32MultiArray,
    "concept_grid": Image,
    "labels": Image,
    "novelty": Float32,
    "place": TimeReference,
}


def overridable(node: Node, kind: type, topic: str, **qos: Any) -> Publisher:
    """Create a publisher that takes the standard QoS overrides."""
    overrides = QoSOverridingOptions.with_default_policies()
    profile = QoSProfile(depth=10, **qos)
    return node.create_publisher(kind, topic, profile, qos_overriding_options=overrides)


class Outputs:
    """Publishes what the encoder and the place memory make of each frame."""

    def __init__(self, node: Node) -> None:
        self._publishers = {
            name: overridable(node, kind, f"~/{name}") for name, kind in TOPICS.items()
        }
        latched = DurabilityPolicy.TRANSIENT_LOCAL
        self._vocabulary = overridable(node, String, "~/vocabulary", durability=latched)
        self._checked: tuple[str, int] | None = None
        self._meaning: dict[str, Any] = {}
        self._edition = 0

    def vocabulary(self, encoder: ConceptEncoder) -> None:
        """Announce what the vectors' places mean, if that has changed."""
        revision = (encoder.identity, encoder.learner.revision)
        if revision == self._checked:
            return
        self._checked = revision
        meaning = {"identity": encoder.identity, "serials": encoder.learner.serials().tolist()}
        if meaning != self._meaning:
            self._meaning = meaning
            self._edition += 1
            self._vocabulary.publish(String(data=json.dumps({"edition": self._edition, **meaning})))

    def concepts(self, encoder: ConceptEncoder, concepts: Concepts, header: Header) -> None:
        """Publish one frame's vectors, after any change in their meaning."""
        self.vocabulary(encoder)
        label = f"concept@{self._edition}"
        self._send("concepts", lambda: vector_message(concepts.vector, label))
        self._send("similarity", lambda: vector_message(concepts.similarity, label))
        self._send("concept_grid", lambda: _grid_message(concepts.grid, header))
        self._send("labels", lambda: _labels_message(concepts.labels, header))

    def place(self, place: Place, header: Header) -> None:
        """Publish the novelty, and on a revisit the two frames that it joins."""
        self._send("novelty", lambda: Float32(data=float(place.novelty)))
        if place.revisit:
            self._send("place", lambda: _place_message(place, header))

    def _send(self, name: str, build: Callable[[], Any]) -> None:
        publisher = self._publishers[name]
        if publisher.get_subscription_count():
            publisher.publish(build())


def _grid_message(grid: np.ndarray, header: Header) -> Image:
    return image_message(grid.reshape(-1, grid.shape[-1]), "32FC1", header)


def _labels_message(labels: np.ndarray, header: Header) -> Image:
    return image_message(labels.astype(np.uint16), "mono16", header)  # -1 becomes 65535


def _place_message(place: Place, header: Header) -> TimeReference:
    assert place.match is not None
    joined = {"frame": place.frame, "match": place.match.frame, "score": round(place.score, 4)}
    return TimeReference(
        header=header, time_ref=to_stamp(place.match.stamp_ns), source=json.dumps(joined)
    )
