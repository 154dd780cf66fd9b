"""A folder of pictures as a recording."""

from __future__ import annotations

import re
from collections.abc import Collection, Generator
from decimal import Decimal
from functools import partial
from pathlib import Path

import numpy as np

from xtree_ros.sources.decode import decode_picture
from xtree_ros.sources.recording import DEFAULT_FPS, Frame, Recording, SourceError
from xtree_ros.vision.exposure import Exposure

PICTURE_SUFFIXES = (
    *(".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp", ".bmp"),
    *(".pbm", ".pgm", ".ppm", ".pnm"),
)
UNIX_TIME = re.compile(r"[1-8][0-9]{18}|[1-8][0-9]{9}\.[0-9]{1,9}")  # nanoseconds, or seconds


def files_in(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """Return the visible files with these suffixes in any case, with 2 before 10."""
    files = (path for path in folder.iterdir() if path.suffix.lower() in suffixes)
    visible = (path for path in files if not path.name.startswith(".") and path.is_file())
    return sorted(visible, key=_natural)


def _natural(path: Path) -> tuple[list[int | str], str]:
    pieces = re.split(r"([0-9]+)", path.stem.lower())
    return [int(piece) if i % 2 else piece for i, piece in enumerate(pieces)], path.name


class Folder(Recording):
    """Pictures are timed by `fps`, or else by their names if those are all Unix times."""

    def __init__(self, path: Path, files: list[Path], fps: float | None) -> None:
        if not files:
            raise SourceError(
                f"{path} holds no pictures ({' '.join(PICTURE_SUFFIXES)}) and no rosbag2; "
                "name the folder that does, or a video or .bag file itself"
            )
        self.path, self.length, self.fps = path, len(files), fps or DEFAULT_FPS
        if not fps and all(UNIX_TIME.fullmatch(file.stem) for file in files):
            self._timed = sorted((_nanoseconds(file.stem), file) for file in files)
            duration = self._timed[-1][0] - self._timed[0][0]
            self.fps = (len(files) - 1) * 1e9 / duration if duration else DEFAULT_FPS
        else:
            self._timed = [(self._stamp(number), file) for number, file in enumerate(files)]

    def frames(self, colour: bool = False) -> Generator[Frame, None, None]:
        exposure = Exposure()

        def read(file: Path) -> np.ndarray:
            return decode_picture(file.read_bytes(), exposure, colour or self.colour)

        for stamp_ns, file in self._timed:
            yield Frame.decoded(stamp_ns, partial(read, file), f"{file.name}: ")


def _nanoseconds(name: str) -> int:
    return int(Decimal(name) * 10**9 if "." in name else name)
