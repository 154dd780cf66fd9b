"""What the benchmarks share: their data folder, a stopwatch and Markdown tables."""

from __future__ import annotations

import argparse
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import cv2
import numpy as np


def data_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "data",
        type=lambda text: Path(text).expanduser(),
        help="a folder laid out as docs/results.md describes",
    )
    return parser


def read_frames(folder: Path, how: int = cv2.IMREAD_COLOR) -> list[np.ndarray]:
    frames = [cv2.imread(str(path), how) for path in sorted(folder.iterdir())]
    return [frame for frame in frames if frame is not None]


def read_video(data: Path, how: int = cv2.IMREAD_COLOR) -> list[np.ndarray]:
    return read_frames(data / "sequences" / "kitchen", how)


def milliseconds(work: Callable[[Any], object], items: Iterable[Any]) -> np.ndarray:
    """Return how much CPU time the work took on each item."""
    times = []
    for item in items:
        start = time.process_time()
        work(item)
        times.append(time.process_time() - start)
    return 1e3 * np.array(times)


def heading(*names: str, title: str = "") -> None:
    """Start a Markdown table."""
    print(f"\n{title}\n" if title else "")
    row(*names)
    print("|" + "---|" * len(names))


def row(*cells: object) -> None:
    """Print a table's row, with two decimals for a float."""
    texts = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("| " + " | ".join(texts) + " |", flush=True)
