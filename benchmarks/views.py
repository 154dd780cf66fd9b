"""Time to draw each view and the markers, and to serialise its message, on one thread."""

from __future__ import annotations

import math
import time
import timeit
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import cv2
import numpy as np
import rclpy
from rclpy.serialization import serialize_message
from std_msgs.msg import Header

from benchmarks.common import data_parser, heading, read_video, row
from benchmarks.node_bench import private_ros
from xtree_ros import ConceptEncoder
from xtree_ros.ros.displays import FRAME_BOX, VIEWS, Displays, Seen
from xtree_ros.ros.markers import chart, floor
from xtree_ros.ros.markers.shapes import marker_array
from xtree_ros.ros.messages import image_message
from xtree_ros.vision import views
from xtree_ros.vision.drawing.trail import MAX_STEPS, Trail, TrailStep
from xtree_ros.vision.places.poses import Pose

FRAMES = 100
CASES: dict[str, dict[str, Any]] = {
    "defaults": {},
    "512 concepts": {"max_concepts": 512, "max_members": 10},
    "SCENT": {"learner": "scent"},
    "paper": {"preset": "paper"},
}


def median_ms(work: Callable[[], object], repeats: int = 15) -> float:
    """Return the median CPU time."""
    seconds = timeit.repeat(work, timer=time.thread_time, repeat=repeats, number=1)
    return 1e3 * float(np.median(seconds))


def measure(
    frames: Iterable[np.ndarray], settings: dict[str, Any], idle: Displays
) -> dict[str, str]:
    """Learn the frames, then time the displays of the last one."""
    encoder = ConceptEncoder(**settings)
    for i, frame in enumerate(frames):
        concepts, place = encoder.step(frame, i * 10**8)
    seen = Seen(encoder, concepts, place, Header(), None)
    full = Trail()  # at its most costly: every step has a post, a dot and a line
    full.steps = [
        TrailStep((i, 0, 0), i, i, i % 32, 1, 0, True, (0, 0, 0)) for i in range(MAX_STEPS)
    ]

    def picture(draw: Callable[[Seen], np.ndarray]) -> bytes:
        return serialize_message(image_message(draw(seen), "bgr8", seen.header))

    def markers(trail: Trail) -> bytes:
        tree = encoder.learner.hierarchy()
        board = chart.chart_markers(tree, concepts.vector, encoder.usage, chart.ABOVE_FLOOR)
        return serialize_message(marker_array(("odom", board + floor.trail_markers(trail))))

    def saved_map(keyframes: list[tuple[Pose, str]]) -> bytes:
        return serialize_message(marker_array(("map", floor.map_markers(keyframes))))

    work = {name: partial(picture, draw) for name, (draw, _) in VIEWS.items()}
    work["surfaces"] = partial(picture, lambda s: views.surfaces(s.concepts, FRAME_BOX))
    work |= {"markers": partial(markers, Trail()), "with a full trail": partial(markers, full)}
    for metres in (100, 1000):  # four keyframes to a metre, and a name for every ten metres
        route = [(Pose(i / 4, math.sin(i / 40), 0), f"room {i // 40}") for i in range(4 * metres)]
        work[f"map of {metres} m"] = partial(saved_map, route)
    unwatched = median_ms(lambda: idle.show(encoder, concepts, place, seen.header), 1001)
    return {
        "concepts, nodes": f"{encoder.n_concepts}, {len(encoder.learner.hierarchy().parent)}",
        **{name: f"{median_ms(job):.1f}" for name, job in work.items()},
        "no subscriber": f"{unwatched:.3f}",
    }


def main() -> None:
    frames = read_video(data_parser(__doc__).parse_args().data, cv2.IMREAD_COLOR)[:FRAMES]
    large = (cv2.resize(frame, (1920, 1080)) for frame in frames)
    with private_ros():
        idle = Displays(rclpy.create_node("views_benchmark"))
        columns = [measure(frames, settings, idle) for settings in CASES.values()]
        columns.append(measure(large, {}, idle))
    heading("ms", *CASES, "1920x1080")
    for name in columns[0]:
        row(name, *(column[name] for column in columns))


if __name__ == "__main__":
    main()
