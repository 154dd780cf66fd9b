"""What the files of a bag have in common, whatever their format."""

from __future__ import annotations

import bz2
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, NamedTuple

import lz4.frame
import zstandard

BLOCK_BYTES = 2**16
DECOMPRESSORS: dict[str, Any] = {
    "zstd": lambda: zstandard.ZstdDecompressor().decompressobj(),
    "lz4": lz4.frame.LZ4FrameDecompressor,
    "bz2": bz2.BZ2Decompressor,
}


class Channel(NamedTuple):
    """A topic with its type, spelt as in ROS 2, and its serialisation ("cdr" or "ros1")."""

    topic: str
    kind: str
    encoding: str


class Message(NamedTuple):
    channel: Channel
    recorded_ns: int
    data: bytes


@dataclass
class Contents:
    """What one file holds. `damage` says why it cannot be read to its end, if that is so."""

    counts: Counter[Channel] = field(default_factory=Counter)
    start_ns: int = 0
    end_ns: int = 0
    damage: str = ""


class Part(ABC):
    """One file of a bag. Its methods raise whatever the library behind them does."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @abstractmethod
    def index(self) -> Contents:
        """Return the contents that the file's index states."""

    @abstractmethod
    def read(self, topics: Collection[str]) -> Iterator[Message]:
        """Yield these topics' messages in the order of time, with the help of the index."""

    @abstractmethod
    def scan(self) -> Iterator[Message]:
        """Yield every message from the start of the file, without the index, up to any damage."""

    def count(self) -> Contents:
        """Find the contents of a file that has no usable index."""
        contents = Contents()
        try:
            for channel, recorded_ns, _ in self.scan():
                first = not contents.counts
                contents.start_ns = recorded_ns if first else min(contents.start_ns, recorded_ns)
                contents.end_ns = max(contents.end_ns, recorded_ns)
                contents.counts[channel] += 1
        except Exception as error:
            contents.damage = cause(error)
        return contents


def cause(error: Exception) -> str:
    """Return an error's words, to be part of a sentence."""
    return str(error).rstrip(".") or type(error).__name__


def read_up_to(stream: IO[bytes], size: int) -> bytes:
    """Read `size` bytes or all that are left, without making room for a senseless size first."""
    here = stream.tell()
    left = stream.seek(0, 2) - here
    stream.seek(here)
    return stream.read(min(size, left))


def decompress(data: bytes, method: str) -> bytes:
    """Unpack a chunk as far as it is sound, so that one that was cut off gives its start."""
    if method in ("", "none"):
        return data
    if method not in DECOMPRESSORS:
        raise ValueError(f"its compression, {method[:20]!r}, is unknown")
    decompressor, blocks = DECOMPRESSORS[method](), []
    with suppress(zstandard.ZstdError, RuntimeError, OSError, EOFError):
        for start in range(0, len(data), BLOCK_BYTES):
            blocks.append(decompressor.decompress(data[start : start + BLOCK_BYTES]))
    return b"".join(blocks)


def ros2_name(kind: str) -> str:
    """Spell ROS 1's sensor_msgs/Image as sensor_msgs/msg/Image."""
    kind = kind.replace("tf/tfMessage", "tf2_msgs/TFMessage")  # the same, from before tf2
    return kind.replace("/", "/msg/") if kind.count("/") == 1 else kind
