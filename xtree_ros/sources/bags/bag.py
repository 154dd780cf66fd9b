"""One image topic of a bag as a recording, with the robot's pose at each frame."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Generator, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import count, islice
from pathlib import Path, PurePath
from typing import Any

import yaml
import zstandard
from rosbags.typesys import Stores, get_typestore

from xtree_ros.sources.bags.files import BagFiles
from xtree_ros.sources.bags.part import Channel, Message
from xtree_ros.sources.bags.stamps import Stamps, Times, headers_are_senseless
from xtree_ros.sources.decode import decode_compressed, decode_image
from xtree_ros.sources.recording import DEFAULT_FPS, Choices, Frame, Recording, SourceError
from xtree_ros.vision.exposure import Exposure
from xtree_ros.vision.places.poses import PoseTracker

DECODERS = {
    "sensor_msgs/msg/Image": decode_image,
    "sensor_msgs/msg/CompressedImage": decode_compressed,
}
POSE = "geometry_msgs/msg/PoseWithCovarianceStamped"
ODOMETRY = "nav_msgs/msg/Odometry"
USUAL_TOPICS = {POSE: ("amcl_pose", "pose"), ODOMETRY: ("odom",)}
NOT_THE_ROBOT = ("initialpose", "xtree/pose")  # a user's guess, and the node's own output
# These types have one layout in all of ROS 1 and one in all of ROS 2, so the bag's own type
# definitions, which Humble does not write, are not needed.
STORES = {"cdr": Stores.ROS2_HUMBLE, "ros1": Stores.ROS1_NOETIC}
JUDGED_FRAMES = 20  # the first so many decide whether the headers' stamps are of any use


class Bag(Recording):
    """Frames carry their header's stamp, or the time of recording where that is senseless."""

    def __init__(self, path: Path, files: Sequence[Path], choices: Choices) -> None:
        super().__init__(path, choices)
        self._files = BagFiles(files)
        contents = self._files.contents.values()
        self._counts: Counter[Channel] = sum((one.counts for one in contents), Counter())
        self._check_files()
        self.topic = self._choose_camera()
        self._topics = {self.topic}
        for kind, flag, given in (
            (POSE, "--pose-topic", choices.pose_topic),
            (ODOMETRY, "--odom-topic", choices.odom_topic),
        ):
            self._topics.update(self._choose_pose(kind, flag, given))
        self.length = self._counted(DECODERS)[self.topic]
        filmed = [one for one in contents if any(c.topic == self.topic for c in one.counts)]
        duration_ns = sum(one.end_ns - one.start_ns for one in filmed)
        if self.length == len(filmed):  # a frame a file
            duration_ns, filmed = filmed[-1].start_ns - filmed[0].start_ns, filmed[:1]
        own = (self.length - len(filmed)) * 1e9 / duration_ns if duration_ns > 0 else DEFAULT_FPS
        self.fps = choices.fps or own

    def frames(self, every: int = 1) -> Generator[Frame, None, None]:
        exposure, tracker, stamps, numbers = Exposure(), PoseTracker(), Stamps(), count()
        by_header, restarted = self._trusts_headers(), False
        for stored in self._files.messages(self._topics):
            kind, recorded_ns = stored.channel.kind, stored.recorded_ns
            if kind not in DECODERS:
                if kind == ODOMETRY and (message := _deserialize(stored)):
                    restarted |= tracker.on_odometry(message)
                elif kind == POSE and (message := _deserialize(stored)):
                    tracker.on_pose(message)
                continue
            number = next(numbers)
            if number % every != every // 2:
                continue
            message = _deserialize(stored)
            if message is None:
                yield Frame(recorded_ns, None, f"the message is not a whole {kind}")
                continue
            true_ns = stamps(_times(message, stored)) if by_header else recorded_ns
            if stamps.repaired and not self.choices.fps:
                self._warn("some headers' stamps do not advance, so the bag's times fill in")
            stamp_ns = self._stamp(number) if self.choices.fps else true_ns
            decode = partial(DECODERS[kind], message, exposure, self.choices.colour)
            frame = Frame.decoded(stamp_ns, decode)
            yield frame._replace(pose=tracker.at(true_ns), odometry_restarted=restarted)
            restarted &= frame.pixels is None  # only good frames are heard

    def _trusts_headers(self) -> bool:
        first: list[Times] = []
        with suppress(SourceError):  # raised again when the frames are read
            for stored in islice(self._files.messages([self.topic or ""]), JUDGED_FRAMES):
                if stored.channel.kind in DECODERS and (message := _deserialize(stored)):
                    first.append(_times(message, stored))
        senseless = headers_are_senseless(first)
        if senseless and not self.choices.fps:
            self._warn("the headers' stamps are unset, frozen or senseless; using the bag's times")
        return not senseless

    def _check_files(self) -> None:
        """Warn of files that are damaged or missing, and refuse a bag that gives nothing."""
        for file, contents in self._files.contents.items():
            if contents.damage and not self._counts:
                raise SourceError(f"{file} cannot be read as a bag: {contents.damage}")
            if contents.damage:
                read = contents.counts.total()
                self._warn(
                    f"{file.name} is cut off or damaged ({contents.damage}); using the {read} "
                    "messages of it that can be read"
                )
        present = {file.name.removesuffix(".zstd") for file in self._files.contents}
        for name in _listed_files(self.path):
            if name.removesuffix(".zstd") not in present:
                self._warn(f"{name} is listed in metadata.yaml, but is missing")

    def _counted(self, kinds: Collection[str]) -> Counter[str]:
        """Count the messages on each readable topic of these types."""
        counts: Counter[str] = Counter()
        for channel, number in self._counts.items():
            if channel.kind in kinds and channel.encoding in STORES:
                counts[channel.topic] += number
        return counts

    def _choose_camera(self) -> str:
        counts, topic = self._counted(DECODERS), self.choices.topic
        if not counts:
            found = sorted({f"{channel.kind} ({channel.encoding})" for channel in self._counts})
            raise SourceError(
                f"{self.path} holds no Image or CompressedImage messages of ROS; it holds "
                + (", ".join(found) or "no messages at all")
            )
        fitting = [name for name in counts if not topic or name.strip("/") == topic.strip("/")]
        if len(fitting) == 1:
            return fitting[0]
        problem = f"has no images on {topic}" if topic else "has several image topics"
        listing = "".join(f"\n  {name} (frames: {counts[name]})" for name in sorted(counts))
        raise SourceError(f"{self.path} {problem}. Choose one with --topic:{listing}")

    def _choose_pose(self, kind: str, flag: str, given: str | None) -> list[str]:
        """Return the topic of this type to follow, if there is one."""
        names = sorted(self._counted([kind])) if given != "" else []
        if given:
            if fitting := [name for name in names if name.strip("/") == given.strip("/")]:
                return fitting[:1]
            raise SourceError(
                f"{self.path} has no {kind} on {given}; for {flag} it has "
                + (", ".join(names) or "nothing")
            )
        names = [name for name in names if not name.endswith(NOT_THE_ROBOT)]
        usual = ([n for n in names if n.rpartition("/")[2] == end] for end in USUAL_TOPICS[kind])
        names = next(filter(None, usual), names)
        if len(names) < 2:
            return names
        self._warn(f"using none of {', '.join(names)}; choose one with {flag}")
        return []


