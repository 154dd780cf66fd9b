"""A video file as a recording."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from itertools import islice
from pathlib import Path

import cv2

from xtree_ros.sources.recording import DEFAULT_FPS, Choices, Frame, Recording, SourceError
from xtree_ros.vision.grey import FrameError, check_size, to_grey

MAX_BAD_RUN = 1000  # OpenCV tells damage from the end only by whether a frame follows
SEEK_FRAMES = 50  # to pass over so many, seeking is quicker than playing
BARE_STREAMS = ".h264", ".264", ".h265", ".265", ".hevc", ".mjpg", ".mjpeg"
TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}


class Video(Recording):
    """Frames are timed by `fps`, or else by the video's own clock."""

    def __init__(self, path: Path, choices: Choices) -> None:
        super().__init__(path, choices)
        capture = self._open()
        count, rate = capture.get(cv2.CAP_PROP_FRAME_COUNT), capture.get(cv2.CAP_PROP_FPS)
        capture.release()
        self.length = int(count) if 0 < count < 2**31 else None
        self.fps = choices.fps or (rate if 0 < rate < 10_000 else DEFAULT_FPS)
        if not choices.fps and (self.fps != rate or path.suffix.lower() in BARE_STREAMS):
            self._assume_rate("the video has no clock")

    def frames(self, every: int = 1) -> Generator[Frame, None, None]:
        capture = self._open()
        turn = _take_over_turning(capture)
        try:
            if every >= SEEK_FRAMES and self.length:
                frames = self._sought(capture, range(every // 2, self.length, every))
            else:
                frames = islice(self._played(capture), every // 2, None, every)
            for frame in frames:
                pixels = frame.pixels
                if pixels is not None:
                    pixels = pixels if self.choices.colour else to_grey(pixels)
                    pixels = pixels if turn is None else cv2.rotate(pixels, turn)
                yield frame._replace(pixels=pixels)
        finally:
            capture.release()

    def _played(self, capture: cv2.VideoCapture) -> Iterator[Frame]:
        stamp_ns, failures = -self._stamp(1), 0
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
            stamp_ns = own if not self.choices.fps and own > stamp_ns else stamp_ns + self._stamp(1)
            yield Frame(stamp_ns, pixels)

    def _sought(self, capture: cv2.VideoCapture, numbers: range) -> Iterator[Frame]:
        for number in numbers:
            capture.set(cv2.CAP_PROP_POS_FRAMES, number)
            good, pixels = capture.read()
            if good:
                yield Frame(self._stamp(number), pixels)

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


def _take_over_turning(capture: cv2.VideoCapture) -> int | None:
    """Return the turn that sets a phone's video upright, and keep OpenCV from making its own.

    OpenCV 4.6 states and makes a quarter turn the wrong way round, and 4.11 makes none.
    """
    capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 0)
    degrees = round(capture.get(cv2.CAP_PROP_ORIENTATION_META))
    return TURNS.get((-degrees if cv2.__version__.startswith("4.6.") else degrees) % 360)
