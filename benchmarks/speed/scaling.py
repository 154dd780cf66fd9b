"""The encoder's layers, and small and large frames and budgets."""

from __future__ import annotations

from typing import Any

import numpy as np

from benchmarks.common import heading, milliseconds, row
from benchmarks.speed.inputs import PATCHES_ALONE, Frames, time_every_output
from xtree_ros import ConceptEncoder

SIZES = ((320, 240), (640, 480), (1280, 720), (1920, 1080), (3840, 2160))
BUDGETS = (16, 64, 128, 256, 512)
LAYERS: dict[str, dict[str, Any]] = {
    "Patches": {"max_colours": 0, "max_surfaces": 0, "max_scenes": 0, "max_keyframes": 0},
    "Patches and colours": {"max_surfaces": 0, "max_scenes": 0, "max_keyframes": 0},
    "Patches, colours and scenes": {"max_surfaces": 0, "max_keyframes": 0},
    "The same with 128 scenes": {"max_surfaces": 0, "max_scenes": 128, "max_keyframes": 0},
    "All the defaults, with surfaces and places": {},
    "The same with SCENT for the patches": {"learner": "scent"},
}


def vectors(encoder: ConceptEncoder, frames: Frames) -> np.ndarray:
    return milliseconds(lambda frame: encoder.process(frame).vector, frames)


def collage(photos: Frames, start: int, width: int, height: int) -> np.ndarray:
    """Fill a frame with photographs at their own sharpness, which enlarging would lose."""
    squares = [photo[:320, :320] for photo in photos[start:] + photos[:start]] * 2
    across, down = -(-width // 320), -(-height // 320)
    rows = [np.hstack(squares[y * across : (y + 1) * across]) for y in range(down)]
    return np.vstack(rows)[:height, :width].copy()


def sizes(photos: Frames) -> None:
    heading("Frame, cold", "Every tile, ms", "ns a pixel", "Defaults, ms")
    for width, height in SIZES:
        frames = [collage(photos, start, width, height) for start in range(60)]
        every, default = (vectors(ConceptEncoder(**s), frames).mean() for s in (PATCHES_ALONE, {}))
        row(f"{width}x{height}", every, 1e6 * every / width / height, default)


def budgets(frames: Frames) -> None:
    """The default window cannot form 512 concepts, so all the budgets get a finer one."""
    heading("Budget", "Concepts formed", "Every tile, cold, ms")
    for budget in BUDGETS:
        encoder = ConceptEncoder(max_concepts=budget, max_members=16, **PATCHES_ALONE)
        time = vectors(encoder, frames).mean()
        row(budget, encoder.n_concepts, time)


def defaults(cold: Frames, later: Frames) -> None:
    heading("640x480 BGR, every output", "Cold, ms", "Later, ms", "Slowest")
    for name, settings in LAYERS.items():
        times = time_every_output(ConceptEncoder(**settings), cold + later)
        row(name, times[: len(cold)].mean(), times[len(cold) :].mean(), f"{times.max():.1f}")
