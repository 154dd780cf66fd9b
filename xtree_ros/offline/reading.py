"""Reads a recording for a command: ahead on a thread, with a progress bar, past bad frames."""

from __future__ import annotations

import argparse
import re
import sys
from bisect import bisect_right
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
from tqdm import tqdm

from xtree_ros.sources import Frame, Recording, SourceError

READ_AHEAD = 4
MAX_WARNINGS = 10


def frame_rate(text: str) -> float:
    """Parse the value of --fps."""
    if not 0.001 <= float(text) <= 10_000:
        raise argparse.ArgumentTypeError(f"must be from 0.001 to 10000, not {text}")
    return float(text)


class GoodFrames:
    """Iterates over a recording's usable frames, as (stamp in nanoseconds, grey pixels)."""

    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self.good = 0
        self.stopped_by = 0  # set to a signal's number to end the iteration early
        self._skips: list[int] = []  # for each bad frame, how many good ones came before it
        self._warned: set[str] = set()

    @property
    def bad(self) -> int:
        return len(self._skips)

    def number(self, index: int) -> int:
        """Return the recording's number for the good frame that had this index."""
        return index + bisect_right(self._skips, index)

    def __iter__(self) -> Iterator[tuple[int, np.ndarray]]:
        path, length = self.recording.path, self.recording.length
        self.good, self._skips = 0, []
        with tqdm(desc=path.name, total=length, unit=" frames", disable=None, leave=False) as bar:
            for frame in _read_ahead(self.recording):
                bar.update()
                if frame.pixels is None:
                    self._skip(frame.problem)
                else:
                    self.good += 1
                    yield frame.stamp_ns, frame.pixels
                if self.stopped_by:
                    break
        if not self.good:
            raise SourceError(f"{path} has no usable frame")
        expected = 0.9 * (length or 0) - 1  # a video's count is an estimate
        if self.good + self.bad < expected and not self.stopped_by:
            self._warn(f"ends after {self.good + self.bad} of the {length} frames that it claims")

    def _skip(self, problem: str) -> None:
        self._warn(f"skipped frame {self.good + self.bad}: {problem}")
        self._skips.append(self.good)

    def _warn(self, text: str) -> None:
        kind = re.sub(r"\d+", "", text)
        if kind not in self._warned and len(self._warned) < MAX_WARNINGS:
            self._warned.add(kind)
            tqdm.write(f"warning: {self.recording.path}: {text}", sys.stderr)


def _read_ahead(recording: Recording) -> Iterator[Frame]:
    """OpenCV decodes without holding Python's lock, so a second core can do that meanwhile."""
    with closing(recording.frames()) as frames, ThreadPoolExecutor(1, "read") as reader:
        ahead = deque(reader.submit(next, frames, None) for _ in range(READ_AHEAD))
        while frame := ahead.popleft().result():
            ahead.append(reader.submit(next, frames, None))
            yield frame
