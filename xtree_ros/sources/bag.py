"""One image topic of a rosbag2 or a ROS 1 bag as a recording, through rosbags."""

from __future__ import annotations

from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from xtree_ros.sources.decode import decode_compressed, decode_image
from xtree_ros.sources.recording import DEFAULT_FPS, Frame, Recording, SourceError
from xtree_ros.vision.exposure import Exposure

DECODERS = {
    "sensor_msgs/msg/Image": decode_image,
    "sensor_msgs/msg/CompressedImage": decode_compressed,
}


class Bag(Recording):
    """Frames carry their header's stamp, or the time of recording if that is unset."""

    def __init__(self, path: Path, parts: list[Path], topic: str | None) -> None:
        self.path, self._parts = path, parts
        self._ros1 = parts[0].suffix.lower() == ".bag" and parts[0].is_file()
        counts: Counter[str] = Counter()
        duration = 0
        for part in parts:
            with self._reading(part) as reader:
                duration += max(reader.duration, 0)
                for connection in reader.connections:
                    if connection.msgtype in DECODERS:
                        counts[connection.topic] += connection.msgcount
        self.topic = self._choose(+counts, topic)
        self.length = counts[self.topic]
        self.fps = (self.length - 1) * 1e9 / max(duration, 1) or DEFAULT_FPS

    def frames(self, colour: bool = False) -> Generator[Frame, None, None]:
        # Images have one layout in all of ROS 1 and one in all of ROS 2, so the bag's own type
        # definitions, which Humble does not write, are not needed.
        types = get_typestore(Stores.ROS1_NOETIC if self._ros1 else Stores.ROS2_HUMBLE)
        deserialize = types.deserialize_ros1 if self._ros1 else types.deserialize_cdr
        exposure = Exposure()
        for kind, recorded_ns, data in self._messages():
            try:
                message: Any = deserialize(data, kind)
            except Exception:  # the generated code fails in many ways
                yield Frame(recorded_ns, None, f"the message is not a whole {kind}")
                continue
            stamp_ns = message.header.stamp.sec * 10**9 + message.header.stamp.nanosec
            decode = partial(DECODERS[kind], message, exposure, colour or self.colour)
            yield Frame.decoded(stamp_ns or recorded_ns, decode)

    def _messages(self) -> Iterator[tuple[str, int, bytes]]:
        for part in self._parts:
            with self._reading(part) as reader:
                images = (c for c in reader.connections if c.msgtype in DECODERS)
                if wanted := [c for c in images if c.topic == self.topic]:
                    for connection, recorded_ns, data in reader.messages(wanted):
                        yield connection.msgtype, recorded_ns, data

    def _choose(self, counts: Counter[str], topic: str | None) -> str:
        if not counts:
            raise SourceError(f"{self.path} holds no Image or CompressedImage messages")
        fitting = [name for name in counts if not topic or name.strip("/") == topic.strip("/")]
        if len(fitting) == 1:
            return fitting[0]
        problem = f"has no images on {topic}" if topic else "has several image topics"
        listing = "".join(f"\n  {name} (frames: {counts[name]})" for name in sorted(counts))
        raise SourceError(f"{self.path} {problem}. Choose one with --topic:{listing}")

    @contextmanager
    def _reading(self, part: Path) -> Iterator[Any]:
        try:
            with rosbag1.Reader(part) if self._ros1 else rosbag2.Reader(part) as reader:
                yield reader
        except PermissionError:
            raise
        except Exception as error:  # rosbags, SQLite and each decompressor have their own kinds
            cause = str(error).rstrip(".") or type(error).__name__
            repair = "`rosbag reindex`" if self._ros1 else "`mcap recover` or `ros2 bag reindex`"
            raise SourceError(
                f"{part} cannot be read as a bag ({cause}). If its recording was cut off, {repair} "
                "may repair it."
            ) from error
