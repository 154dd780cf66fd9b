"""The topics that people look at, drawn now and then, and only while someone subscribes."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from nav_msgs.msg import Odometry
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from xtree_ros.ros import markers
from xtree_ros.ros.messages import image_message, to_nanoseconds
from xtree_ros.vision import views
from xtree_ros.vision.drawing.trail import Trail
from xtree_ros.vision.encoder import ConceptEncoder
from xtree_ros.vision.layers.concepts import Concepts
from xtree_ros.vision.places.memory import Place

PERIOD = 0.2  # seconds between two messages on a topic
GALLERY_PERIOD = 1.0
DUTY = 0.05  # a display that is slow to draw waits longer, to stay under this share of the time
SLACK = 0.1  # the share of the gap between frames after which no further display is begun
# Best effort connects to reliable and best-effort odometry alike.
ODOMETRY_QOS = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)


class Seen(NamedTuple):
    """What is known about one frame."""

    encoder: ConceptEncoder
    concepts: Concepts
    place: Place
    header: Header


@dataclass
class Display:
    """One topic, and when its next message is due on the monotonic clock."""

    publisher: Publisher
    draw: Callable[[Seen], Image | MarkerArray]
    period: float
    due: float = -math.inf


class Displays:
    """Owns a node's `~/view/...` and `~/markers`, and its `odom` input."""

    def __init__(self, node: Node) -> None:
        self._node = node
        about = ParameterDescriptor(
            description="The TF frame in which the tree and the bar chart stand", read_only=True
        )
        self._frame = node.declare_parameter("marker_frame", "odom", about).value
        if not self._frame:
            raise ValueError("marker_frame must name a TF frame, such as odom")
        self._markers = node.create_publisher(MarkerArray, "~/markers", 1)
        self._displays = [
            self._view("concepts", lambda seen: views.concept_map(seen.concepts)),
            self._view(
                "reconstruction", lambda seen: views.reconstruction(seen.encoder, seen.concepts)
            ),
            self._view("novelty", lambda seen: views.difference(seen.concepts, seen.place)),
            self._view("gallery", lambda seen: views.gallery(seen.encoder), GALLERY_PERIOD),
            Display(self._markers, self._draw_markers, PERIOD),
        ]
        self._last_frame = -math.inf
        self._listener: Subscription | None = None
        self._odometry: Odometry | None = None
        self._trail = Trail()
        self._trail_header = Header()

    def show(
        self, encoder: ConceptEncoder, concepts: Concepts, place: Place, header: Header
    ) -> None:
        """Take in a frame, and publish the most overdue displays that there is time for."""
        now = time.monotonic()
        deadline = now + SLACK * (now - self._last_frame)
        self._last_frame = now
        self._listen(self._markers.get_subscription_count() > 0)
        if self._odometry is not None:
            at = self._odometry.pose.pose.position
            self._trail.record((at.x, at.y, at.z), concepts.vector, encoder.usage, place)

        for display in sorted(self._displays, key=lambda display: display.due):
            if display.due <= now and display.publisher.get_subscription_count():
                began = time.thread_time()
                display.publisher.publish(display.draw(Seen(encoder, concepts, place, header)))
                display.due = now + max(display.period, (time.thread_time() - began) / DUTY)
                if time.monotonic() > deadline:
                    break

    def reset(self) -> None:
        """Forget the trail, whose colours belong to a vocabulary that has gone."""
        self._trail = Trail()

    def _view(
        self, name: str, picture: Callable[[Seen], np.ndarray], period: float = PERIOD
    ) -> Display:
        publisher = self._node.create_publisher(Image, f"~/view/{name}", 1)
        return Display(
            publisher, lambda seen: image_message(picture(seen), "bgr8", seen.header), period
        )

    def _draw_markers(self, seen: Seen) -> MarkerArray:
        vector, usage = seen.concepts.vector, seen.encoder.usage
        chart = markers.chart_markers(seen.encoder.learner.hierarchy(), vector, usage)
        return markers.marker_array(
            (self._frame, chart),
            (self._trail_header.frame_id or self._frame, markers.trail_markers(self._trail)),
        )

    def _listen(self, wanted: bool) -> None:
        """Subscribe to odometry only while it is drawn: each message wakes the whole node."""
        if wanted and self._listener is None:
            self._listener = self._node.create_subscription(
                Odometry, "odom", self._on_odometry, ODOMETRY_QOS
            )
        elif not wanted and self._listener is not None:
            self._node.destroy_subscription(self._listener)
            self._listener = self._odometry = None

    def _on_odometry(self, odometry: Odometry) -> None:
        """Start a new trail when a recording loops, a simulation restarts or the frame changes."""
        new, old = odometry.header, self._trail_header
        jumped = to_nanoseconds(new.stamp) < to_nanoseconds(old.stamp) - 10**9
        if jumped or new.frame_id != old.frame_id:
            self.reset()
        self._odometry, self._trail_header = odometry, new
