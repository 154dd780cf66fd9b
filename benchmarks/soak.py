"""A million frames through the library: memory and time per frame must stay flat."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator
from itertools import count, islice

import cv2
import numpy as np
import psutil

from benchmarks.common import data_parser, heading, read_frames, row
from xtree_ros import ConceptEncoder

PARTS = 10  # of the run, each of which is a row of the table
MOST_SLOWING = 1.25  # of the last three parts, against the second to fourth
MOST_GROWTH = 1.05  # of memory, likewise


def scenery(photos: list[np.ndarray]) -> Iterator[np.ndarray]:
    """Pan over photographs at ever new scales and angles, so that new places never run out."""
    rng = np.random.default_rng(0)
    for i in count():
        turn = cv2.getRotationMatrix2D((160, 160), rng.uniform(0, 360), rng.uniform(0.6, 1.4))
        photo = photos[i % len(photos)]
        wall = cv2.warpAffine(photo, turn, (480, 120), borderMode=cv2.BORDER_REFLECT)
        for left in range(0, 320, 2):
            yield wall[:, left : left + 160]


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--frames", type=int, default=10**6)
    args = parser.parse_args()
    frames = enumerate(scenery(read_frames(args.data / "photos", cv2.IMREAD_GRAYSCALE)))
    encoder, size, history = ConceptEncoder(), args.frames // PARTS, []
    heading("Frames", "Concepts", "Keyframes", "CPU a frame, ms", "Memory, MB")
    for part in range(1, PARTS + 1):
        start = time.process_time()
        for i, frame in islice(frames, size):
            encoder.step(frame, i * 10**9 // 30)
        ms = 1e3 * (time.process_time() - start) / size
        mb = psutil.Process().memory_info().rss / 1e6
        history.append((ms, mb))
        row(f"{part * size:,}", encoder.n_concepts, len(encoder.places), f"{ms:.2f}", f"{mb:.0f}")
    slower, larger = np.mean(history[-3:], axis=0) / np.mean(history[1:4], axis=0)
    if slower > MOST_SLOWING or larger > MOST_GROWTH:
        sys.exit(f"not flat: time grew {slower:.2f}x and memory {larger:.2f}x")


if __name__ == "__main__":
    main()
