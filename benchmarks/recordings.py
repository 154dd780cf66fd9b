"""Time `xtree run` against a program that only reads and decodes the same recording.

Frames that are each seen once are written into videos and into bags. Both sides are whole
processes, start-up included, that take turns; the quickest of each counts.
"""

from __future__ import annotations

import resource
import subprocess
import sys
import time
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from benchmarks.common import data_parser, heading, row
from xtree_ros.sources import open_recording

FPS = 30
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
            cv2.cvtColor(image.data.reshape(image.height, image.width, 3), cv2.COLOR_BGR2GRAY)
"""


def write_video(path: Path, frames: Sequence[np.ndarray], codec: str, fps: float = FPS) -> Path:
    height, width = frames[0].shape[:2]
    video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), fps, (width, height))
    for frame in frames:
        video.write(frame)
    video.release()
    return path


def write_bag(path: Path, frames: Sequence[np.ndarray], jpeg: bool) -> Path:
    store = get_typestore(Stores.ROS2_JAZZY)
    kind = "sensor_msgs/msg/CompressedImage" if jpeg else "sensor_msgs/msg/Image"
    with Writer(path, version=8, storage_plugin=StoragePlugin.MCAP) as bag:
        connection = bag.add_connection("/image", kind, typestore=store)
        for number, frame in enumerate(frames, 1):
            stamp_ns, (height, width) = number * 10**9 // FPS, frame.shape[:2]
            stamp = store.types["builtin_interfaces/msg/Time"](*divmod(stamp_ns, 10**9))
            header = store.types["std_msgs/msg/Header"](stamp, "camera")
            if jpeg:
                image = store.types[kind](header, "jpg", cv2.imencode(".jpg", frame)[1].ravel())
            else:
                image = store.types[kind](
                    header, height, width, "bgr8", 0, 3 * width, frame.ravel()
                )
            bag.write(connection, stamp_ns, store.serialize_cdr(image, kind))
    return path


def read_scaled(folder: Path, count: int, width: int) -> list[np.ndarray]:
    frames = islice(open_recording(folder, colour=True).frames(), count)
    good = (frame.pixels for frame in frames if frame.pixels is not None)
    return [cv2.resize(one, (width, len(one) * width // one.shape[1])) for one in good]


def timed(*arguments: str | Path) -> tuple[float, float]:
    """Return the seconds of wall-clock time and of CPU that a Python process takes."""
    wall, cpu = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    return time.perf_counter() - wall, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu


def compare(name: str, source: Path, reader: str, repeats: int) -> None:
    run = *XTREE, "run", source, "--overwrite", "--out", source.parent / "out"
    turns = [(timed("-c", reader, source), timed(*run)) for _ in range(repeats)]
    (read_wall, read_cpu), (run_wall, run_cpu) = np.min(turns, axis=0)
    ratios = f"{run_wall / read_wall:.1f}x", f"{run_cpu / read_cpu:.1f}x"
    row(name, f"{read_wall:.2f} s", f"{run_wall:.2f} s", *ratios)


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--folder", type=Path, help="take these frames, not the kitchen's")
    parser.add_argument("--frames", type=int, default=3000, help="the most that are used")
    parser.add_argument("--width", type=int, default=640, help="frames are scaled to this width")
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    frames = read_scaled(
        args.folder or args.data / "sequences" / "kitchen", args.frames, args.width
    )
    size = frames[0].shape[1::-1]
    heading(f"{len(frames)} frames of {size[0]}x{size[1]}", "Reading", "`xtree run`", "Time", "CPU")
    for name, write, reader in (
        ("MCAP, JPEG", lambda at: write_bag(at / "bag", frames, jpeg=True), READ_BAG),
        ("MCAP, raw bgr8", lambda at: write_bag(at / "bag", frames, jpeg=False), READ_BAG),
        ("Motion JPEG video", lambda at: write_video(at / "a.avi", frames, "MJPG"), READ_VIDEO),
        ("MPEG-4 video", lambda at: write_video(at / "a.mp4", frames, "mp4v"), READ_VIDEO),
    ):
        with TemporaryDirectory() as folder:
            compare(name, write(Path(folder)), reader, args.repeats)


if __name__ == "__main__":
    main()
