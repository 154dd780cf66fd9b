"""The frames and settings of the speed benchmarks. No frame is seen twice."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import cv2
import numpy as np

from benchmarks.common import milliseconds

Frames = list[np.ndarray]
TURN = 25  # frames that one contender is timed on before the next has its turn
FRAME_NS = 10**9 // 30
OUTPUTS = (
    "vector",
    "grid",
    "similarity",
    "colour",
    "colour_grid",
    "surface_vector",
    "classes",
    "ground",
)
PATCHES_ALONE: dict[str, Any] = {
    "width": 0,
    "stride": 3,
    "levels": 1,
    "learn_patches": 0,
    "min_change": 0.0,
    "settle_frames": 0,
    "max_colours": 0,
    "max_surfaces": 0,
    "max_scenes": 0,
}
EVERY_LAYER: dict[str, Any] = {
    **PATCHES_ALONE,
    "max_colours": 32,
    "max_surfaces": 128,
    "max_scenes": 32,
}
# Folders, and which of their frames.
COLD = {
    "sequences/kitchen": slice(150),
    "places/gardens/day_left": slice(100),
    "places/kitchen/query": slice(100),
    "places/gardens/night_right": slice(50),
}
LATER = {"sequences/kitchen": slice(150, 300), "places/gardens/day_right": slice(50)}


def time_every_output(encoder: Any, frames: Frames, first_number: int = 0) -> np.ndarray:
    """Time all that the node works out for each frame, when every output has a subscriber."""

    def step(index: int) -> list[object]:
        concepts, _ = encoder.step(frames[index], (first_number + index) * FRAME_NS)
        return [getattr(concepts, name, None) for name in OUTPUTS]  # an old release has fewer

    return milliseconds(step, range(len(frames)))


def read(data: Path, parts: dict[str, slice]) -> Frames:
    """Return some recordings one after the other, as 640x480 BGR frames."""
    paths = [path for name, part in parts.items() for path in sorted((data / name).iterdir())[part]]
    frames = (cv2.imread(str(path)) for path in paths)
    return [
        cv2.resize(f, (640, 480), interpolation=cv2.INTER_AREA) for f in frames if f is not None
    ]
