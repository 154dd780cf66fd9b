"""The node's data topics. A message is built only if someone subscribes to it."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseWithCovarianceStamped
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.qos_overriding_options import QoSOverridingOptions
from sensor_msgs.msg import Image, LaserScan, TimeReference
from std_msgs.msg import Float32, Float32MultiArray, Header, Int32, String

from xtree_ros.ros.messages import (
    image_message,
    pose_message,
    scan_message,
    to_stamp,
    vector_message,
)
from xtree_ros.sources.warn_once import WarnOnce
from xtree_ros.vision.encoder import ConceptEncoder
from xtree_ros.vision.layers.concepts import Concepts
from xtree_ros.vision.layers.layer import Layer
from xtree_ros.vision.layers.surfaces.layer import SurfaceLayer
from xtree_ros.vision.places.changes.event import Event
from xtree_ros.vision.places.place import Place

TOPICS = {
    "concepts": Float32MultiArray,
    "similarity": Float32MultiArray,
    "concept_grid": Image,
    "labels": Image,
    "colours": Float32MultiArray,
    "colour_grid": Image,
    "surfaces": Float32MultiArray,
    "surface_labels": Image,
    "classes": Image,
    "ground": Image,
    "scan": LaserScan,
    "scene": Int32,
    "novelty": Float32,
    "change": Float32,
    "change_mask": Image,
    "events": String,
    "place": TimeReference,
    "pose": PoseWithCovarianceStamped,
    "place_name": String,
}
FIRST_SCANS = 30  # while these are asked for, TF and the calibration may still be on their way
VECTOR_PREFIXES = ("", "colour_", "surface_")  # of the keys of the layers that give vectors


def create_data_publisher(node: Node, kind: type, topic: str, **qos: Any) -> Publisher:
    """Create a publisher that takes the standard QoS overrides."""
    overrides = QoSOverridingOptions.with_default_policies()
    profile = QoSProfile(depth=10, **qos)
    return node.create_publisher(kind, topic, profile, qos_overriding_options=overrides)


def scan_problem(encoder: ConceptEncoder) -> str:
    """Say why the scan has no ranges, if it has none."""
    if encoder.geometry.lens is None:
        return "no camera_info with a calibration has come"
    if encoder.geometry.mount is None:
        return "TF does not put the images' frame on the robot, above its base_link"
    return "the ground is not learned" if encoder.ground.problem else ""


class Outputs:
    """Publishes what the encoder and the place memory make of each frame."""

    def __init__(self, node: Node) -> None:
        self._publishers = {
            name: create_data_publisher(node, kind, f"~/{name}") for name, kind in TOPICS.items()
        }
        latched = DurabilityPolicy.TRANSIENT_LOCAL
        self._vocabulary = create_data_publisher(node, String, "~/vocabulary", durability=latched)
        self._revision: tuple[Any, ...] = ()
        self._announced: dict[str, Any] = {f"{prefix}edition": 0 for prefix in VECTOR_PREFIXES}
        self._scans = 0
        self._say_once = WarnOnce(lambda text: node.get_logger().info(text))

    def vocabulary(self, encoder: ConceptEncoder) -> None:
        """Announce what the vectors' indices, the ids and the classes mean, if that has changed."""
        layers: dict[str, Layer | SurfaceLayer] = {
            "": encoder.patches,
            "colour_": encoder.colours,
            "surface_": encoder.surfaces,
            "scene_": encoder.scenes,
        }
        facts: dict[str, Any] = {
            "identity": encoder.identity,
            "settled": bool(encoder.settled),
            "surfaces_settled": encoder.surfaces.settled,
            "classes": encoder.classes.names,
        }
        revision = (facts, *(layer.revision for layer in layers.values()))
        if revision == self._revision:
            return
        self._revision = revision
        old = self._announced
        new = old | facts
        for prefix, layer in layers.items():
            new[f"{prefix}serials"] = layer.serials().tolist()
        for prefix in VECTOR_PREFIXES:
            if any(new[key] != old.get(key) for key in ("identity", f"{prefix}serials")):
                new[f"{prefix}edition"] += 1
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
        self._send("colour_grid", lambda: _grid_message(concepts.colour_grid, header))
        surface_label = f"surface@{self._announced['surface_edition']}"
        self._send("surfaces", lambda: vector_message(concepts.surface_vector, surface_label))
        self._send("surface_labels", lambda: _labels_message(concepts.surfaces, header))
        self._send("classes", lambda: _labels_message(concepts.classes, header))
        self._send("ground", lambda: self._ground_message(encoder, concepts, header))
        self._send("scan", lambda: self._scan_message(encoder, concepts, header))

    def place(self, place: Place, header: Header) -> None:
        """Publish the novelty and the change, and on a revisit what is known of the place."""
        self._send("novelty", lambda: Float32(data=float(place.novelty)))
        self._send("change", lambda: Float32(data=float(place.change)))
        self._send("change_mask", lambda: _mask_message(place.change_mask(), header))
        self.events(place.events)
        if not place.revisit or place.match is None:
            return
        self._send("place", lambda: _place_message(place, header))
        if pose := place.pose:
            self._send("pose", lambda: pose_message(pose, header.stamp))
        if name := place.match.name:
            self._send("place_name", lambda: String(data=name))

    def events(self, events: Iterable[Event]) -> None:
        """Publish each event as JSON."""
        for event in events:
            self._publishers["events"].publish(String(data=json.dumps(event.facts())))

    def _ground_message(self, encoder: ConceptEncoder, concepts: Concepts, header: Header) -> Image:
        if problem := encoder.ground.problem:
            self._say_once(f"the ground is not learned, as {problem}")
        return image_message(concepts.ground, "32FC1", header)

    def _scan_message(
        self, encoder: ConceptEncoder, concepts: Concepts, header: Header
    ) -> LaserScan | None:
        self._scans += 1
        if self._scans > FIRST_SCANS and (problem := scan_problem(encoder)):
            self._say_once(f"the scan has no ranges, as {problem}")
        return None if concepts.scan is None else scan_message(concepts.scan, header.stamp)

    def _send(self, name: str, build: Callable[[], Any]) -> None:
        publisher = self._publishers[name]
        if publisher.get_subscription_count() and (message := build()) is not None:
            publisher.publish(message)


def _grid_message(grid: np.ndarray, header: Header) -> Image:
    rows, columns, concepts = grid.shape
    return image_message(grid.reshape(rows * columns, concepts), "32FC1", header)


def _labels_message(labels: np.ndarray, header: Header) -> Image:
    return image_message(labels.astype(np.uint16), "mono16", header)  # -1 becomes 65535


def _mask_message(mask: np.ndarray, header: Header) -> Image:
    return image_message(mask * np.uint8(255), "mono8", header)


def _place_message(place: Place, header: Header) -> TimeReference:
    assert place.match is not None
    facts = {"frame": place.frame, "match": place.match.frame, "score": round(place.score, 4)}
    return TimeReference(
        header=header, time_ref=to_stamp(place.match.stamp_ns), source=json.dumps(facts)
    )
