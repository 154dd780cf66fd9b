"""Time `xtree run` against a program that only reads and decodes the same recording.

The recording pans along a row of real pictures, with sensor noise, so that no frame repeats. Both
sides are whole processes, start-up included. They take turns, and the quickest of each counts.
"""

from __future__ import annotations

import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import av
import cv2
import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from benchmarks.common import data_parser, heading, read_frames, read_video, row

FPS = 30
PAN = 1 / 200  # of the frame's width, from one frame to the next
NOISE = 2  # grey values: the deviation of the sensor's noise
XTREE = "-m", "xtree_ros.cli.main"
READ_VIDEO = """
import sys, cv2
video = cv2.VideoCapture(sys.argv[1])
while video.read()[0]:
    pass
"""
READ_BAG = """
import sys, pathlib, cv2
from rosbags.highlevel import AnyReader
with AnyReader([pathlib.Path(sys.argv[1])]) as bag:
    for connection, _, data in bag.messages():
        image = bag.deserialize(data, connection.msgtype)
        if hasattr(image, "format"):
            cv2.imdecode(image.data, cv2.IMREAD_COLOR)
        else:
            image.data.reshape(image.height, image.width, 3)
"""


def panned(data: Path, width: int) -> Iterator[np.ndarray]:
    """Yield frames without end. The pictures last ten minutes, and then come upside down."""
    height, rng = width * 3 // 4, np.random.default_rng(0)
    upright = read_frames(data / "photos") + read_video(data)[::15]
    pictures = upright + [cv2.rotate(picture, cv2.ROTATE_180) for picture in upright]
    noise = rng.normal(0, NOISE, (2 * height, 2 * width, 3)).round().astype(np.int8)
    strip, pan = np.empty((height, 0, 3), np.uint8), max(1, round(PAN * width))
    for picture in cycle(pictures):
        scaled = cv2.resize(picture, (picture.shape[1] * height // len(picture), height))
        strip = np.hstack([strip, scaled])
        while strip.shape[1] >= width:
            top, left = rng.integers((height, width))
            grain = noise[top : top + height, left : left + width]
            yield cv2.add(strip[:, :width], grain, dtype=cv2.CV_8U)
            strip = strip[:, pan:]


def write_video(
    path: Path, frames: Iterable[np.ndarray], codec: str, fps: int = FPS, **options: str
) -> None:
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, fps, options)
        assert isinstance(stream, av.VideoStream)
        encoder = stream.codec_context
        encoder.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        for number, pixels in enumerate(frames):
            if not number:
                encoder.height, encoder.width = pixels.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "bgr24")))
        container.mux(stream.encode(None))


# At a camera's 2 Mbit/s. A constant quality would pack a pure pan into a tenth of that.
write_h264 = partial(write_video, codec="libx264", preset="veryfast", b="2M")
write_motion_jpeg = partial(write_video, codec="mjpeg", qmin="3", qmax="3")


def write_bag(path: Path, frames: Iterable[np.ndarray], jpeg: bool) -> None:
    store = get_typestore(Stores.ROS2_JAZZY)
    kind = "sensor_msgs/msg/CompressedImage" if jpeg else "sensor_msgs/msg/Image"
    with Writer(path, version=8, storage_plugin=StoragePlugin.MCAP) as bag:
        connection = bag.add_connection("/image", kind, typestore=store)
        for number, frame in enumerate(frames, 1):
            stamp_ns, (height, width) = number * 10**9 // FPS, frame.shape[:2]
            stamp = store.types["builtin_interfaces/msg/Time"](*divmod(stamp_ns, 10**9))
            header = store.types["std_msgs/msg/Header"](stamp, "camera")
            if jpeg:  # at a quality of 95, as image_transport has it
                image = store.types[kind](header, "jpg", cv2.imencode(".jpg", frame)[1].ravel())
            else:
                image = store.types[kind](
                    header, height, width, "bgr8", 0, 3 * width, frame.ravel()
                )
            bag.write(connection, stamp_ns, store.serialize_cdr(image, kind))


class Container(NamedTuple):
    """One way to store a recording."""

    title: str
    suffix: str
    write: Callable[[Path, Iterable[np.ndarray]], None]
    reader: str  # the program that only decodes it


CONTAINERS = {
    "mcap": Container("MCAP, JPEG", "", partial(write_bag, jpeg=True), READ_BAG),
    "h264": Container("H.264 video", ".mp4", write_h264, READ_VIDEO),
    "mjpeg": Container("Motion JPEG video", ".avi", write_motion_jpeg, READ_VIDEO),
    "raw": Container("MCAP, raw bgr8", "", partial(write_bag, jpeg=False), READ_BAG),
}


def timed(*arguments: str | Path) -> tuple[float, float]:
    """Return the seconds of wall-clock time and of CPU that a Python process takes."""
    wall, cpu = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    return time.perf_counter() - wall, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu


def compare(container: Container, source: Path, flags: Sequence[str], repeats: int) -> None:
    with TemporaryDirectory() as out:
        run = [*XTREE, "run", str(source), "--overwrite", "--out", out, *flags]
        turns = [(timed("-c", container.reader, source), timed(*run)) for _ in range(repeats)]
    (read_wall, read_cpu), (run_wall, run_cpu) = np.min(turns, axis=0)
    walls = f"{read_wall:.1f} s", f"{run_wall:.1f} s", f"{run_wall / read_wall:.1f}x"
    row(
        container.title,
        *walls,
        f"{read_cpu:.1f} s",
        f"{run_cpu:.1f} s",
        f"{run_cpu / read_cpu:.1f}x",
    )


def main() -> None:
    parser = data_parser(__doc__)
    add = parser.add_argument
    add("--minutes", type=float, default=10, help=f"of recording, at {FPS} frames a second")
    add("--width", type=int, default=640, help="of the frames, which are 4:3")
    add("--repeats", type=int, default=1)
    add(
        "--only",
        nargs="+",
        choices=CONTAINERS,
        default=["mcap", "h264", "mjpeg"],
        help="by default all but raw, which takes 1.7 GB a minute",
    )
    add("--keep", metavar="DIR", type=Path, help="keep the recordings here, or use those kept")
    add("--flags", default="", help="for `xtree run`, such as --flags='--max-keyframes 0'")
    args = parser.parse_args()
    count = round(args.minutes * 60 * FPS)
    size = f"{count:,} frames of {args.width}x{args.width * 3 // 4}"
    heading(size, "Decoding", "`xtree run`", "Ratio", "Decoding's CPU", "The run's CPU", "Ratio")
    for name in args.only:
        container = CONTAINERS[name]
        with TemporaryDirectory() as folder:
            source = Path(args.keep or folder) / f"{name}-{args.width}-{count}{container.suffix}"
            if not source.exists():
                source.parent.mkdir(parents=True, exist_ok=True)
                container.write(source, islice(panned(args.data, args.width), count))
            compare(container, source, args.flags.split(), args.repeats)


if __name__ == "__main__":
    main()
