"""From a robot's messages to each frame's pose and geometry, for the node and for bags."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from xtree_ros.sources.poses import messages
from xtree_ros.sources.poses.clocks import Clocks
from xtree_ros.sources.poses.frames import RobotFrames, find_frames, find_mount, is_base
from xtree_ros.sources.poses.messages import LARGEST, UNSTATED, frame_name, on_floor
from xtree_ros.sources.poses.tracker import PoseTracker
from xtree_ros.sources.poses.transforms import Transforms
from xtree_ros.vision.encoder import ConceptEncoder
from xtree_ros.vision.geometry import Geometry, Lens, Mount
from xtree_ros.vision.places.poses import Pose

PATIENCE = 10  # frames for which a problem must last before it is told
FROM_TF = "TF"  # stands for a topic's name, as the source of a pose


class Situation(NamedTuple):
    """What a robot's messages say of one frame."""

    pose: Pose | None = None
    pose_source: str = ""  # the topic that the pose rests on, or TF
    geometry: Geometry = Geometry()
    odometry_restarted: bool = False  # since the last frame

    def apply_to(self, encoder: ConceptEncoder) -> Pose | None:
        """Prepare an encoder for the frame, and return the pose to give it."""
        if self.odometry_restarted:
            encoder.forget_odometry()
        encoder.geometry, encoder.places.incoming_source = self.geometry, self.pose_source
        return self.pose


class _Build(NamedTuple):
    """What TF says of how the robot is built, which seldom changes."""

    frames: RobotFrames = RobotFrames()
    camera_moves: bool = False  # against the base
    mount: Mount | None = None  # as it was when this was worked out


