"""Watch another node drive a route, and once it has stopped, drive that route by camera alone.

python3 examples/drive_by_camera.py --ros-args -r __ns:=/xtree_sim

It remembers which command went with each concept grid. To drive, it finds the remembered grids
that are most like the present one, repeats their commands, and turns to line the views up.

It stops when another node takes over `cmd_vel`. It also stands still while the view is like none
that it remembers, or once it has driven half a metre with no ground in view ahead.
"""

import json
import math
import signal
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import rclpy
from geometry_msgs.msg import Twist
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import Image
from std_msgs.msg import String

ROWS = 6  # the node's grid_rows
COLUMNS = 8  # and its grid_columns
SHIFTS = np.linspace(-1.5, 1.5, 13)  # columns by which the view may have slid to the right
TURN = 0.3  # radians a second for each such column
SHARPNESS = 50  # how much a better match outweighs a worse one
LOST = 0.5  # the similarity below which the robot is not on its route
BLOCKED = 0.2  # the share of the way ahead that is ground, below which the ground has ended
BLIND_METRES = 0.5  # driven after that; keep it well below the nearest floor that the camera sees
AHEAD = np.s_[-4:, 16:24]  # the cells of `~/ground` that show that way


def describe(grid: np.ndarray, shift: float = 0.0) -> np.ndarray:
    """Return a grid as one row, blurred a little and slid back by `shift` columns."""
    columns = np.arange(COLUMNS, dtype=np.float32)
    weights = np.exp(-2 * (columns[:, None] + np.float32(shift) - columns) ** 2)
    return np.sqrt(weights / weights.sum(axis=1, keepdims=True) @ grid).ravel()


class Demonstration(NamedTuple):
    grid: np.ndarray
    forward: float
    turn: float


class Pilot:
    """A nearest-neighbour learner from concept grids to (forward, turn) commands."""

    def __init__(self, demonstrations: list[Demonstration]) -> None:
        views = np.array([describe(each.grid) for each in demonstrations])
        self.mean = views.mean(axis=0)
        self.views = self.normalised(views)
        self.commands = np.array([(each.forward, each.turn) for each in demonstrations])

    def normalised(self, views: np.ndarray) -> np.ndarray:
        return (views - self.mean) / np.linalg.norm(views - self.mean, axis=1, keepdims=True)

    def command(self, grid: np.ndarray) -> tuple[float, float, str]:
        """Return the two speeds, and the reason if they are 0."""
        shifted = np.array([describe(grid, shift) for shift in SHIFTS])
        similarity = self.normalised(shifted) @ self.views.T  # by shift and by remembered view
        if not similarity.max() >= LOST:
            return 0.0, 0.0, "lost"
        weights = np.exp(SHARPNESS * (similarity - similarity.max()))
        weights /= weights.sum()
        forward, turn = weights.sum(axis=0) @ self.commands
        mean_shift = weights.sum(axis=1) @ SHIFTS
        return float(forward), float(turn - TURN * mean_shift), ""


class DriveByCamera(Node):
    def __init__(self) -> None:
        super().__init__("drive_by_camera")
        self.demonstrations: list[Demonstration] = []
        self.pilot: Pilot | None = None
        self.grid: np.ndarray | None = None  # the latest, until it has been used
        self.speed = self.seconds = 0.0  # of the last command, and of the last frame
        self.metres_without_ground = math.inf  # driven since there was ground ahead
        self.settled = False
        self.why_stopped = ""
        self.wheels = self.create_publisher(Twist, "cmd_vel", 1)
        self.watchdog = self.create_timer(1.0, self.stop)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.create_subscription(String, "xtree/vocabulary", self.on_vocabulary, latched)
        self.create_subscription(Image, "xtree/concept_grid", self.on_grid, 1)
        self.create_subscription(Image, "xtree/ground", self.on_ground, 1)
        self.create_subscription(Twist, "cmd_vel", self.on_command, 1)

    def on_vocabulary(self, message: String) -> None:
        self.settled = json.loads(message.data)["settled"]

    def on_ground(self, image: Image) -> None:
        ground = np.frombuffer(image.data, np.float32).reshape(image.height, image.width)
        seconds = image.header.stamp.sec + image.header.stamp.nanosec / 1e9
        if ground[AHEAD].mean() >= BLOCKED:
            self.metres_without_ground = 0.0
        else:
            self.metres_without_ground += abs(self.speed * (seconds - self.seconds))
        self.seconds = seconds

    def on_command(self, command: Twist) -> None:
        self.speed = command.linear.x
        moving = command.linear.x or command.angular.z
        if self.settled and moving and self.grid is not None:
            self.demonstrations.append(
                Demonstration(self.grid, command.linear.x, command.angular.z)
            )
            self.grid = None

    def on_grid(self, image: Image) -> None:
        grid = np.frombuffer(image.data, np.float32).reshape(ROWS, COLUMNS, -1)
        if self.count_publishers("cmd_vel") > 1:  # the teacher is there, and may say nothing
            self.stop()
            self.grid, self.pilot = grid, None
        elif len(self.demonstrations) > 1:
            self.drive(grid)

    def drive(self, grid: np.ndarray) -> None:
        if self.pilot is None:
            self.grid, self.pilot = None, Pilot(self.demonstrations)
            self.get_logger().info(f"driving, after {len(self.demonstrations)} demonstrations")
        command = Twist()
        if self.metres_without_ground < BLIND_METRES:
            command.linear.x, command.angular.z, why = self.pilot.command(grid)
        else:
            why = "the ground ahead ends"
        self.wheels.publish(command)
        self.watchdog.reset()
        if why != self.why_stopped:
            self.why_stopped = why
            self.get_logger().info(f"stopping: {why}" if why else "driving on")

    def stop(self) -> None:
        """The robot would keep to its last command when the frames or this program end."""
        if self.pilot:
            self.wheels.publish(Twist())


if __name__ == "__main__":
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)  # so that it can still publish
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    node = DriveByCamera()
    with suppress(KeyboardInterrupt):
        rclpy.spin(node)
    node.stop()
    rclpy.try_shutdown()
