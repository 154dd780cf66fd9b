"""A folder of pictures as a recording."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

import numpy as np

from xtree_ros.sources.decode import decode_picture
from xtree_ros.sources.names import in_order, main_stream
from xtree_ros.sources.recording import DEFAULT_FPS, Choices, Frame, Recording, SourceError
from xtree_ros.vision.exposure import Exposure


class Folder(Recording):
    """One stream of pictures, timed by `fps`, or else by their names if those hold times."""

    def __init__(self, path: Path, files: Sequence[Path], choices: Choices) -> None:
        super().__init__(path, choices)
        if choices.pictures:
            files = [file for file in files if fnmatchcase(file.name, choices.pictures)]
            if not files:
                raise SourceError(f"{path} holds no picture whose name fits {choices.pictures}")
        ordered, times = in_order(files)
        self._passed_over(files, ordered, "whose name does not fit the others")
        stream = main_stream(ordered, bool(times))
        self._passed_over(ordered, stream, "of another stream, which --pictures can choose")
        self.length, self.fps = len(stream), choices.fps or DEFAULT_FPS
        if times and not choices.fps:
            self._timed = [(times[file], file) for file in stream]
            duration = self._timed[-1][0] - self._timed[0][0]
            self.fps = (len(stream) - 1) * 1e9 / duration if duration else DEFAULT_FPS
        else:
            self._timed = [(self._stamp(number), file) for number, file in enumerate(stream)]

    def frames(self, every: int = 1) -> Generator[Frame, None, None]:
        exposure = Exposure()

        def read(file: Path) -> np.ndarray:
            return decode_picture(file.read_bytes(), exposure, self.choices.colour)

        for stamp_ns, file in self._timed[every // 2 :: every]:
            yield Frame.decoded(stamp_ns, partial(read, file), f"{file.name!r}: ")

    def _passed_over(self, files: Sequence[Path], kept: Sequence[Path], why: str) -> None:
        if others := set(files).difference(kept):
            self._warn(
                f"reading {len(kept)} pictures such as {kept[0].name}, and passing over "
                f"{len(others)} such as {min(others).name}, {why}"
            )
