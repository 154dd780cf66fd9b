"""What bags, videos and image folders have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from xtree_ros.vision.grey import FrameError

DEFAULT_FPS = 30.0


class SourceError(ValueError):
    """A source of frames cannot be opened, or read to its end."""


class Frame(NamedTuple):
    """One frame of a recording. A bad one keeps its place, so that frame numbers never shift."""

    stamp_ns: int
    pixels: np.ndarray | None  # None for a bad frame
    problem: str = ""

    @classmethod
    def decoded(cls, stamp_ns: int, decode: Callable[[], np.ndarray], label: str = "") -> Frame:
        """Return the frame that `decode` gives, or a bad frame with the cause."""
        try:
            return cls(stamp_ns, decode())
        except (FrameError, OSError) as error:
            return cls(stamp_ns, None, f"{label}{error}")


class Recording(ABC):
    """Frames on disk, read one at a time."""

    path: Path
    length: int | None  # the number of frames that it claims to hold
    fps: float
    topic: str | None = None
    colour = False
    warnings: Sequence[str] = ()

    @abstractmethod
    def frames(self, colour: bool = False) -> Generator[Frame, None, None]:
        """Read from the start. Pixels are 8-bit grey; with `colour`, they may be BGR."""

    def _stamp(self, number: int) -> int:
        return round(number * 1e9 / self.fps)
