"""Chooses the topics of a bag that say where the robot and its camera were."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from xtree_ros.sources.bags.files import BagFiles
from xtree_ros.sources.bags.part import Message
from xtree_ros.sources.bags.serialised import STORES, deserialize
from xtree_ros.sources.poses import messages, topics
from xtree_ros.sources.poses.messages import CAMERA_INFO, ODOMETRY, PLAIN_POSE, POSE_KINDS, TF
from xtree_ros.sources.poses.robot import Robot
from xtree_ros.sources.recording import Choices, SourceError

PEEKED = 5  # a topic's first so many messages are tried, to find what it holds
TF_NS = 3 * 10**9  # for this long TF is read even if it seems needless, to learn its tree


class PoseTopics:
    """The localiser, the odometry, TF and the calibration that go with one camera.

    Attributes:
        topics: Those that have been chosen.
    """

    def __init__(self, files: BagFiles, camera: str, cameras: Collection[str]) -> None:
        channels = [channel for one in files.contents.values() for channel in one.counts]
        self._kinds = {c.topic: c.kind for c in channels if c.encoding in STORES}
        self._files, self._camera, self._cameras = files, camera, cameras
        self._start_ns = min(one.start_ns for one in files.contents.values() if one.counts)
        self.topics: set[str] = set()
        self._localiser: str | None = None
        self._from_tf = False, False  # whether TF may give the localiser's poses, and odometry

    def choose(self, path: Path, choices: Choices, warn: Callable[[str], object]) -> None:
        """Take the topics that the user has named, find the others, and warn of any left over."""
        if choices.pose_topic == choices.odom_topic == "":
            return
        localiser = self._named(path, "--pose-topic", choices.pose_topic)
        odometry = self._named(path, "--odom-topic", choices.odom_topic)
        if localiser is None or odometry is None:
            localisers, odometries = self._by_role({localiser, odometry}, warn)
            if localiser is None:
                localiser = _one_of(localisers, topics.LOCALISERS, "--pose-topic", warn)
            if odometry is None:
                odometry = _one_of(odometries, topics.ODOMETRIES, "--odom-topic", warn)
        named_tf = (name for name in (localiser, odometry) if self._kinds.get(name or "") == TF)
        tf = next(named_tf, None) or self._nearest("tf")
        static = f"{tf}_static" if f"{tf}_static" in self._kinds else self._nearest("tf_static")
        self._localiser = localiser
        self._from_tf = localiser in (None, tf), odometry in (None, tf)
        self.topics = {name for name in (localiser, odometry, tf, static) if name}
        if self._kinds.get(info := topics.camera_info_of(self._camera)) == CAMERA_INFO:
            self.topics.add(info)

    def new_robot(self) -> Robot:
        return Robot(self._camera, *self._from_tf)

    def pass_on(self, stored: Message, robot: Robot) -> None:
        """Give a robot a message of one of the chosen topics."""
        topic, kind, _ = stored.channel
        static = topic.endswith("_static")
        early = stored.recorded_ns < self._start_ns + TF_NS
        if kind == TF and not (static or early or robot.needs_tf):
            return
        if (message := deserialize(stored)) is None:
            return
        if kind == TF:
            robot.on_transforms(message, static)
        elif kind == CAMERA_INFO:
            robot.on_camera_info(message)
        elif kind in POSE_KINDS:
            robot.on_pose(message, topic, expect_localiser=topic == self._localiser)

    def _named(self, path: Path, flag: str, given: str | None) -> str | None:
        names = sorted(name for name, kind in self._kinds.items() if kind in (*POSE_KINDS, TF))
        if not given:
            return given
        if fitting := [name for name in names if name.strip("/") == given.strip("/")]:
            return fitting[0]
        listing = ", ".join(names) or "nothing"
        raise SourceError(f"{path} has no poses on {given}; for {flag} it has {listing}")

    def _by_role(
        self, taken: Collection[str | None], warn: Callable[[str], object]
    ) -> tuple[set[str], set[str]]:
        """Return this robot's topics that hold a localiser's poses, and those with odometry."""
        names = [name for name, kind in self._kinds.items() if kind in POSE_KINDS]
        names = sorted(name for name in names if not topics.NOT_THE_ROBOT.search(name))
        others = topics.of_other_robots(self._camera, names, self._cameras)
        localisers, odometries = set(), set()
        for name in (name for name in names if name not in taken):
            if name in others:
                warn(f"{name} is not used, as it seems to be another robot's than {self._camera}")
            elif message := self._first(name):
                frame = message.header.frame_id
                if not messages.is_from_localiser(message, self._kinds[name] != ODOMETRY):
                    odometries.add(name)
                elif self._kinds[name] != PLAIN_POSE or frame.endswith(("map", "world")):
                    localisers.add(name)
                else:
                    warn(f"{name} is not used, as its frame '{frame}' is no map; see --pose-topic")
        return localisers, odometries

    def _first(self, topic: str) -> Any:
        with suppress(SourceError):  # raised again when the frames are read
            stored = islice(self._files.messages([topic]), PEEKED)
            return next(filter(None, map(deserialize, stored)), None)
        return None

    def _nearest(self, name: str) -> str | None:
        return topics.nearest(name, self._camera, [t for t, k in self._kinds.items() if k == TF])


def _one_of(
    names: Collection[str], usual: Sequence[str], flag: str, warn: Callable[[str], object]
) -> str | None:
    best = topics.likeliest(names, usual)
    if len(best) > 1:
        warn(f"using none of {', '.join(sorted(names))}; choose one with {flag}")
        return None
    if rest := sorted(set(names).difference(best)):
        warn(f"using {best[0]}, and not {' or '.join(rest)}; choose another with {flag}")
    return best[0] if best else None
