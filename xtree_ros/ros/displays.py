"""The topics that people look at, drawn now and then, and only while someone subscribes."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from rclpy.node import Node
from rclpy.publisher import Publisher
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from xtree_ros.ros.declare import declare
from xtree_ros.ros.markers import chart, floor
from xtree_ros.ros.markers.shapes import marker_array
from xtree_ros.ros.messages import image_message
from xtree_ros.vision import views
from xtree_ros.vision.drawing.trail import Position, Trail
from xtree_ros.vision.encoder import ConceptEncoder
from xtree_ros.vision.layers.concepts import Concepts
from xtree_ros.vision.layers.surfaces.cells import Cells
from xtree_ros.vision.places.changes.event import Event
from xtree_ros.vision.places.place import Place
from xtree_ros.vision.places.poses import Pose
from xtree_ros.vision.settings import Spec

OFTEN = 0.2  # seconds between two messages of a display that follows the frames
SELDOM = 1.0  # and of one that shows the model, which changes slowly
MAX_CPU_SHARE = 0.05  # for each display: one that is slow to draw comes less often
MAX_GAP_SHARE = 0.1  # of the gap between frames, after which no further display is begun
# The sizes of the docks in the shipped RViz files. RViz garbles a picture that it has to shrink.
FRAME_BOX = (480, 360)
NOVELTY_BOX = (480, 225)
COLOURS_BOX = (480, 91)
GALLERY_BOX = (320, 364)
SCENES_BOX = (320, 221)
MAX_EVENTS = 50  # only the newest are marked
DEFAULT_FRAME = "odom"  # until odometry names one
PARAMETERS = {
    "marker_frame": "The TF frame of the tree and the bar chart; empty is that of the trail.",
    "fixed_frame": "Draw the trail and the map as if this were the odometry's frame, so that a "
    "viewer with this fixed frame needs no TF; empty uses their own frames.",
}


class Seen(NamedTuple):
    """What is known about one frame."""

    encoder: ConceptEncoder
    concepts: Concepts
    place: Place
    header: Header
    origin: Pose | None


class ClickableView(NamedTuple):
    """The last frame on `~/view/surfaces`, to which a click refers."""

    cells: Cells
    size: tuple[int, int]  # the picture's width and height


VIEWS: dict[str, tuple[Callable[[Seen], np.ndarray], float]] = {
    "concepts": (lambda s: views.concept_map(s.concepts, FRAME_BOX), OFTEN),
    "reconstruction": (lambda s: views.reconstruction(s.encoder, s.concepts, FRAME_BOX), OFTEN),
    "colours": (lambda s: views.colours(s.encoder, s.concepts, COLOURS_BOX), OFTEN),
    "novelty": (lambda s: views.difference(s.concepts, s.place, NOVELTY_BOX), OFTEN),
    "gallery": (lambda s: views.gallery(s.encoder, GALLERY_BOX), SELDOM),
    "patches": (lambda s: views.patches(s.encoder, GALLERY_BOX), SELDOM),
    "scenes": (lambda s: views.scenes(s.encoder, s.concepts.scene, SCENES_BOX), OFTEN),
}


@dataclass
class Display:
    """One topic, and when its next message is due on the monotonic clock."""

    publisher: Publisher
    draw: Callable[[Seen], Image | MarkerArray]
    period: float
    due: float = -math.inf


class Displays:
    """Owns a node's `~/view/...`, `~/markers` and `~/map`, and the parameters for their frames."""

    def __init__(self, node: Node) -> None:
        self._marker_frame, self._fixed_frame = (
            declare(node, name, "", Spec(str, text)) for name, text in PARAMETERS.items()
        )
        self._displays = [
            Display(node.create_publisher(Image, f"~/view/{name}", 1), _as_image(picture), period)
            for name, (picture, period) in VIEWS.items()
        ] + [
            Display(node.create_publisher(Image, "~/view/surfaces", 1), self._surfaces, OFTEN),
            Display(node.create_publisher(MarkerArray, "~/markers", 1), self._markers, OFTEN),
            Display(node.create_publisher(MarkerArray, "~/map", 1), self._map, SELDOM),
        ]
        self.clickable: ClickableView | None = None
        self._last_frame = -math.inf
        self._odometry: Pose | None = None
        self._position: Position = 0.0, 0.0, 0.0
        self._trail = Trail()
        self._events: dict[int, Event] = {}  # the last of each change

    def on_odometry(self, odometry: Pose, height: float = 0.0) -> None:
        """Note where the robot is, for the trail."""
        self._odometry, self._position = odometry, (odometry.x, odometry.y, height)

    def show(
        self,
        encoder: ConceptEncoder,
        concepts: Concepts,
        place: Place,
        header: Header,
        origin: Pose | None = None,
    ) -> None:
        """Take in a frame, and publish the most overdue displays that there is time for.

        `origin` is where the odometry frame lies in the localiser's frame, if that is known.
        """
        now = time.monotonic()
        deadline = now + MAX_GAP_SHARE * (now - self._last_frame)
        self._last_frame = now
        if self._odometry is not None:
            self._trail.record(self._position, concepts.scene, place)
        for event in place.events:
            self._keep_event(event)

        seen = Seen(encoder, concepts, place, header, origin)
        for display in sorted(self._displays, key=lambda display: display.due):
            if display.due <= now and display.publisher.get_subscription_count():
                began = time.thread_time()
                display.publisher.publish(display.draw(seen))
                cpu_seconds = time.thread_time() - began
                display.due = now + max(display.period, cpu_seconds / MAX_CPU_SHARE)
                if time.monotonic() > deadline:
                    break

    def reset(self) -> None:
        """Forget the trail, because the model or the odometry frame that it belongs to has gone."""
        self._trail = Trail()
        self.forget_events()

    def forget_events(self) -> None:
        """Stop marking the changes that have been seen."""
        self._events = {}

    def _keep_event(self, event: Event) -> None:
        self._events.pop(event.id, None)  # so that it counts as the newest
        self._events[event.id] = event
        if len(self._events) > MAX_EVENTS:
            del self._events[next(iter(self._events))]

    def _trail_frame(self) -> str:
        own = self._odometry.frame if self._odometry else ""
        return self._fixed_frame or own or self._marker_frame or DEFAULT_FRAME

    def _surfaces(self, seen: Seen) -> Image:
        has_surfaces = seen.encoder.surfaces.size
        picture = (views.surfaces if has_surfaces else views.concept_map)(seen.concepts, FRAME_BOX)
        self.clickable = ClickableView(seen.concepts.cells, (picture.shape[1], picture.shape[0]))
        return image_message(picture, "bgr8", seen.header)

    def _markers(self, seen: Seen) -> MarkerArray:
        encoder = seen.encoder
        on_floor = floor.trail_markers(self._trail)
        if self._odometry is not None:
            on_floor += floor.robot_markers(self._position, self._odometry.yaw)
        floor_in_use = on_floor or any(keyframe.pose for keyframe in encoder.places.keyframes)
        layout = chart.ABOVE_FLOOR if floor_in_use else chart.WHOLE_VIEW
        tree = encoder.learner.hierarchy()
        frame = self._trail_frame()
        board = chart.chart_markers(tree, seen.concepts.vector, encoder.usage, layout)
        return marker_array((self._marker_frame or frame, board), (frame, on_floor))

    def _map(self, seen: Seen) -> MarkerArray:
        keyframes = [(each.pose, each.name) for each in seen.encoder.places.keyframes if each.pose]
        events = [(each.pose, each) for each in self._events.values() if each.pose]
        groups = []
        for frame in dict.fromkeys(pose.frame for pose, _ in [*keyframes, *events]):
            # With a fixed frame, the localiser's poses are drawn as the odometry would give them.
            is_localisers = seen.origin is not None and seen.origin.frame == frame
            markers = floor.map_markers(
                [(pose, name) for pose, name in keyframes if pose.frame == frame],
                origin=seen.origin if self._fixed_frame and is_localisers else None,
                events=[event for pose, event in events if pose.frame == frame],
            )
            groups.append((self._fixed_frame or frame, markers))
        return marker_array(*groups or [(self._trail_frame(), [])])


def _as_image(picture: Callable[[Seen], np.ndarray]) -> Callable[[Seen], Image]:
    return lambda seen: image_message(picture(seen), "bgr8", seen.header)
