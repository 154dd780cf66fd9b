"""The `pose` and `odom` subscriptions, which tell the map where each frame was taken."""

from __future__ import annotations

from collections.abc import Callable

from geometry_msgs.msg import PoseWithCovarianceStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy

from xtree_ros.ros.queues import subscribe_unattended, take_waiting
from xtree_ros.vision.places.poses import Pose, PoseTracker

QOS = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)  # fits every publisher


class PoseInput:
    """Reads the messages that have come, when a pose is wanted.

    Waking the executor for each odometry message would cost several times as much.
    `on_odometry` gets each of those, after `on_restart` if its frame has restarted.
    """

    def __init__(
        self, node: Node, on_odometry: Callable[[Odometry], None], on_restart: Callable[[], None]
    ) -> None:
        self._node, self._on_odometry, self._on_restart = node, on_odometry, on_restart
        self.tracker = PoseTracker()
        self._odometry = subscribe_unattended(node, Odometry, "odom", QOS)
        self._poses = subscribe_unattended(node, PoseWithCovarianceStamped, "pose", QOS)

    def read(self) -> None:
        """Take in what is waiting. Call this now and then even if no frames come."""
        for odometry, _ in take_waiting(self._odometry, QOS.depth):
            if self.tracker.on_odometry(odometry):
                self._on_restart()
            self._on_odometry(odometry)
        for pose, _ in take_waiting(self._poses, QOS.depth):
            self.tracker.on_pose(pose)

    def at(self, stamp_ns: int) -> Pose | None:
        """Return where the robot stood at this time, if that is known."""
        self.read()
        return self.tracker.at(stamp_ns)

    def close(self) -> None:
        """Unsubscribe."""
        self._node.destroy_subscription(self._odometry)
        self._node.destroy_subscription(self._poses)
