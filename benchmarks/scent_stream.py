"""Measure SCENT in the encoder on a looped recording: CPU time a frame, and how soon it settles."""

from __future__ import annotations

from itertools import cycle, islice, pairwise
from typing import Any

import numpy as np

from benchmarks.common import data_parser, heading, milliseconds, read_video, row
from xtree_ros import ConceptEncoder

MARKS = 0, 5, 30, 90, 300, 900  # frames
CASES: dict[str, dict[str, Any]] = {
    "The variant": {},
    "The paper's rules": {"scent_rules": "paper"},
}


def measure(clip: list[np.ndarray], settings: dict[str, Any]) -> None:
    """Print a row for each stretch, with the share of one frame's labels that outlast it."""
    encoder, frames = ConceptEncoder(learner="scent", **settings), cycle(clip)
    labels = encoder.process(clip[0], learn=False).labels
    heading("Frames", "Concepts", "Labels kept", "Mean (ms)", "Slowest (ms)")
    for first, last in pairwise(MARKS):
        spent = milliseconds(encoder.process, islice(frames, last - first))
        before, labels = labels, encoder.process(clip[0], learn=False).labels
        kept, times = (labels == before).mean(), (f"{spent.mean():.1f}", f"{spent.max():.1f}")
        row(f"{first + 1} to {last}", encoder.n_concepts, f"{kept:.0%}", *times)


def main() -> None:
    clip = read_video(data_parser(__doc__).parse_args().data)
    for name, settings in CASES.items():
        print(f"\n{name}")
        measure(clip, settings)


if __name__ == "__main__":
    main()