def _deserialize(stored: Message) -> Any:
    """Return a message, or None if it is broken. The store's own methods refuse any padding."""
    try:
        data, (_, kind, encoding) = stored.data, stored.channel
        if data[:4] == zstandard.FRAME_HEADER:
            data = zstandard.ZstdDecompressor().decompressobj().decompress(data)
        store = _store(encoding)
        layout, view = store.get_msgdef(kind), memoryview(data)
        if encoding == "ros1":
            return layout.deserialize_ros1(view, 0, layout.cls, store)[0]
        read = layout.deserialize_cdr_le if view[1] & 1 else layout.deserialize_cdr_be
        return read(view[4:], 0, layout.cls, store)[0]
    except Exception:  # the generated code fails in many ways
        return None


@cache
def _store(encoding: str) -> Any:
    return get_typestore(STORES[encoding])


def _times(message: Any, stored: Message) -> Times:
    return Times(
        message.header.stamp.sec * 10**9 + message.header.stamp.nanosec, stored.recorded_ns
    )


def _listed_files(folder: Path) -> list[str]:
    """Return the files that a bag's metadata names, if it has any that can be understood."""
    try:
        metadata = yaml.safe_load((folder / "metadata.yaml").read_bytes())
        listed = metadata["rosbag2_bagfile_information"]["relative_file_paths"]
        return [PurePath(name).name for name in listed]
    except (OSError, yaml.YAMLError, LookupError, TypeError):
        return []
