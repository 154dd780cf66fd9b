"""What the node's benchmarks share: stock cameras, a listener and the node as a process."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import psutil
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from xtree_ros.ros.executor import CatchUpExecutor, subscribe_on_demand
from xtree_ros.ros.messages import image_message
from xtree_ros.ros.outputs import TOPICS
from xtree_ros.ros.runner import reuse_freed_memory
from xtree_ros.share import DDS_VARIABLES
from xtree_ros.sources.poses.messages import to_nanoseconds

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "test"))
from helpers.harness import executable, private_ros_environment
from helpers.scenes import walk

RATE = 30  # frames a second
NODE = [executable("xtree_node")]
VGA = (640, 480)
FULL_HD = (1920, 1080)


@contextmanager
def private_ros() -> Iterator[Path]:
    """Start ROS on this host alone, with stock settings, and yield a scratch ROS_HOME."""
    with TemporaryDirectory() as home:
        for name in DDS_VARIABLES:
            os.environ.pop(name, None)
        os.environ.update(private_ros_environment(), ROS_HOME=home)
        cv2.setNumThreads(0)
        reuse_freed_memory()
        rclpy.init()
        yield Path(home)
        rclpy.try_shutdown()


def scenery(seed: int = 0, step: float = 0.03) -> Iterator[np.ndarray]:
    """Yield small BGR frames of a moving camera, for ever and without repeating."""
    for part in count(seed):
        for grey in walk(10 + round(3 / step), seed=2 * part, step=step):
            yield cv2.applyColorMap(grey, cv2.COLORMAP_VIRIDIS)


def camera_frames(pictures: Iterable[np.ndarray], width: int, height: int) -> Iterator[Image]:
    """Yield BGR pictures as an RGB camera would send them, in one message that is drawn over."""
    message = image_message(np.zeros((height, width, 3), np.uint8), "rgb8", Header())
    pixels = np.frombuffer(message.data, np.uint8).reshape(height, width, 3)
    for bgr in pictures:
        cv2.resize(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB), (width, height), dst=pixels)
        yield message


class Bench:
    """Runs one process for each camera, and subscribes to some of its data topics, or to all."""

    def __init__(
        self,
        command: list[str],
        cameras: int = 1,
        topics: Collection[str] = tuple(TOPICS),
        **parameters: object,
    ) -> None:
        self.node = rclpy.create_node("bench", start_parameter_services=False)
        self._executor = CatchUpExecutor()
        self._executor.add_node(self.node)
        self.cameras = [Camera(self.node, topics) for _ in range(cameras)]
        self.figures: dict[str, str] = {}
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self._on_report, 10)
        flags = [part for name, value in parameters.items() for part in ("-p", f"{name}:={value}")]
        flags += ["--log-level", "error"]
        self.started = time.perf_counter()
        self.processes = [
            psutil.Popen([*command, "--ros-args", "-r", f"__ns:={camera.namespace}", *flags])
            for camera in self.cameras
        ]

    def _on_report(self, report: DiagnosticArray) -> None:
        self.figures = {pair.key: pair.value for pair in report.status[0].values}

    def spin_until(self, end: float) -> None:
        for _ in range(4 * len(self.cameras)):  # however late it is, keep up with the vectors
            self._executor.spin_once(timeout_sec=0)
        while (left := end - time.perf_counter()) > 0:
            self._executor.spin_once(timeout_sec=left)
        if any(process.poll() is not None for process in self.processes):
            raise RuntimeError("a node has ended")

    def connect(self) -> None:
        """Wait until the cameras are subscribed to, and a little longer for the other topics."""
        while not all(camera.publisher.get_subscription_count() for camera in self.cameras):
            self.spin_until(time.perf_counter() + 0.005)
        self.spin_until(time.perf_counter() + 1)

    def play(self, frames: Iterator[Image], seconds: float) -> float:
        """Send every camera's frames at 30 Hz, evenly staggered, and return the rate reached."""
        began, gap = time.perf_counter(), 1 / RATE / len(self.cameras)
        due, total = began, round(seconds * RATE)
        for _ in range(total):
            frame = next(frames)
            due = max(due, time.perf_counter() - gap / 4)  # one that was held up sends no burst
            for camera in self.cameras:
                self.spin_until(due)
                camera.send(frame)
                due += gap
            self.spin_until(due - gap / 3)
        return total / (due - began)

    def measure(self, frames: Iterator[Image], seconds: float) -> dict[str, float]:
        """Play frames, and return the figures of that stretch."""
        for camera in self.cameras:
            camera.clear()
        cpu = self.cpu_seconds()
        rate = self.play(frames, seconds)
        cpu = self.cpu_seconds() - cpu
        self.spin_until(time.perf_counter() + 0.5)
        # A skipped frame costs little, so only the answered ones count, if the process answers.
        frames_paid_for = sum(len(camera.answers or camera.sent) for camera in self.cameras)
        latencies = [s for camera in self.cameras for s in camera.latencies()] or [np.nan]
        return {
            "sent Hz": rate,
            "answered %": 100 * min(len(c.answers) / len(c.sent) for c in self.cameras),
            "CPU ms/frame": 1e3 * cpu / frames_paid_for,
            "median ms": 1e3 * float(np.median(latencies)),
            "p99 ms": 1e3 * float(np.percentile(latencies, 99)),
            "slowest ms": 1e3 * max(latencies),
            "peak MB": self.megabytes("VmHWM"),
        }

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
    """A reliable publisher of frames, which times the vector of each."""

    def __init__(self, node: rclpy.node.Node, topics: Collection[str]) -> None:
        self.namespace = f"/camera_{os.urandom(4).hex()}"
        self._clock = node.get_clock()
        self.publisher = node.create_publisher(Image, f"{self.namespace}/image", 5)
        self.sent: dict[int, float] = {}  # when, by stamp
        self.answers: list[float] = []  # when each vector came
        self._answered: list[int] = []  # a vector has no stamp, but its frame's labels do
        for name in topics:
            topic = f"{self.namespace}/xtree/{name}"
            if name == "concepts":
                node.create_subscription(TOPICS[name], topic, self._on_vector, 100)
            elif name == "labels":
                node.create_subscription(TOPICS[name], topic, self._on_labels, 100)
            else:  # these are received, but never read
                subscribe_on_demand(node, TOPICS[name], topic, lambda _: None, 1)

    def _on_vector(self, _: object) -> None:
        self.answers.append(time.perf_counter())

    def _on_labels(self, labels: Image) -> None:
        self._answered.append(to_nanoseconds(labels.header.stamp))

    def clear(self) -> None:
        self.sent, self.answers, self._answered = {}, [], []

    def send(self, frame: Image) -> None:
        frame.header.stamp = self._clock.now().to_msg()
        self.sent[to_nanoseconds(frame.header.stamp)] = time.perf_counter()
        self.publisher.publish(frame)

    def latencies(self) -> list[float]:
        """Return the seconds from sending each answered frame to receiving its vector.

        Without the labels, that is known only if every frame was answered.
        """
        answered = list(self.sent) if len(self.answers) == len(self.sent) else self._answered
        pairs = zip(answered, self.answers, strict=False)
        return [came - self.sent[stamp] for stamp, came in pairs if stamp in self.sent]
