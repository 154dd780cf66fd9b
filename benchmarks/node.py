"""Measure the installed node over real DDS: CPU, latency, frames kept, start-up and memory.

Stock cameras send reliable rgb8 at 30 Hz, each frame once, to a node that starts cold. Every data
topic is subscribed to, unless the row says otherwise. The last column is the node's CPU time over
that of an idle subscriber, which has the node's settings of malloc and of Fast DDS.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from itertools import repeat
from pathlib import Path
from statistics import median
from typing import Any

import cv2
import numpy as np

from benchmarks.common import data_parser, heading, row
from benchmarks.node_bench import (
    FULL_HD,
    NODE,
    RATE,
    VGA,
    Bench,
    camera_frames,
    private_ros,
    scenery,
)
from xtree_ros import ConceptEncoder

IDLE_SUBSCRIBER = """
import contextlib, rclpy, sensor_msgs.msg
from xtree_ros.ros.fast_dds import receiving_profile
from xtree_ros.ros.runner import reuse_freed_memory
reuse_freed_memory()
rclpy.init()
with receiving_profile():
    node = rclpy.create_node("idle")
node.create_subscription(sensor_msgs.msg.Image, "image", lambda message: None, 1)
with contextlib.suppress(Exception):
    rclpy.spin(node)
"""
IDLE = [sys.executable, "-c", IDLE_SUBSCRIBER]


def recordings(data: Path) -> Iterator[np.ndarray]:
    """Yield the kitchen video and then the driving log: nearly three minutes at 30 Hz."""
    for folder in ("sequences/kitchen", "driving/garage/frames"):
        for path in sorted((data / folder).iterdir()):
            if (frame := cv2.imread(str(path))) is not None:
                yield frame


def stream(
    data: Path, seconds: float, size: tuple[int, int], command: list[str], **options: Any
) -> dict[str, float]:
    """Play the recordings to new processes."""
    with Bench(command, **options) as bench:
        bench.connect()
        return bench.measure(camera_frames(recordings(data), *size), seconds)


def first_vector(**parameters: Any) -> float:
    """Return the seconds from starting the process to its first vector, with the camera on."""
    frames = camera_frames(repeat(next(scenery())), *VGA)
    with Bench(NODE, **parameters) as bench:
        while not bench.cameras[0].answers:
            bench.play(frames, 1 / RATE)
        return bench.cameras[0].answers[0] - bench.started


def save_full_model(path: Path) -> None:
    """Learn until the map is full, and say what the model holds."""
    encoder = ConceptEncoder()
    for number, bgr in enumerate(scenery(seed=1000, step=0.3)):
        encoder.places.remember(encoder.process(bgr), (number + 1) * 10**9)
        if len(encoder.places) == encoder.settings.max_keyframes:
            break
    encoder.save(path)
    print(
        f"The full model has {encoder.n_concepts} concepts and {len(encoder.places)} keyframes, "
        f"in {path.stat().st_size / 1e6:.1f} MB."
    )


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--seconds", type=float, default=30, help="for each row, up to 170")
    parser.add_argument(
        "--only", default="", help="run the rows whose names contain this, such as defaults"
    )
    args = parser.parse_args()
    with private_ros() as home:
        full = home / "full.npz"
        rows: dict[str, tuple[tuple[int, int], dict[str, Any]]] = {
            "640x480, defaults, only ~/concepts": (VGA, {"topics": ["concepts"]}),
            "640x480, defaults, every data topic": (VGA, {}),
            "640x480, a full map": (VGA, {"model_path": full}),
            "640x480, a full map saved every 5 s": (
                VGA,
                {"model_path": full, "autosave_period": 5},
            ),
            "640x480, learner:=scent": (VGA, {"learner": "scent"}),
            "640x480, four cameras": (VGA, {"cameras": 4}),
            "1920x1080": (FULL_HD, {}),
        }
        rows = {name: setup for name, setup in rows.items() if args.only in name}
        if any("model_path" in options for _, options in rows.values()):
            save_full_model(full)
            for name, model in (("a new model", {}), ("the full model", {"model_path": full})):
                seconds = median(first_vector(persist=False, **model) for _ in range(3))
                print(f"Start to first vector with {name}: {seconds:.2f} s (median of 3)")
        idle = {
            size: stream(args.data, args.seconds, size, IDLE)["CPU ms/frame"]
            for size in {size for size, _ in rows.values()}
        }
        for number, (name, (size, options)) in enumerate(rows.items()):
            figures = stream(args.data, args.seconds, size, NODE, **options)
            if not number:
                heading("", *figures, "idle CPU ms/frame", "CPU / idle")
            row(name, *figures.values(), idle[size], figures["CPU ms/frame"] / idle[size])


if __name__ == "__main__":
    main()