class Robot:
    """Takes in poses, odometry, TF and calibration. A topic goes before TF, as it says more.

    Parameters:
        camera_topic: Its namespaces tell this robot's TF frames from another's.
        tf_localiser: Whether TF may stand in for a localiser's topic.
        tf_odometry: The same for odometry.

    Attributes:
        localiser: The source of the localiser's poses, once one has come.
        odometry: The same for odometry.
        problem: Why the frames get no pose, or a worse one than they might.
    """

    def __init__(
        self, camera_topic: str, tf_localiser: bool = True, tf_odometry: bool = True
    ) -> None:
        self.tracker = PoseTracker()
        self.localiser = self.odometry = self.problem = ""
        self._topic, self._tf_localiser, self._tf_odometry = camera_topic, tf_localiser, tf_odometry
        self._tree, self._clocks = Transforms(), Clocks()
        self._lens: Lens | None = None
        self._camera = self._body = ""  # the frames that the images and the poses are of
        self._build = _Build()
        self._build_key: object = None  # all that it was worked out from
        self._last_odometry: tuple[int, np.ndarray] | None = None
        self._tf_odometry_ns: int | None = None  # the stamps of the last transforms that were used
        self._tf_localiser_ns: int | None = None
        self._restarted = False
        self._lost: set[str] = set()  # the sources whose last message held no pose
        self._frames_with_problem = 0  # in a row

    @property
    def needs_tf(self) -> bool:
        """Whether /tf can add anything to the topics and the static transforms."""
        camera_moves = self._current_build().camera_moves
        return self._wants_tf_localiser() or self._wants_tf_odometry() or camera_moves

    @property
    def height(self) -> float:
        """The robot's z by its odometry, which a `Pose` leaves out."""
        return float(self._last_odometry[1][2, 3]) if self._last_odometry else 0.0

    def on_pose(self, message: Any, topic: str, expect_localiser: bool) -> None:
        """Take in one of POSE_KINDS, from the topic for the localiser or that for odometry."""
        stamp_ns = messages.to_nanoseconds(message.header.stamp)
        pose = messages.pose_matrix(message)
        frame = frame_name(message.header.frame_id)
        body = frame_name(getattr(message, "child_frame_id", ""))
        self._body = self._body or body
        if pose is not None and body and not is_base(body):  # it is the pose of a sensor
            base = self._tree.lookup(self._current_build().frames.base, body)
            pose = pose if base is None else pose @ base
        if messages.is_from_localiser(message, expect_localiser):
            self._add_fix(topic, stamp_ns, pose, frame or "map", messages.variances(message))
        else:
            self._add_odometry(topic, stamp_ns, pose, frame or "odom")

    def on_transforms(self, message: Any, static: bool) -> None:
        """Take in a tf2_msgs/TFMessage."""
        for transform in message.transforms:
            self._tree.add(transform, static)
        if self._wants_tf_odometry():
            base, frame, _ = self._current_build().frames
            stamp_ns = self._tree.stamp(base, frame)
            if stamp_ns is not None and stamp_ns != self._tf_odometry_ns:
                self._tf_odometry_ns = stamp_ns
                self._add_odometry(FROM_TF, stamp_ns, self._tree.lookup(base, frame), frame)

    def on_camera_info(self, message: Any) -> None:
        """Take in a sensor_msgs/CameraInfo."""
        self._lens = messages.lens_of(message, rectified="rect" in self._topic)

    def situation(self, stamp_ns: int, camera_frame: str) -> Situation:
        """Answer the next frame."""
        self._camera = frame_name(camera_frame)
        frames = self._current_build().frames
        if frames.map and self._wants_tf_localiser():
            self._follow_tf_localiser(frames)
        time_ns = self._clocks.frame_time(stamp_ns)
        pose = None if time_ns is None else self.tracker.at(time_ns)
        source = ""
        if pose:
            source = self.odometry if pose.odometry else self.localiser
        problem = self._problem(pose, frames)
        self._frames_with_problem = self._frames_with_problem + 1 if problem else 0
        if self._frames_with_problem in (0, PATIENCE):
            self.problem = problem
        geometry = Geometry(self._lens, self._mount())
        restarted, self._restarted = self._restarted, False
        return Situation(pose, source, geometry, restarted)

    def _wants_tf_localiser(self) -> bool:
        return self._tf_localiser and self.localiser in ("", FROM_TF)

    def _wants_tf_odometry(self) -> bool:
        return self._tf_odometry and self.odometry in ("", FROM_TF)

    def _current_build(self) -> _Build:
        tree, camera, odometry = self._tree, self._camera, self.tracker.odometry_frame
        key = tree.version, camera, self._body, odometry
        if key != self._build_key:
            prefixes = {"", *self._topic.split("/"), camera.partition("/")[0]}
            frames = find_frames(tree, (camera, self._body), prefixes, odometry)
            camera_moves = tree.stamp(camera, frames.base) is not None
            self._build = _Build(frames, camera_moves, find_mount(tree, camera, frames.base))
            self._build_key = key
        return self._build

    def _mount(self) -> Mount | None:
        frames, camera_moves, mount = self._current_build()
        return find_mount(self._tree, self._camera, frames.base) if camera_moves else mount

    def _follow_tf_localiser(self, frames: RobotFrames) -> None:
        """Take a pose from TF if the localiser has spoken since the last.

        Its correction is stamped ahead of time, so the pose gets the stamp of the odometry.
        """
        base, odometry, world = frames
        spoke_ns = self._tree.stamp(odometry or base, world)
        if spoke_ns == self._tf_localiser_ns:
            return
        if (stamp_ns := self._tree.stamp(base, odometry or world)) is not None:
            pose = self._tree.lookup(base, world)
        elif self._last_odometry and (origin := self._tree.lookup(odometry, world)) is not None:
            stamp_ns, pose = self._last_odometry[0], origin @ self._last_odometry[1]
        else:
            return
        self._tf_localiser_ns = spoke_ns
        self._add_fix(FROM_TF, stamp_ns, pose, world, UNSTATED)

    def _add_fix(
        self,
        source: str,
        stamp_ns: int,
        pose: np.ndarray | None,
        frame: str,
        variances: tuple[float, float],
    ) -> None:
        if not self.odometry:
            self._clocks.add_pose(stamp_ns)
        if pose is None or not sum(variances) < LARGEST:
            self._lost.add(source)
            return
        self._lost.discard(source)
        self.localiser = source
        self.tracker.add_fix(stamp_ns, Pose(*on_floor(pose), frame, *variances))

    def _add_odometry(
        self, source: str, stamp_ns: int, pose: np.ndarray | None, frame: str
    ) -> None:
        self._clocks.add_pose(stamp_ns)
        if pose is None:
            self._lost.add(source)
            self.tracker.lose_odometry(stamp_ns)
            self._last_odometry = None
            return
        self._lost.discard(source)
        floor_pose, new_source = Pose(*on_floor(pose), frame), source != self.odometry
        self._restarted |= self.tracker.add_odometry(stamp_ns, floor_pose, new_source)
        self.odometry, self._last_odometry = source, (stamp_ns, pose)

    def _problem(self, pose: Pose | None, frames: RobotFrames) -> str:
        if self._clocks.problem:
            return self._clocks.problem
        if self._lost:
            return f"{min(self._lost)} is not used while its poses are null or senseless"
        if pose and pose.odometry and self.localiser:
            return f"{self.localiser} is not used, as its last pose cannot be joined with odometry"
        if pose or frames.base or not (self._tf_localiser and any(map(is_base, self._tree.edges))):
            return ""
        return f"TF is not used, as it has no base_link that belongs to the frame '{self._camera}'"
