"""A default frame with every output read, here and in another checkout of the project.

Two releases cannot share an interpreter, so each has a process of its own. They take turns, so that
a busy moment falls on both alike. This module must not import xtree_ros before a process has been
told which one to use.
"""

from __future__ import annotations

import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.common import heading, row
from benchmarks.speed.inputs import TURN, Frames, time_every_output

THIS_CHECKOUT = Path(__file__).parents[2]


def compare(other: Path, cold: Frames, later: Frames) -> None:
    """Print the mean CPU time of a frame in each checkout, and the ratio."""
    frames, checkouts = cold + later, (THIS_CHECKOUT, other)
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn) as ours, ProcessPoolExecutor(1, spawn) as theirs:
        turns = [
            [
                process.submit(_take_turn, checkout, frames[start : start + TURN], start).result()
                for process, checkout in zip((ours, theirs), checkouts, strict=True)
            ]
            for start in range(0, len(frames), TURN)
        ]
    times = np.hstack(turns)
    heading("640x480 BGR, every output", "This checkout, ms", f"{other.name}, ms", "Ratio")
    for name, part in {"Cold": times[:, : len(cold)], "Later": times[:, len(cold) :]}.items():
        here, there = part.mean(axis=1)
        row(name, here, there, f"{here / there:.2f}x")


def _take_turn(checkout: Path, frames: Frames, first_number: int) -> np.ndarray:
    return time_every_output(_encoder(checkout), frames, first_number)


@cache
def _encoder(checkout: Path) -> Any:
    sys.path.insert(0, str(checkout))
    from xtree_ros import ConceptEncoder

    return ConceptEncoder()
