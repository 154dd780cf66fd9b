"""One image topic of a bag as a recording, with the robot's pose at each frame."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Generator, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path, PurePath

import yaml

from xtree_ros.sources.bags.files import BagFiles
from xtree_ros.sources.bags.part import Channel
from xtree_ros.sources.bags.pictures import KINDS, OTHER_KINDS, Picture, unpacked
from xtree_ros.sources.bags.pose_topics import PoseTopics
from xtree_ros.sources.bags.serialised import STORES
from xtree_ros.sources.bags.stamps import Stamps, Times, headers_are_senseless
from xtree_ros.sources.decode import video_codec
from xtree_ros.sources.poses.messages import to_nanoseconds
from xtree_ros.sources.poses.robot import Robot
from xtree_ros.sources.recording import (
    DEFAULT_FPS,
    Choices,
    Frame,
    Recording,
    SourceError,
    needing_readers,
)
from xtree_ros.vision.exposure import Exposure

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
        self._poses = PoseTopics(self._files, self.topic, self._counted(KINDS))
        self._poses.choose(path, choices, self._warn)
        self.length = self._counted(KINDS)[self.topic]
        self.fps = choices.fps or self._own_rate(self.length)

    def frames(self, every: int = 1) -> Generator[Frame, None, None]:
        first, robot = self._first_pictures(), self._poses.new_robot()
        stamps, by_header = Stamps(), self._trusts_headers(first)
        pictures = self._pictures(robot)
        is_video = any(video_codec(picture.message) for picture in first)
        del first
        if is_video:
            with needing_readers("video in a bag"):
                from xtree_ros.sources.bags.video_stream import decoded
            pictures = decoded(pictures, self.choices.colour)
        for number, picture in islice(enumerate(pictures), every // 2, None, every):
            if picture.message is None:
                yield Frame.decoded(picture.recorded_ns, picture.decode)
                continue
            true_ns = stamps(_times(picture)) if by_header else picture.recorded_ns
            if stamps.repaired and not self.choices.fps:
                self._warn("some headers' stamps do not advance, so the bag's times fill in")
            stamp_ns = self._stamp(number) if self.choices.fps else true_ns
            frame = Frame.decoded(stamp_ns, picture.decode)
            if frame.pixels is not None:
                situation = robot.situation(true_ns, picture.message.header.frame_id)
                frame = frame._replace(situation=situation)
            if robot.problem:
                self._warn(robot.problem)
            yield frame

    def _own_rate(self, frames: int) -> float:
        """Return the camera's frames a second, leaving out any pauses between the files."""
        files = [
            contents
            for contents in self._files.contents.values()
            if any(channel.topic == self.topic for channel in contents.counts)
        ]
        if frames == len(files):  # with one frame in each, the pauses are all that there is
            periods, duration_ns = frames - 1, files[-1].start_ns - files[0].start_ns
        else:
            periods = frames - len(files)
            duration_ns = sum(file.end_ns - file.start_ns for file in files)
        return periods * 1e9 / duration_ns if duration_ns > 0 else DEFAULT_FPS

    def _pictures(self, robot: Robot) -> Iterator[Picture]:
        """Yield the camera's messages, and give the robot those that come between them."""
        exposure = Exposure()
        for stored in self._files.messages({self.topic or "", *self._poses.topics}):
            if stored.channel.kind in KINDS:
                yield unpacked(stored, exposure, self.choices.colour)
            else:
                self._poses.pass_on(stored, robot)

    def _first_pictures(self) -> list[Picture]:
        first = []
        with suppress(SourceError):  # raised again when the frames are read
            for stored in islice(self._files.messages([self.topic or ""]), JUDGED_FRAMES):
                if stored.channel.kind in KINDS:
                    first.append(unpacked(stored, Exposure(), colour=False))
        return [picture for picture in first if picture.message]

    def _trusts_headers(self, first: Sequence[Picture]) -> bool:
        senseless = headers_are_senseless(list(map(_times, first)))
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
        counts, topic = self._counted(KINDS), self.choices.topic
        if not counts:
            found = sorted({f"{channel.kind} ({channel.encoding})" for channel in self._counts})
            raise SourceError(
                f"{self.path} holds no Image or CompressedImage messages of ROS; it holds "
                + (", ".join(found) or "no messages at all")
            )
        unreadable = {
            f"\n  {c.topic} ({c.kind} in {c.encoding}, which cannot be read)"
            for c in self._counts
            if c.topic not in counts and OTHER_KINDS.search(c.kind)
        }
        fitting = [name for name in counts if not topic or name.strip("/") == topic.strip("/")]
        if len(fitting) == 1 and (topic or not unreadable):
            return fitting[0]
        problem = f"has no images on {topic}" if topic else "has several image topics"
        listing = "".join(f"\n  {name} (frames: {counts[name]})" for name in sorted(counts))
        listing += "".join(sorted(unreadable))
        raise SourceError(f"{self.path} {problem}. Choose one with --topic:{listing}")


def _times(picture: Picture) -> Times:
    return Times(to_nanoseconds(picture.message.header.stamp), picture.recorded_ns)


def _listed_files(folder: Path) -> list[str]:
    """Return the files that a bag's metadata names, if it has any that can be understood."""
    try:
        metadata = yaml.safe_load((folder / "metadata.yaml").read_bytes())
        listed = metadata["rosbag2_bagfile_information"]["relative_file_paths"]
        return [PurePath(name).name for name in listed]
    except (OSError, yaml.YAMLError, LookupError, TypeError):
        return []
