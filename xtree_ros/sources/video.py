"""A video file as a recording."""

from __future__ import annotations

from collections.abc import Generator
from functools import partial
from pathlib import Path

import cv2

from xtree_ros.sources.recording import DEFAULT_FPS, Frame, Recording, SourceError
from xtree_ros.vision.grey import FrameError, check_size, to_grey

MAX_BAD_RUN = 1000  # OpenCV tells damage from the end only by whether a frame follows


class Video(Recording):
    """Frames are timed by `fps`, or else by the video's own clock."""

    def __init__(self, path: Path, fps: float | None) -> None:
        self.path = path
        capture = self._open()
        count, rate = capture.get(cv2.CAP_PROP_FRAME_COUNT), capture.get(cv2.CAP_PROP_FPS)
        capture.release()
        self.length = int(count) if 0 < count < 2**31 else None
        self.fps = fps or (rate if 0 < rate < 10_000 else DEFAULT_FPS)
        self._own_clock = not fps

    def frames(self, colour: bool = False) -> Generator[Frame, None, None]:
        capture = self._open()
        stamp_ns, failures = -self._stamp(1), 0
        try:
            while failures <= MAX_BAD_RUN:
                good, pixels = capture.read()
                if not good:
                    failures += 1
                    continue
                for _ in range(failures):
                    stamp_ns += self._stamp(1)
                    yield Frame(stamp_ns, None, "the video's data is damaged")
                failures = 0
                own = round(capture.get(cv2.CAP_PROP_POS_MSEC) * 1e6)
                stamp_ns = own if self._own_clock and own > stamp_ns else stamp_ns + self._stamp(1)
                if colour or self.colour:
                    yield Frame(stamp_ns, pixels)
                else:
                    yield Frame.decoded(stamp_ns, partial(to_grey, pixels))
        finally:
            capture.release()

    def _open(self) -> cv2.VideoCapture:
        if not self.path.is_file():
            raise SourceError(f"{self.path} is not a file; for a webcam, use camera_node")
        with self.path.open("rb") as file:
            if not file.read(1):
                raise SourceError(f"{self.path} is empty")
        name = str(self.path.resolve())  # absolute, so never taken for a URL
        if name.encode(errors="ignore").decode() != name:  # OpenCV would crash
            raise SourceError(f"the path {name!a} is not valid UTF-8; rename it")
        capture = cv2.VideoCapture(name)
        # FFmpeg would play a text file as a terminal's screen.
        if not capture.isOpened() or self.path.suffix.lower() == ".txt":
            raise SourceError(
                f"{self.path} is not a video that OpenCV can open, a bag (.mcap, .db3, .bag) "
                "or a picture"
            )
        width, height = (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT)
        try:
            check_size(int(capture.get(width)), int(capture.get(height)))
        except FrameError as error:
            raise SourceError(f"{self.path}: {error}") from None
        return capture
