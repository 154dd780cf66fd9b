"""The node's data topics. A message is built only if someone subscribes to it."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseWithCovarianceStamped
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.qos_overriding_options import QoSOverridingOptions
from sensor_msgs.msg import Image, TimeReference
from std_msgs.msg import Float32, Float32MultiArray, Header, Int32, String

from xtree_ros.ros.messages import image_message, pose_message, to_stamp, vector_message
from xtree_ros.vision.encoder import ConceptEncoder
from xtree_ros.vision.layers.concepts import Concepts
from xtree_ros.vision.places.place import Place

TOPICS = {
    "concepts": Float32MultiArray,
    "similarity": Float32MultiArray,
    "concept_grid": Image,
    "labels": Image,
    "colours": Float32MultiArray,
    "scene": Int32,
    "novelty": Float32,
    "change": Float32,
    "place": TimeReference,
    "pose": PoseWithCovarianceStamped,
    "place_name": String,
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
        self._checked: tuple[Any, ...] = ()
        self._announced: dict[str, Any] = {"edition": 0, "colour_edition": 0}

    def vocabulary(self, encoder: ConceptEncoder) -> None:
        """Announce what the vectors' indices and the scenes' ids mean, if that has changed."""
        layers = encoder.patches, encoder.colours, encoder.scenes
        revision = (encoder.identity, encoder.settled, *(layer.revision for layer in layers))
        if revision == self._checked:
            return
        self._checked, old = revision, self._announced
        new = {**old, "identity": encoder.identity, "settled": bool(encoder.settled)}
        for prefix, layer in zip(("", "colour_", "scene_"), layers, strict=True):
            new[f"{prefix}serials"] = layer.serials().tolist()
        for prefix in ("", "colour_"):
            meaning = ("identity", f"{prefix}serials")
            new[f"{prefix}edition"] += any(new[key] != old.get(key) for key in meaning)
        if new != old:
            self._announced = new
            self._vocabulary.publish(String(data=json.dumps(new)))

    def concepts(self, encoder: ConceptEncoder, concepts: Concepts, header: Header) -> None:
        """Publish one frame's vectors, after any change in their meaning."""
        self.vocabulary(encoder)
        label = f"concept@{self._announced['edition']}"
        colour_label = f"colour@{self._announced['colour_edition']}"
        self._send("concepts", lambda: vector_message(concepts.vector, label))
        self._send("colours", lambda: vector_message(concepts.colour, colour_label))
        self._send("scene", lambda: Int32(data=int(concepts.scene)))
        self._send("similarity", lambda: vector_message(concepts.similarity, label))
        self._send("concept_grid", lambda: _grid_message(concepts.grid, header))
        self._send("labels", lambda: _labels_message(concepts.labels, header))

    def place(self, place: Place, header: Header) -> None:
        """Publish the novelty and the change, and on a revisit what is known of the place."""
        self._send("novelty", lambda: Float32(data=float(place.novelty)))
        self._send("change", lambda: Float32(data=float(place.change)))
        if not place.revisit or place.match is None:
            return
        self._send("place", lambda: _place_message(place, header))
        if pose := place.pose:
            self._send("pose", lambda: pose_message(pose, header.stamp))
        if name := place.match.name:
            self._send("place_name", lambda: String(data=name))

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
