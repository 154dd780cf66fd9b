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
from xtree_ros.sources.times import exif_times, list_beside, listed_times
from xtree_ros.vision.exposure import Exposure


class Folder(Recording):
    """One stream of pictures, timed by `fps`, or else by their names, a list or their EXIF data."""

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
        if not choices.fps and (times := self._find_times(stream, times)):
            self._timed = [(times[file], file) for file in sorted(stream, key=times.__getitem__)]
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

    def _find_times(self, files: Sequence[Path], in_names: dict[Path, int]) -> dict[Path, int]:
        if in_names or len(files) < 2:
            self.timed_by = "names" if in_names else self.timed_by
            return in_names
        why = "the pictures have no times"
        if listing := list_beside(self.path):
            try:
                times = dict(zip(files, listed_times(listing, len(files)), strict=True))
                self.timed_by = listing.name
                return times
            except ValueError as error:
                why = f"{listing} cannot be used: {error}"
        if times := exif_times(files):
            self.timed_by = "EXIF"
        else:
            self._assume_rate(why)
        return times

    def _passed_over(self, files: Sequence[Path], kept: Sequence[Path], why: str) -> None:
        if others := set(files).difference(kept):
            self._warn(
                f"reading {len(kept)} pictures such as {kept[0].name}, and passing over "
                f"{len(others)} such as {min(others).name}, {why}"
            )
