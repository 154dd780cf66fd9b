"""Time to draw each view and the markers, and to serialise its message, on one thread."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
import rclpy
from rclpy.serialization import serialize_message
from std_msgs.msg import Header

from benchmarks.common import data_parser, heading, milliseconds, read_video, row
from benchmarks.node_bench import private_ros
from xtree_ros import ConceptEncoder
from xtree_ros.ros import markers
from xtree_ros.ros.displays import Displays
from xtree_ros.ros.messages import image_message
from xtree_ros.vision import views
from xtree_ros.vision.drawing.trail import MAX_STEPS, Trail

CASES: dict[str, dict[str, Any]] = {
    "defaults": {},
    "16 concepts": {"max_concepts": 16},
    "512 concepts": {"max_concepts": 512, "max_members": 10},
    "SCENT": {"learner": "scent"},
    "paper": {"preset": "paper"},
}


def median_ms(work: Callable[[], object], repeats: int = 15) -> float:
    return float(np.median(milliseconds(lambda _: work(), range(repeats))))


def measure(frames: list[np.ndarray], settings: dict[str, Any], idle: Displays) -> dict[str, str]:
    """Learn the frames, then time the displays of the last one."""
    encoder = ConceptEncoder(**settings)
    for i, frame in enumerate(frames):
        concepts = encoder.process(frame)
        place = encoder.places.observe(concepts, i * 10**8)
    vector, usage, header = concepts.vector, encoder.usage, Header()
    full = Trail()  # at its most costly: every step has a post, a pin and a line
    for i in range(MAX_STEPS):
        full.record((i, 0, 0), vector, usage, replace(place, novelty=1.0))
        full.steps[-1].revisit, full.steps[-1].earlier = True, (0, 0, 0)

    def picture(draw: Callable[..., np.ndarray], *args: Any) -> Callable[[], bytes]:
        return lambda: serialize_message(image_message(draw(*args), "bgr8", header))

    def array(trail: Trail) -> bytes:
        chart = markers.chart_markers(encoder.learner.hierarchy(), vector, usage)
        return serialize_message(
            markers.marker_array(("odom", chart + markers.trail_markers(trail)))
        )

    work = {
        "concepts": picture(views.concept_map, concepts),
        "reconstruction": picture(views.reconstruction, encoder, concepts),
        "novelty": picture(views.difference, concepts, place),
        "gallery": picture(views.gallery, encoder),
        "markers": lambda: array(Trail()),
        "with a full trail": lambda: array(full),
    }
    unwatched = median_ms(lambda: idle.show(encoder, concepts, place, header), 1001)
    return {
        "concepts, nodes": f"{encoder.n_concepts}, {len(encoder.learner.hierarchy().parent)}",
        **{name: f"{median_ms(job):.1f}" for name, job in work.items()},
        "no subscriber": f"{unwatched:.3f}",
    }


def main() -> None:
    frames = read_video(data_parser(__doc__).parse_args().data, cv2.IMREAD_GRAYSCALE)
    with private_ros():
        idle = Displays(rclpy.create_node("views_benchmark"))
        columns = [measure(frames, settings, idle) for settings in CASES.values()]
    heading("ms", *CASES)
    for name in columns[0]:
        row(name, *(column[name] for column in columns))


if __name__ == "__main__":
    main()
