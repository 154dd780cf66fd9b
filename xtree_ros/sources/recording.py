"""What bags, videos and image folders have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from xtree_ros.sources.poses.robot import Situation
from xtree_ros.vision.grey import FrameError

DEFAULT_FPS = 30.0


class SourceError(ValueError):
    """A source of frames cannot be opened, or read to its end."""


@contextmanager
def needing_readers(what: str) -> Iterator[None]:
    """Turn the failed import of a package that apt does not bring into advice."""
    try:
        yield
    except ImportError as error:
        raise SourceError(
            f"reading {what} needs a package that is missing ({error}). In this package's "
            "checkout, run `make venv` and then use .venv/bin/xtree"
        ) from None


class Choices(NamedTuple):
    """How to read a recording. Each kind of recording takes what applies to it."""

    topic: str | None = None  # which of a bag's image topics
    fps: float | None = None  # times the frames, in place of the recording's own clock
    colour: bool = False  # a colour camera's frames are BGR instead of grey
    pictures: str | None = None  # a pattern, such as "left_*", for the names in a folder
    pose_topic: str | None = ""  # of a bag; None finds it, and "" reads none
    odom_topic: str | None = ""
    needs_times: bool = True  # if not, an assumed rate is not worth a warning


class Frame(NamedTuple):
    """One frame of a recording. A bad one keeps its turn, so that frame numbers never shift."""

    stamp_ns: int
    pixels: np.ndarray | None  # None for a bad frame
    problem: str = ""
    situation: Situation = Situation()  # where the robot and its camera were

    @classmethod
    def decoded(cls, stamp_ns: int, decode: Callable[[], np.ndarray], label: str = "") -> Frame:
        """Return the frame that `decode` gives, or a bad frame with the cause."""
        try:
            return cls(stamp_ns, decode())
        except (FrameError, OSError) as error:
            return cls(stamp_ns, None, f"{label}{error}")


class Recording(ABC):
    """Frames on disk, read one at a time.

    Attributes:
        path: The file or folder.
        choices: How it is read.
        length: The number of frames that it claims to hold, if it says.
        fps: Its rate, in frames a second.
        topic: The image topic, if it is a bag.
        timed_by: Where its stamps come from.
        warnings: What its user should be told. The list can grow while frames are read.
    """

    length: int | None
    fps: float
    topic: str | None = None

    def __init__(self, path: Path, choices: Choices) -> None:
        self.path, self.choices = path, choices
        self.timed_by = "--fps" if choices.fps else "its own clock"
        self.warnings: list[str] = []

    @abstractmethod
    def frames(self, every: int = 1) -> Generator[Frame, None, None]:
        """Read from the start. With `every`, decode only the middle one of each so many frames."""

    def _stamp(self, number: int) -> int:
        return round(number * 1e9 / self.fps)

    def _assume_rate(self, why: str) -> None:
        self.timed_by = "an assumed rate"
        if self.choices.needs_times:
            self._warn(f"{why}; assuming {self.fps:g} frames a second, unless fps is given")

    def _warn(self, text: str) -> None:
        if text not in self.warnings:
            self.warnings.append(text)
