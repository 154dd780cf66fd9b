"""The messages of a robot that drives in a circle, as plain objects with the fields of ROS's."""

import cmath
import math
from types import SimpleNamespace as Fields

import cv2
import numpy as np

START_NS = 1_750_000_000 * 10**9
POSE = "geometry_msgs/msg/PoseWithCovarianceStamped"
PLAIN_POSE = "geometry_msgs/msg/PoseStamped"
ODOMETRY = "nav_msgs/msg/Odometry"
TF = "tf2_msgs/msg/TFMessage"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
ORIGIN = 4.0, -1.0, 0.7  # of the odometry frame, in the map
OPTICAL = np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]], float)


def ns(seconds):
    return START_NS + round(seconds * 1e9)


def in_map(seconds):
    angle = math.tau * seconds / 20
    return 5 + 2 * math.cos(angle), 3 + 2 * math.sin(angle), angle + math.pi / 2


def in_odometry(seconds):
    x, y, yaw = in_map(seconds)
    at = complex(x - ORIGIN[0], y - ORIGIN[1]) / cmath.rect(1, ORIGIN[2])
    return at.real, at.imag, yaw - ORIGIN[2]


def error(pose, seconds):
    """How far a pose is from the true one, in metres and radians together."""
    x, y, yaw = in_map(seconds)
    assert pose.frame.endswith("map") and not pose.odometry
    return math.hypot(pose.x - x, pose.y - y, math.remainder(pose.yaw - yaw, math.tau))


def header(seconds, frame):
    sec, nanosec = divmod(ns(seconds), 10**9)
    return Fields(stamp=Fields(sec=sec, nanosec=nanosec), frame_id=frame)


def _quaternion(rotation):
    """From a yaw, or from a matrix."""
    vector = cv2.Rodrigues(rotation)[0].ravel() if np.ndim(rotation) else np.array([0, 0, rotation])
    angle = float(np.linalg.norm(vector))
    x, y, z = (vector * math.sin(angle / 2) / (angle or 1)).tolist()
    return Fields(x=x, y=y, z=z, w=math.cos(angle / 2))


def pose(kind, seconds, frame, x, y, yaw, child="base_link", variance=0.01):
    at = Fields(position=Fields(x=float(x), y=float(y), z=0.0), orientation=_quaternion(yaw))
    message = Fields(header=header(seconds, frame), pose=at)
    if kind != PLAIN_POSE:
        message.pose = Fields(pose=at, covariance=(variance * np.eye(6)).ravel())
    if kind == ODOMETRY:
        message.child_frame_id = child
    return message


def odometry(seconds, prefix=""):
    return pose(ODOMETRY, seconds, f"{prefix}odom", *in_odometry(seconds), f"{prefix}base_link")


def fix(seconds, kind=POSE):
    return pose(kind, seconds, "map", *in_map(seconds))


def null_odometry(seconds):
    message = pose(ODOMETRY, seconds, "odom", 0, 0, 0, variance=9999.0)
    message.pose.pose.orientation.w = 0.0
    return message


def tf(seconds, parent, child, x=0, y=0, rotation=0, z=0):
    translation = Fields(x=float(x), y=float(y), z=float(z))
    transform = Fields(translation=translation, rotation=_quaternion(rotation))
    one = Fields(header=header(seconds, parent), child_frame_id=child, transform=transform)
    return Fields(transforms=[one])


def tf_odometry(seconds, prefix=""):
    return tf(seconds, f"{prefix}odom", f"{prefix}base_link", *in_odometry(seconds))


def tf_correction(seconds, prefix=""):
    """As AMCL sends it, stamped a second ahead."""
    return tf(seconds + 1, "map", f"{prefix}odom", *ORIGIN)


def camera_info(width=160, height=120, focal=112.0):
    k = np.array([focal, 0, (width - 1) / 2, 0, focal, (height - 1) / 2, 0, 0, 1])
    roi = Fields(x_offset=0, y_offset=0, width=0, height=0)
    sizes = {"width": width, "height": height, "roi": roi, "distortion_model": "plumb_bob"}
    return Fields(header=header(0, "camera"), k=k, p=np.zeros(12), d=np.zeros(5), **sizes)


def for_rclpy(message, fields):
    """Fill an rclpy message."""
    for name, value in vars(fields).items():
        if name == "transforms":
            from geometry_msgs.msg import TransformStamped

            message.transforms = [for_rclpy(TransformStamped(), each) for each in value]
        elif isinstance(value, Fields):
            for_rclpy(getattr(message, name), value)
        else:
            setattr(message, name, value.tolist() if isinstance(value, np.ndarray) else value)
    return message


def for_rosbags(store, kind, fields):
    """Make a message of a rosbags store, with zeros for the fields that are left out."""
    values = {}
    for name, (node, detail) in store.fielddefs[kind][1]:
        value = getattr(fields, name.lower(), None)
        if node.name == "NAME":
            value = for_rosbags(store, detail, value)
        elif name == "transforms":
            value = [for_rosbags(store, detail[0][1], each) for each in value]
        elif value is None:
            value = np.zeros(detail[1]) if node.name != "BASE" else "" if "string" in detail else 0
        values[name] = value
    return store.types[kind](**values)
