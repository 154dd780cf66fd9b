"""NumPy arrays and poses as ROS messages."""

from __future__ import annotations

import math
from array import array as packed
from importlib import import_module
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import PoseWithCovarianceStamped
from sensor_msgs.msg import Image, LaserScan
from std_msgs.msg import Float32MultiArray, Header, MultiArrayDimension

from xtree_ros.vision.layers.classes.scan import BEAM_ANGLE, Scan
from xtree_ros.vision.places.poses import Pose

NANOSECONDS = 10**9


def message_type(name: str) -> Any:
    """Return the class that a name such as sensor_msgs/msg/Image stands for."""
    module, _, kind = name.rpartition("/")
    return getattr(import_module(module.replace("/", ".")), kind)


def image_message(array: np.ndarray, encoding: str, header: Header) -> Image:
    """Return an unpadded, little-endian image. The array's type must be the encoding's."""
    pixels = np.ascontiguousarray(array, dtype=array.dtype.newbyteorder("<"))
    height, width = pixels.shape[:2]
    message = Image(header=header, height=height, width=width, encoding=encoding)
    message.step = pixels[:1].nbytes
    message.data.frombytes(pixels.reshape(-1).view(np.uint8).data)
    return message


def vector_message(vector: np.ndarray, label: str) -> Float32MultiArray:
    """Return one number for each concept id."""
    message = Float32MultiArray(data=packed("f", vector.astype(np.float32, copy=False).tobytes()))
    message.layout.dim = [MultiArrayDimension(label=label, size=len(vector), stride=len(vector))]
    return message


def pose_message(pose: Pose, stamp: Time) -> PoseWithCovarianceStamped:
    """Return a pose on the floor, with the variances of x, y and yaw, as AMCL gives its own."""
    message = PoseWithCovarianceStamped(header=Header(stamp=stamp, frame_id=pose.frame))
    at, heading = message.pose.pose.position, message.pose.pose.orientation
    at.x, at.y = float(pose.x), float(pose.y)
    heading.z, heading.w = math.sin(pose.yaw / 2), math.cos(pose.yaw / 2)
    covariance = message.pose.covariance
    covariance[0] = covariance[7] = pose.position_variance
    covariance[35] = pose.yaw_variance
    return message


def scan_message(scan: Scan, stamp: Time) -> LaserScan:
    """Return a scan in the robot's frame, all of whose beams were taken at one moment."""
    return LaserScan(
        header=Header(stamp=stamp, frame_id=scan.frame),
        angle_min=scan.angle_min,
        angle_max=scan.angle_min + (len(scan.ranges) - 1) * BEAM_ANGLE,
        angle_increment=BEAM_ANGLE,
        range_min=scan.range_min,
        range_max=scan.range_max,
        ranges=packed("f", scan.ranges.tobytes()),
    )


def to_stamp(nanoseconds: int) -> Time:
    """Return a number of nanoseconds as a message's stamp."""
    sec, nanosec = divmod(int(nanoseconds), NANOSECONDS)
    return Time(sec=sec, nanosec=nanosec)
