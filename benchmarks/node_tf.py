"""Measure what 200 TF messages a second cost the node. It needs tf2_msgs.

Of those, 50 are odometry, 20 the localiser's correction, and the rest four joints each. The camera
stands still, so that little else is in the figure.
"""

from __future__ import annotations

import argparse
import time
from itertools import repeat

from geometry_msgs.msg import PoseWithCovarianceStamped, TransformStamped
from nav_msgs.msg import Odometry
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from benchmarks.common import heading, row
from benchmarks.node_bench import NODE, Bench, camera_frames, private_ros, scenery

RATE = 200  # messages a second
WARM_UP = 6  # seconds
CASES = {
    "Both topics, and no TF": ("odom", "pose"),
    "Both topics, and TF": ("odom", "pose", "tf"),
    "The odometry's topic, and the localiser on TF": ("odom", "tf"),
    "TF alone": ("tf",),
}


def measure(topics: tuple[str, ...], seconds: float) -> tuple[float, str]:
    """Return the node's share of a core, and where it says that its poses come from."""
    with Bench(NODE, persist=False) as bench:
        node, namespace = bench.node, bench.cameras[0].namespace
        tf = node.create_publisher(TFMessage, "/tf", 100)
        odometry = node.create_publisher(Odometry, f"{namespace}/odom", 10)
        localiser = node.create_publisher(PoseWithCovarianceStamped, f"{namespace}/pose", 10)
        frames = camera_frames(repeat(next(scenery())), 320, 240)

        def header(frame: str) -> Header:
            return Header(stamp=node.get_clock().now().to_msg(), frame_id=frame)

        def transforms(parent: str, *children: str) -> TFMessage:
            each = [TransformStamped(header=header(parent), child_frame_id=c) for c in children]
            return TFMessage(transforms=each)

        def send(tick: int) -> None:
            if "tf" in topics and tick % 4 == 0:
                tf.publish(transforms("odom", "base_link"))
            elif "tf" in topics and tick % 10 == 1:
                tf.publish(transforms("map", "odom"))
            elif "tf" in topics:
                tf.publish(transforms("base_link", "a", "b", "c", "d"))
            if "odom" in topics and tick % 4 == 0:
                odometry.publish(Odometry(header=header("odom"), child_frame_id="base_link"))
            if "pose" in topics and tick % 100 == 0:
                localiser.publish(PoseWithCovarianceStamped(header=header("map")))
            if tick % 10 == 0:
                bench.cameras[0].send(next(frames))

        bench.connect()
        for length in (WARM_UP, seconds):
            began, cpu = time.perf_counter(), bench.cpu_seconds()
            for tick in range(round(length * RATE)):
                bench.spin_until(began + tick / RATE)
                send(tick)
        return (bench.cpu_seconds() - cpu) / seconds, bench.figures["pose_source"].split("/")[-1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=20)
    seconds = parser.parse_args().seconds
    heading("With 20 frames a second", "Share of a core", "Poses from")
    with private_ros():
        for name, topics in CASES.items():
            share, source = measure(topics, seconds)
            row(name, f"{share:.1%}", source)


if __name__ == "__main__":
    main()
