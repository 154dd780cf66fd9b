"""One recording that a camera has split into several videos."""

from __future__ import annotations

import re
from collections.abc import Generator, Iterable, Sequence
from pathlib import Path

from xtree_ros.sources.recording import Choices, Frame, Recording
from xtree_ros.sources.video import Video

NAMES = (  # of GoPro's chapters, of its older ones, and of DJI's
    re.compile(r"G[HXL](?P<chapter>\d\d)(?P<recording>\d{4})", re.IGNORECASE),
    re.compile(r"(GOPR|GP(?P<chapter>\d\d))(?P<recording>\d{4})", re.IGNORECASE),
    re.compile(r"DJI_(?P<recording>\d{4})_(?P<chapter>\d{3})", re.IGNORECASE),
)


def grouped(videos: Iterable[Path]) -> list[list[Path]]:
    """Return the videos of each recording, in the order of their chapters."""
    recordings: dict[object, list[tuple[int, Path]]] = {}
    for video in videos:
        name = next(filter(None, (pattern.fullmatch(video.stem) for pattern in NAMES)), None)
        key = (video.parent, video.suffix, name.re, name["recording"]) if name else video
        recordings.setdefault(key, []).append((int((name and name["chapter"]) or 0), video))
    return [[video for _, video in sorted(chapters)] for chapters in recordings.values()]


class Chapters(Recording):
    """Each video's clock goes on from the end of the one before."""

    def __init__(self, files: Sequence[Path], choices: Choices) -> None:
        super().__init__(files[0], choices)
        self._videos = [Video(file, choices) for file in files]
        self.fps = self._videos[0].fps
        self.length = sum(video.length or 0 for video in self._videos) or None
        self._warn(f"reading {len(files)} chapters as one recording, up to {files[-1].name}")

    def frames(self, every: int = 1) -> Generator[Frame, None, None]:
        start_ns = 0
        for video in self._videos:
            end_ns = start_ns
            for frame in video.frames(every):
                end_ns = start_ns + frame.stamp_ns + self._stamp(1)
                yield frame._replace(stamp_ns=start_ns + frame.stamp_ns)
            start_ns = end_ns
