"""Drives the simulated robot through every room, by following the wall on its right."""

from __future__ import annotations

import math

import numpy as np
from geometry_msgs.msg import Twist
from rclpy.clock import Clock, ClockType
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import LaserScan

from xtree_ros.ros.declare import declare
from xtree_ros.ros.runner import run
from xtree_ros.simulation.wall_following import scan_points, steer
from xtree_ros.sources.poses.messages import to_nanoseconds
from xtree_ros.vision.settings import Spec

MAX_SPEED = 0.6  # metres a second
SILENCE = 1.0  # real seconds without a scan, since a simulated clock may have stopped with them
WALL_DISTANCE = 0.58  # metres
SWAY = 0.06  # metres by which that distance drifts, so that laps take different lines
SWAY_SECONDS = 23.0  # its period, which does not divide a lap's


class WanderNode(Node):
    """Answers each `scan` with a `cmd_vel`, in the simulation's namespace unless it is moved."""

    def __init__(self) -> None:
        super().__init__("wander", namespace="xtree_sim")
        self._speed = declare(self, "speed", 0.5, Spec(float, "Metres a second.", 0, MAX_SPEED))
        self._publisher = self.create_publisher(Twist, "cmd_vel", 1)
        newest = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
        self.create_subscription(LaserScan, "scan", self._on_scan, newest)
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._watchdog = self.create_timer(SILENCE, self._on_silence, clock=steady)

    def _on_scan(self, scan: LaserScan) -> None:
        ranges = np.asarray(scan.ranges)
        points = scan_points(ranges, scan.angle_min, scan.angle_increment, scan.range_min)
        if not len(points) and not np.isposinf(ranges).any():
            self._drive(0.0, 0.0)  # a blind lidar is not an empty room
            return
        phase = math.tau * to_nanoseconds(scan.header.stamp) / 1e9 / SWAY_SECONDS
        self._drive(*steer(points, WALL_DISTANCE + SWAY * math.sin(phase), self._speed))
        self._watchdog.reset()

    def _on_silence(self) -> None:
        self._drive(0.0, 0.0)
        self.get_logger().warning("standing still until scans come", throttle_duration_sec=30)

    def _drive(self, forward: float, turn: float) -> None:
        command = Twist()
        command.linear.x, command.angular.z = forward, turn
        self._publisher.publish(command)

    def finish(self) -> None:
        """Stop the robot, which would otherwise keep to its last command."""
        self._drive(0.0, 0.0)
        self._publisher.wait_for_all_acked(Duration(seconds=SILENCE))


def main() -> None:
    run(WanderNode)


if __name__ == "__main__":
    main()
