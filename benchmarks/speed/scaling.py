"""The encoder on small and large frames and budgets, the place memory, and the model file."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.common import EVERY_TILE, heading, milliseconds, row
from benchmarks.places import Frames
from xtree_ros import ConceptEncoder

SIZES = ((320, 240), (640, 480), (1280, 720), (1920, 1080), (3840, 2160))
BUDGETS = (16, 64, 128, 256, 512)


def settled(frames: Frames, passes: int, **settings: Any) -> tuple[float, int]:
    """Return the mean milliseconds a frame in the last of some passes, and the concepts formed."""
    encoder = ConceptEncoder(**settings)
    times = milliseconds(encoder.process, frames * passes)
    return times[-len(frames) :].mean(), encoder.n_concepts


def live(encoder: ConceptEncoder, frames: Frames) -> np.ndarray:
    """Time all that the node works out for each frame, when every output has a subscriber."""

    def everything(i: int) -> object:
        concepts = encoder.process(frames[i])
        return concepts.grid, concepts.similarity, encoder.places.observe(concepts, i * 10**9 // 30)

    return milliseconds(everything, range(len(frames)))


def collage(photos: Frames, start: int, width: int, height: int) -> np.ndarray:
    """Fill a frame with photographs at their own sharpness, which enlarging would lose."""
    squares = [photo[:320, :320] for photo in photos[start:] + photos[:start]] * 2
    across, down = -(-width // 320), -(-height // 320)
    rows = [np.hstack(squares[y * across : (y + 1) * across]) for y in range(down)]
    return np.vstack(rows)[:height, :width].copy()


def sizes(photos: Frames) -> None:
    heading("Frame", "Every tile, ms", "ns a pixel", "Defaults, ms")
    for width, height in SIZES:
        frames = [collage(photos, start, width, height) for start in range(0, 60, 2)]
        every, default = settled(frames, 4, **EVERY_TILE)[0], settled(frames, 10)[0]
        row(
            f"{width}x{height}",
            f"{every:.2f}",
            f"{1e6 * every / width / height:.2f}",
            f"{default:.2f}",
        )


def budgets(frames: Frames) -> None:
    """The default window cannot form 512 concepts, so all the budgets get a finer one."""
    heading("Budget", "Concepts formed", "Every tile, ms")
    for budget in BUDGETS:
        time, formed = settled(frames, 4, max_concepts=budget, max_members=16, **EVERY_TILE)
        row(budget, formed, f"{time:.2f}")


def memory(frames: Frames, photos: Frames) -> None:
    """Fill the memory with crops of photographs, and ask it about a video that it has not seen."""
    heading(
        "Keyframes", "Query, ms", "Slowest", "Slowest frame, all stale", "Save", "Load", "File, MB"
    )
    rng = np.random.default_rng(0)
    for count in (2000, 10_000):
        encoder = ConceptEncoder(max_keyframes=count)
        for i in range(count):
            x, y = rng.integers(160, size=2)
            crop = photos[i % len(photos)][y : y + 120, x : x + 160]
            encoder.places.remember(encoder.process(crop, learn=i < 5))
        encoder.places.begin_route()
        stale = live(encoder, frames)
        queries = milliseconds(encoder.places.match, [encoder.process(f, False) for f in frames])
        with TemporaryDirectory() as folder:
            paths = [Path(folder, "model.npz")] * 5
            save, load = milliseconds(encoder.save, paths), milliseconds(ConceptEncoder.load, paths)
            size = paths[0].stat().st_size / 1e6
        figures = queries.mean(), queries.max(), stale.max(), np.median(save), np.median(load), size
        row(f"{count:,}", *(f"{figure:.1f}" for figure in figures))


def defaults(frames: Frames) -> None:
    heading("Defaults, 640x480", "Vector, ms", "With grid, similarity and place", "Slowest")
    for learner in ("xtree", "scent"):
        times = live(ConceptEncoder(learner=learner), frames * 3)
        vector = settled(frames, 3, learner=learner)[0]
        row(learner, f"{vector:.2f}", f"{times[-len(frames) :].mean():.2f}", f"{times.max():.1f}")
