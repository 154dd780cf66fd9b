"""The messages of a bag's files, each read as far as it can be.

A file is told by its first bytes, and is believed before metadata.yaml, which is often lost or
wrong.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO

import zstandard

from xtree_ros.sources.bags import mcap_part, ros1_part, sqlite_part
from xtree_ros.sources.bags.part import Contents, Message, Part, cause
from xtree_ros.sources.recording import SourceError

FORMATS: dict[bytes, type[Part]] = {
    mcap_part.MAGIC: mcap_part.McapPart,
    sqlite_part.MAGIC: sqlite_part.SqlitePart,
    ros1_part.MAGIC: ros1_part.Ros1Part,
}


class BagFiles:
    """The files of one bag, in order.

    Attributes:
        contents: What each file holds, by its path.
    """

    def __init__(self, paths: Sequence[Path]) -> None:
        self._unpacked = lru_cache(maxsize=1)(_unpack)  # so only one takes room at a time
        self._indexed: set[Path] = set()
        self.contents = {path: self._survey(path) for path in paths}

    def messages(self, topics: Collection[str]) -> Iterator[Message]:
        """Yield these topics' messages. Damage that `contents` did not foresee is raised last."""
        surprise = None
        for path, contents in self.contents.items():
            if not any(channel.topic in topics for channel in contents.counts):
                continue
            part = self._open(path)
            try:
                for message in part.read(topics) if path in self._indexed else part.scan():
                    if message.channel.topic in topics:
                        yield message
            except Exception as error:  # SQLite and each reader and decompressor have their own
                if not contents.damage:
                    surprise = surprise or f"{path} is damaged part of the way ({cause(error)})."
        if surprise:
            raise SourceError(surprise)

    def _survey(self, path: Path) -> Contents:
        try:
            part = self._open(path)
        except SourceError as error:
            return Contents(damage=str(error))
        try:
            contents = part.index()
        except Exception:
            return part.count()
        self._indexed.add(path)
        return contents

    def _open(self, path: Path) -> Part:
        if _start(path).startswith(zstandard.FRAME_HEADER):
            path = Path(self._unpacked(path).name)
            if not _start(path):
                raise SourceError("not even the first block of its zstd data is whole")
        start = _start(path)
        for magic, kind in FORMATS.items():
            if start.startswith(magic):
                return kind(path)
        if not any(start):
            raise SourceError("it starts with zeros" if start else "it is empty")
        raise SourceError("it is not MCAP, SQLite or a ROS 1 bag of version 2.0")


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(16)


def _unpack(path: Path) -> IO[bytes]:
    """Return a temporary file with all that can be unpacked. It goes when it is dropped."""
    unpacked = NamedTemporaryFile(prefix="xtree-")  # noqa: SIM115
    try:
        with path.open("rb") as file, suppress(zstandard.ZstdError):
            zstandard.ZstdDecompressor().copy_stream(file, unpacked)
        unpacked.flush()
    except OSError as error:
        name = error.filename or f"{unpacked.name} (in TMPDIR, to unpack {path})"
        raise OSError(error.errno, error.strerror, name) from None
    return unpacked
