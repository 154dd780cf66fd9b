"""Reads the messages about a robot's pose and its camera, whether rclpy's or rosbags'."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from xtree_ros.vision.geometry import Lens

POSE = "geometry_msgs/msg/PoseWithCovarianceStamped"
PLAIN_POSE = "geometry_msgs/msg/PoseStamped"
ODOMETRY = "nav_msgs/msg/Odometry"
POSE_KINDS = POSE, PLAIN_POSE, ODOMETRY
TF = "tf2_msgs/msg/TFMessage"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"

LARGEST = 1e8  # metres: more than the way round the Earth
LOST_VARIANCE = 9999.0  # which visual odometry sends, at its origin, when it is lost
UNSTATED = 0.1**2, 0.05**2  # the variances of position and heading of a localiser that gives none
COEFFICIENTS = 4, 5, 8, 12, 14  # the numbers of them that OpenCV's distortion can have


def to_nanoseconds(stamp: Any) -> int:
    """Return a header's stamp as one number."""
    return int(stamp.sec) * 10**9 + int(stamp.nanosec)


def frame_name(frame_id: str) -> str:
    """Return a TF frame without the slash that ROS 1 may put before it."""
    return frame_id.lstrip("/")


def is_map(frame: str) -> bool:
    """Say whether a frame, with or without a robot's prefix, is by convention a localiser's."""
    return frame.endswith("map")


def is_odometry(frame: str) -> bool:
    """Say whether a frame is by convention that of a robot's odometry."""
    return "odom" in frame.rpartition("/")[2]


def is_from_localiser(message: Any, expected: bool) -> bool:
    """Tell a localiser's pose from odometry, where its frame says which it is."""
    frame = message.header.frame_id
    return is_map(frame) or (expected and not is_odometry(frame))


def matrix(position: Any, orientation: Any) -> np.ndarray | None:
    """Return a pose or a transform as 4x4, or None if its numbers make no sense."""
    x, y, z, w = orientation.x, orientation.y, orientation.z, orientation.w
    length = math.hypot(x, y, z, w)
    if not (0.5 < length < 2 and math.hypot(position.x, position.y, position.z) < LARGEST):
        return None
    s = 2 / length**2
    return np.array(
        [
            [1 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w), position.x],
            [s * (x * y + z * w), 1 - s * (x * x + z * z), s * (y * z - x * w), position.y],
            [s * (x * z - y * w), s * (y * z + x * w), 1 - s * (x * x + y * y), position.z],
            [0, 0, 0, 1],
        ]
    )


def pose_matrix(message: Any) -> np.ndarray | None:
    """Return the pose in one of POSE_KINDS, or None if the message says that there is none."""
    pose = getattr(message.pose, "pose", message.pose)
    at_origin = not (pose.position.x or pose.position.y)
    if at_origin and variances(message)[0] >= LOST_VARIANCE:
        return None
    return matrix(pose.position, pose.orientation)


def variances(message: Any) -> tuple[float, float]:
    """Return a pose's variance along its least sure direction, and that of its heading."""
    if not hasattr(message.pose, "covariance"):
        return UNSTATED
    xx, xy, yy, yaw = (float(message.pose.covariance[index]) for index in (0, 1, 7, 35))
    return max((xx + yy) / 2 + math.hypot((xx - yy) / 2, xy), 0.0), max(yaw, 0.0)


def on_floor(pose: np.ndarray) -> tuple[float, float, float]:
    """Return the position and the heading in a 4x4 pose."""
    return float(pose[0, 3]), float(pose[1, 3]), math.atan2(pose[1, 0], pose[0, 0])


def lens_of(info: Any, rectified: bool) -> Lens | None:
    """Return the lens in a CameraInfo, or None if the camera has not been calibrated."""
    k, p, d = (getattr(info, name if hasattr(info, name) else name.upper()) for name in "kpd")
    fx, fy, cx, cy = (p[0], p[5], p[2], p[6]) if rectified and p[0] else (k[0], k[4], k[2], k[5])
    roi = info.roi
    width, height = roi.width or info.width, roi.height or info.height
    if not (min(fx, fy, width, height) > 0 and np.isfinite([fx, fy, cx, cy, *d]).all()):
        return None
    lens = Lens(
        fx=float(fx / width),
        fy=float(fy / height),
        cx=float((cx + 0.5 - roi.x_offset) / width),  # the first pixel's middle is at 0
        cy=float((cy + 0.5 - roi.y_offset) / height),
    )
    if rectified or len(d) not in COEFFICIENTS:
        return lens
    fisheye = info.distortion_model in ("equidistant", "fisheye")
    return lens._replace(distortion=tuple(map(float, d[:4] if fisheye else d)), fisheye=fisheye)
