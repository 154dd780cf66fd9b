"""Watch another node drive a route, and once it has stopped, drive that route by camera alone.

python3 examples/drive_by_camera.py --ros-args -r __ns:=/xtree_sim

It remembers which command went with each concept grid. To drive, it finds the remembered grids
that are most like the present one, repeats their commands, and turns to line the views up.
"""

import json
import signal
from contextlib import suppress

import numpy as np
import rclpy
from geometry_msgs.msg import Twist
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import Image
from std_msgs.msg import String

ROWS, COLUMNS = 6, 8  # the node's grid_rows and grid_columns
SHIFTS = np.linspace(-1.5, 1.5, 13)  # columns by which the view may have slid to the right
TURN = 0.3  # radians a second for each such column
SHARPNESS = 50  # how much a better match outweighs a worse one


def describe(grid: np.ndarray, shift: float = 0.0) -> np.ndarray:
    """Return a grid as one row, blurred a little and slid back by `shift` columns."""
    columns = np.arange(COLUMNS, dtype=np.float32)
    weights = np.exp(-2 * (columns[:, None] + np.float32(shift) - columns) ** 2)
    return np.sqrt(weights / weights.sum(axis=1, keepdims=True) @ grid).ravel()


class Pilot:
    """A nearest-neighbour learner from concept grids to (forward, turn) commands."""

    def __init__(self, lessons: list[tuple[np.ndarray, float, float]]) -> None:
        views = np.array([describe(grid) for grid, _, _ in lessons])
        self.mean = views.mean(axis=0)
        self.views = self.unit(views)
        self.commands = np.array([command for _, *command in lessons])

    def unit(self, views: np.ndarray) -> np.ndarray:
        return (views - self.mean) / np.linalg.norm(views - self.mean, axis=1, keepdims=True)

    def command(self, grid: np.ndarray) -> tuple[float, float]:
        likeness = self.unit(np.array([describe(grid, shift) for shift in SHIFTS])) @ self.views.T
        weights = np.exp(SHARPNESS * (likeness - likeness.max()))
        weights /= weights.sum()
        forward, turn = weights.sum(axis=0) @ self.commands
        return float(forward), float(turn - TURN * weights.sum(axis=1) @ SHIFTS)


class DriveByCamera(Node):
    def __init__(self) -> None:
        super().__init__("drive_by_camera")
        self.lessons: list[tuple[np.ndarray, float, float]] = []
        self.pilot: Pilot | None = None
        self.grid: np.ndarray | None = None  # the latest, until it has been used
        self.settled = False
        self.wheels = self.create_publisher(Twist, "cmd_vel", 1)
        self.watchdog = self.create_timer(1.0, self.stop)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.create_subscription(String, "xtree/vocabulary", self.on_vocabulary, latched)
        self.create_subscription(Image, "xtree/concept_grid", self.on_grid, 1)
        self.create_subscription(Twist, "cmd_vel", self.on_command, 1)

    def on_vocabulary(self, message: String) -> None:
        self.settled = json.loads(message.data)["settled"]

    def on_command(self, command: Twist) -> None:
        moving = command.linear.x or command.angular.z
        if self.settled and moving and self.grid is not None:
            self.lessons.append((self.grid, command.linear.x, command.angular.z))
            self.grid = None

    def on_grid(self, image: Image) -> None:
        grid = np.frombuffer(image.data, np.float32).reshape(ROWS, COLUMNS, -1)
        if self.count_publishers("cmd_vel") > 1:  # the teacher is there
            self.grid, self.pilot = grid, None
        elif len(self.lessons) > 1:
            if self.pilot is None:
                self.grid, self.pilot = None, Pilot(self.lessons)
                self.get_logger().info(f"driving, after {len(self.lessons)} lessons")
            command = Twist()
            command.linear.x, command.angular.z = self.pilot.command(grid)
            self.wheels.publish(command)
            self.watchdog.reset()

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
