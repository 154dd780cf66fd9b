"""What the node's benchmark and its soak share: cameras, a listener and the node as a process."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import psutil
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import Image, TimeReference
from std_msgs.msg import Float32, Float32MultiArray, Header

from xtree_ros.ros.messages import image_message
from xtree_ros.ros.runner import reuse_freed_memory
from xtree_ros.share import DDS_VARIABLES

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "test"))
from harness import executable, private_ros_environment
from scenes import walk

RATE = 30
NODE = [executable("xtree_node")]


@contextmanager
def private_ros() -> Iterator[Path]:
    """Start ROS on this host alone, and yield a scratch ROS_HOME."""
    with TemporaryDirectory() as home:
        os.environ.update(private_ros_environment(), ROS_HOME=home)
        reuse_freed_memory()
        rclpy.init()
        yield Path(home)
        rclpy.try_shutdown()


def scenery(seed: int = 0, step: float = 0.03) -> Iterator[np.ndarray]:
    """Yield small grey frames of a moving camera, for ever and without repeating."""
    for part in count(seed):
        yield from walk(100, seed=2 * part, step=step)


def camera_frame(grey: np.ndarray, width: int, height: int) -> Image:
    """Return a frame as an RGB camera would send it."""
    pixels = cv2.cvtColor(cv2.resize(grey, (width, height)), cv2.COLOR_GRAY2RGB)
    return image_message(pixels, "rgb8", Header())


class Bench:
    """Runs one process for each camera, and listens to its vector, novelty and place."""

    def __init__(self, command: list[str], cameras: int = 1, **parameters: object) -> None:
        self.node = rclpy.create_node("bench", start_parameter_services=False)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)
        self.cameras = [Camera(self.node) for _ in range(cameras)]
        self.figures: dict[str, str] = {}
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self._on_report, 10)
        flags = [part for name, value in parameters.items() for part in ("-p", f"{name}:={value}")]
        flags += ["--log-level", "error"]
        environment = {
            name: value for name, value in os.environ.items() if name not in DDS_VARIABLES
        }
        self.started = time.perf_counter()
        self.processes = [
            psutil.Popen(
                [*command, "--ros-args", "-r", f"__ns:={camera.namespace}", *flags], env=environment
            )
            for camera in self.cameras
        ]

    def _on_report(self, report: DiagnosticArray) -> None:
        self.figures = {pair.key: pair.value for pair in report.status[0].values}

    def spin_until(self, end: float) -> None:
        while (left := end - time.perf_counter()) > 0:
            self._executor.spin_once(timeout_sec=left)
        if any(process.poll() is not None for process in self.processes):
            raise RuntimeError("a node has ended")

    def connect(self) -> None:
        while not all(camera.publisher.get_subscription_count() for camera in self.cameras):
            self.spin_until(time.perf_counter() + 0.005)

    def play(self, frames: Iterator[Image], seconds: float) -> float:
        """Send every camera's frames at 30 Hz, evenly staggered, and return the rate reached."""
        began, gap = time.perf_counter(), 1 / RATE / len(self.cameras)
        due, total = began, round(seconds * RATE)
        for _ in range(total):
            frame = next(frames)
            due = max(
                due, time.perf_counter() - gap / 4
            )  # a camera that was held up sends no burst
            for camera in self.cameras:
                self.spin_until(due)
                camera.send(frame)
                due += gap
            self.spin_until(due - gap / 2)
        return total / (due - began)

    def cpu_seconds(self) -> float:
        return sum(sum(process.cpu_times()[:2]) for process in self.processes)

    def megabytes(self, key: str) -> float:
        """Return the first node's resident memory: VmRSS for now, or VmHWM for its peak."""
        status = Path(f"/proc/{self.processes[0].pid}/status").read_text()
        return int(status.partition(f"{key}:")[2].split()[0]) * 1024 / 1e6

    def __enter__(self) -> Bench:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self.processes:
            if process.poll() is None:
                process.terminate()
        for process in psutil.wait_procs(self.processes, timeout=10)[1]:
            process.kill()  # rclpy.spin now and then misses a signal
        self._executor.shutdown()
        self.node.destroy_node()


class Camera:
    """Times each vector from the oldest frame that was still unanswered."""

    def __init__(self, node: rclpy.node.Node) -> None:
        self.namespace = f"/camera_{os.urandom(4).hex()}"
        self._clock = node.get_clock()
        self.publisher = node.create_publisher(Image, f"{self.namespace}/image", 5)
        name = f"{self.namespace}/xtree"
        node.create_subscription(Float32MultiArray, f"{name}/concepts", self._on_vector, 100)
        node.create_subscription(Float32, f"{name}/novelty", lambda _: None, 100)
        node.create_subscription(TimeReference, f"{name}/place", lambda _: None, 100)
        self.clear()

    def clear(self) -> None:
        self.sent = 0
        self.answers: list[float] = []
        self.latencies: list[float] = []
        self._waiting_since: float | None = None

    def send(self, frame: Image) -> None:
        frame.header.stamp = self._clock.now().to_msg()
        self._waiting_since = self._waiting_since or time.perf_counter()
        self.sent += 1
        self.publisher.publish(frame)

    def _on_vector(self, _: Float32MultiArray) -> None:
        self.answers.append(now := time.perf_counter())
        if self._waiting_since:
            self.latencies.append(now - self._waiting_since)
        self._waiting_since = None
