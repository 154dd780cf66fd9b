"""The subscriptions that say where the robot and its camera are: poses, TF and calibration."""

from __future__ import annotations

from importlib.util import find_spec

from rclpy.node import Node
from rclpy.subscription import Subscription

from xtree_ros.ros.adaptive_subscription import AdaptiveSubscription
from xtree_ros.ros.executor import executor_of
from xtree_ros.sources.poses import topics
from xtree_ros.sources.poses.messages import CAMERA_INFO, ODOMETRY, POSE_KINDS, TF
from xtree_ros.sources.poses.robot import Robot, Situation

POSE_DEPTH = 10  # messages that wait for the next frame
TF_DEPTH = 100  # more, since many nodes share that topic
DISCOVERY_SECONDS = 3  # before TF may be dropped, or a topic be called unused
SURVEY_SECONDS = 5  # between two looks at all the topics, while poses are lacking


class PoseInput:
    """Reads the messages that have come, when a frame needs them.

    Attributes:
        robot: What they have said.
    """

    def __init__(self, node: Node, camera_topic: str) -> None:
        self._node = node
        self.robot = Robot(camera_topic)
        self._seconds = 0
        self._unused = ""
        own = f"{node.get_namespace().rstrip('/')}/"
        localisers = self._unless_remapped("pose", [f"{own}pose", f"{own}amcl_pose"])
        self._localiser = AdaptiveSubscription(node, localisers, POSE_KINDS, POSE_DEPTH)
        odometry = [node.resolve_topic_name("odom")]
        self._odometry = AdaptiveSubscription(node, odometry, [ODOMETRY, *POSE_KINDS], POSE_DEPTH)
        info = self._unless_remapped("camera_info", [topics.camera_info_of(camera_topic)])
        self._info = AdaptiveSubscription(node, info, [CAMERA_INFO], depth=1)
        # Nav2 puts a robot's TF into its namespace, so the deepest namespace is tried first.
        namespaces = {*topics.namespaces(camera_topic), *topics.namespaces(own)}
        above = sorted(namespaces, key=len, reverse=True)
        self._tf_topics = self._unless_remapped("/tf", [f"{name}/tf" for name in above])
        static = self._unless_remapped("/tf_static", [f"{name}/tf_static" for name in above])
        self._tf = self._static = None
        if find_spec("tf2_msgs"):  # which has no wheel
            self._tf = AdaptiveSubscription(node, self._tf_topics, [TF], TF_DEPTH)
            self._static = AdaptiveSubscription(node, static, [TF], TF_DEPTH, latched=True)

    @property
    def problems(self) -> list[str]:
        """Why frames get no pose or a worse one than they might."""
        return [self.robot.problem, self._unused]

    def needed_for_frame(self) -> list[Subscription]:
        """Return the subscriptions that the executor must catch up on before `situation`."""
        # A calibration comes with every frame and seldom changes, so once a second will soon do.
        calibration = self._info if self._seconds < DISCOVERY_SECONDS else None
        return _subscriptions(self._localiser, self._odometry, self._static, self._tf, calibration)

    def situation(self, stamp_ns: int, camera_frame: str) -> Situation:
        """Return where the robot and its camera were for the next frame."""
        self._tell_robot()
        return self.robot.situation(stamp_ns, camera_frame)

    def on_second(self) -> None:
        """Take in what is waiting, and adapt to the publishers."""
        executor_of(self._node).catch_up([*self.needed_for_frame(), *_subscriptions(self._info)])
        self._tell_robot()
        self._seconds += 1
        for each in filter(None, (self._localiser, self._odometry, self._info, self._static)):
            each.match_publishers()
        if self._tf and (self._seconds < DISCOVERY_SECONDS or self.robot.needs_tf):
            self._tf.match_publishers()
        elif self._tf:
            self._tf.close()
        if self.robot.localiser and self.robot.odometry:
            self._unused = ""
        elif self._seconds % SURVEY_SECONDS == DISCOVERY_SECONDS:
            self._unused = self._find_unused()

    def close(self) -> None:
        """Unsubscribe."""
        for each in (self._localiser, self._odometry, self._info, self._static, self._tf):
            if each:
                each.close()

    def _tell_robot(self) -> None:
        for message in self._static.take() if self._static else ():
            self.robot.on_transforms(message, static=True)
        for each in (self._odometry, self._localiser):
            for message in each.take():
                self.robot.on_pose(message, each.topic, expect_localiser=each is self._localiser)
        for message in self._tf.take() if self._tf else ():
            self.robot.on_transforms(message, static=False)
        for message in self._info.take():
            self.robot.on_camera_info(message)

    def _unless_remapped(self, name: str, usual: list[str]) -> list[str]:
        resolve = self._node.resolve_topic_name
        return usual if resolve(name) == resolve(name, only_expand=True) else [resolve(name)]

    def _find_unused(self) -> str:
        """Name the published topics that could give what the robot lacks."""
        node, robot = self._node, self.robot
        ours = {self._localiser.topic, self._odometry.topic, node.resolve_topic_name("~/pose")}
        found = []
        for name, kinds in sorted(node.get_topic_names_and_types()):
            is_odometry = ODOMETRY in kinds
            wanted = not (robot.odometry if is_odometry else robot.localiser)
            holds_poses = set(kinds) & set(POSE_KINDS) and not topics.NOT_THE_ROBOT.search(name)
            if wanted and holds_poses and name not in ours and node.count_publishers(name):
                found.append(f"{'odom' if is_odometry else 'pose'}:={name}")
        causes = []
        if found:
            causes.append(
                f"poses are published but not used, as the node reads {self._localiser.topic} and "
                f"{self._odometry.topic}. If they are this robot's, remap {', '.join(found)}"
            )
        if not (self._tf or robot.localiser) and any(map(node.count_publishers, self._tf_topics)):
            causes.append("TF is published but not used, as tf2_msgs is not installed")
        return "; ".join(causes)


def _subscriptions(*inputs: AdaptiveSubscription | None) -> list[Subscription]:
    return [each.subscription for each in inputs if each and each.subscription]
