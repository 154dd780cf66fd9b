"""Tell AMCL where the robot is at start-up, as soon as the node recognises a place.

python3 examples/start_amcl.py

It passes one pose from `xtree/pose` on to `initialpose`, and ends. The map of places must have been
taught while AMCL ran, so that its poses are in AMCL's frame.
"""

from contextlib import suppress

import rclpy
from geometry_msgs.msg import PoseWithCovarianceStamped
from rclpy.duration import Duration
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node


class StartAmcl(Node):
    """Sends only one pose, since each one makes AMCL throw away what it has worked out."""

    def __init__(self) -> None:
        super().__init__("start_amcl")
        self.frame = self.declare_parameter("global_frame", "map").value
        self.amcl = self.create_publisher(PoseWithCovarianceStamped, "initialpose", 1)
        self.create_subscription(PoseWithCovarianceStamped, "xtree/pose", self.on_pose, 1)
        self.done = False

    def on_pose(self, pose: PoseWithCovarianceStamped) -> None:
        log, at = self.get_logger(), pose.pose.pose.position
        if pose.header.frame_id != self.frame:
            log.warning(f"this place is in {pose.header.frame_id}, not {self.frame}", once=True)
        elif not self.amcl.get_subscription_count():
            log.info("waiting for AMCL", once=True)
        else:
            self.amcl.publish(pose)
            self.amcl.wait_for_all_acked(Duration(seconds=5))
            log.info(f"started AMCL at x={at.x:.2f}, y={at.y:.2f}")
            self.done = True


if __name__ == "__main__":
    rclpy.init()
    node = StartAmcl()
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        while not node.done:
            rclpy.spin_once(node, timeout_sec=1)
    rclpy.try_shutdown()
