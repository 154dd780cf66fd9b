"""Takes ros_gz_bridge's place where that is not installed, and reads the same YAML file.

This is the ROS half. The Gazebo half is gazebo_link.py, at the other end of a socket.
"""

from __future__ import annotations

import os
import threading
from array import array
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image, LaserScan
from std_msgs.msg import Header

from xtree_ros.ros.declare import declare
from xtree_ros.ros.messages import image_message, message_type
from xtree_ros.ros.runner import run
from xtree_ros.share import camera_environment
from xtree_ros.vision.settings import Spec


def _frames(gz: Any) -> dict[str, str]:
    return {pair.key: pair.value[0] for pair in gz.header.data}


def _header(gz: Any) -> Header:
    stamp = Time(sec=gz.header.stamp.sec, nanosec=gz.header.stamp.nsec)
    return Header(stamp=stamp, frame_id=_frames(gz)["frame_id"])


def _clock(gz: Any) -> Clock:
    return Clock(clock=Time(sec=gz.sim.sec, nanosec=gz.sim.nsec))


def _image(gz: Any) -> Image:
    pixels = np.frombuffer(gz.data, np.uint8).reshape(gz.height, gz.width, 3)
    return image_message(pixels, "rgb8", _header(gz))


def _camera_info(gz: Any) -> CameraInfo:
    return CameraInfo(
        header=_header(gz),
        width=gz.width,
        height=gz.height,
        distortion_model="plumb_bob",
        d=gz.distortion.k,
        k=gz.intrinsics.k,
        r=gz.rectification_matrix,
        p=gz.projection.p,
    )


def _scan(gz: Any) -> LaserScan:
    return LaserScan(
        header=_header(gz),
        angle_min=gz.angle_min,
        angle_max=gz.angle_max,
        angle_increment=gz.angle_step,
        range_min=gz.range_min,
        range_max=gz.range_max,
        ranges=array("f", gz.ranges),
    )


def _odometry(gz: Any) -> Odometry:
    ros = Odometry(header=_header(gz), child_frame_id=_frames(gz)["child_frame_id"])
    for target, source in (
        (ros.pose.pose.position, gz.pose.position),
        (ros.pose.pose.orientation, gz.pose.orientation),
        (ros.twist.twist.linear, gz.twist.linear),
        (ros.twist.twist.angular, gz.twist.angular),
    ):
        for axis in target.get_fields_and_field_types():
            setattr(target, axis, getattr(source, axis))
    return ros


def _twist(ros: Twist) -> dict[str, Any]:
    parts = {"linear": ros.linear, "angular": ros.angular}
    return {name: {axis: getattr(part, axis) for axis in "xyz"} for name, part in parts.items()}


CONVERTERS: dict[tuple[str, str], Callable[[Any], Any]] = {
    ("GZ_TO_ROS", "rosgraph_msgs/msg/Clock"): _clock,
    ("GZ_TO_ROS", "sensor_msgs/msg/Image"): _image,
    ("GZ_TO_ROS", "sensor_msgs/msg/CameraInfo"): _camera_info,
    ("GZ_TO_ROS", "sensor_msgs/msg/LaserScan"): _scan,
    ("GZ_TO_ROS", "nav_msgs/msg/Odometry"): _odometry,
    ("ROS_TO_GZ", "geometry_msgs/msg/Twist"): _twist,
}


class RelayNode(Node):
    """Relays the entries of `config_file` whose types it knows. TF has no wheel, and is not one."""

    def __init__(self) -> None:
        super().__init__("relay")
        config = declare(self, "config_file", "", Spec(str, "The bridge's YAML file."))
        about = Spec(int, "The descriptor of the socket to gazebo_link.py.", 0, 2**31 - 1)
        entries = yaml.safe_load(Path(config).read_text())
        self._link = Connection(declare(self, "socket", -1, about))
        self._routes: dict[str, tuple[Any, Callable[[Any], Any]]] = {}
        self._link.send([entry for entry in entries if self._connect(entry)])
        self._publishing = threading.Lock()
        threading.Thread(target=self._to_ros, daemon=True).start()

    def _connect(self, entry: dict[str, str]) -> bool:
        topic, type_name = entry["ros_topic_name"], entry["ros_type_name"]
        convert = CONVERTERS.get((entry["direction"], type_name))
        if convert is None:
            self.get_logger().info(f"not relaying {topic}, of type {type_name}")
            return False
        kind = message_type(type_name)
        if entry["direction"] == "GZ_TO_ROS":
            self._routes[topic] = self.create_publisher(kind, topic, 10), convert
        else:
            self.create_subscription(kind, topic, partial(self._to_gazebo, topic, convert), 1)
        return True

    def _to_gazebo(self, topic: str, convert: Callable[[Any], Any], message: Any) -> None:
        with suppress(OSError):  # the other half has ended, which the parent reports
            self._link.send((topic, convert(message)))

    def _to_ros(self) -> None:
        with suppress(EOFError, OSError):
            while True:
                topic, message = self._link.recv()
                publisher, convert = self._routes[topic]
                with self._publishing:
                    publisher.publish(convert(message))

    def finish(self) -> None:
        """Hold the relaying thread for good, before its publishers go."""
        self._publishing.acquire()


if __name__ == "__main__":
    os.environ.update(camera_environment())
    run(RelayNode)
