"""Reads a recording for a command: past bad frames, and ahead on a thread."""

from __future__ import annotations

from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import islice
from typing import TypeVar

import numpy as np

from xtree_ros.offline.terminal import describe
from xtree_ros.sources import Frame, Recording, SourceError
from xtree_ros.sources.warn_once import WarnOnce

BATCH = 2  # frames that are handed from one thread to the other at a time
BATCHES_AHEAD = 3
LEAST_OF_CLAIMED = 0.9  # a video's own count of its frames is only an estimate
Item = TypeVar("Item")


class GoodFrames:
    """Iterates once over a recording's usable frames, each with its pixels.

    Attributes:
        recording: What is read.
        good: The number of usable frames so far.
    """

    def __init__(self, recording: Recording, warn: Callable[[str], object]) -> None:
        self.recording, self.good = recording, 0
        self._warn, self._warn_once = warn, WarnOnce(warn)
        self._skips: list[int] = []  # for each bad frame, how many good ones came before it
        self._warnings = 0  # how many of the recording's own have been passed on

    @property
    def bad(self) -> int:
        """The number of frames that were skipped so far."""
        return len(self._skips)

    def number(self, index: int) -> int:
        """Return the recording's number for the good frame that had this index."""
        return index + bisect_right(self._skips, index)

    def __iter__(self) -> Generator[tuple[Frame, np.ndarray], None, None]:
        path, length, problem = self.recording.path, self.recording.length, ""
        try:
            for frame in self.recording.frames():
                self._pass_warnings_on()
                if frame.pixels is None:
                    problem = problem or f": {frame.problem}"
                    self._warn_once(f"skipped frame {self.good + self.bad}: {frame.problem}")
                    self._skips.append(self.good)
                else:
                    self.good += 1
                    yield frame, frame.pixels
        except OSError as error:  # so that it is not taken for a fault in writing the results
            raise SourceError(describe(error)) from error
        if not self.good:
            raise SourceError(f"{path} has no usable frame{problem}")
        if self.good + self.bad < LEAST_OF_CLAIMED * (length or 0) - 1:
            self._warn(f"ends after {self.good + self.bad} of the {length} frames that it claims")

    def _pass_warnings_on(self) -> None:
        for text in self.recording.warnings[self._warnings :]:
            self._warn(text)
            self._warnings += 1


def read_ahead(items: Generator[Item, None, None]) -> Generator[Item, None, None]:
    """Yield the same items, made on a second thread. OpenCV decodes without Python's lock."""

    def take() -> tuple[list[Item], SourceError | None]:
        batch: list[Item] = []
        try:
            batch.extend(islice(items, BATCH))
        except SourceError as error:  # raised after the frames that came before it
            return batch, error
        return batch, None

    with closing(items), ThreadPoolExecutor(1, "read") as reader:
        ahead = deque(reader.submit(take) for _ in range(BATCHES_AHEAD))
        while True:
            batch, error = ahead.popleft().result()
            ahead.append(reader.submit(take))
            yield from batch
            if error:
                raise error
            if not batch:
                return
