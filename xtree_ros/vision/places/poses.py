"""Where a robot stands, and where it stood when a frame was taken."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple

HISTORY = 2000  # odometry messages kept, so that a late frame or pose finds its moment
FRESH_SECONDS = 1.0  # how far in time a message may be from the frame that it serves
SPEED, TURN_RATE = 0.5, 0.5  # metres and radians a second, assumed where nothing measures them
DRIFT = 0.03  # odometry's error, as a share of the distance driven or the angle turned
VEER = 0.01  # and its error in heading, in radians for each metre


class Pose(NamedTuple):
    """A position and heading on the floor, in metres and radians."""

    x: float
    y: float
    yaw: float
    frame: str = "map"  # the TF frame of the numbers
    position_variance: float = 0.0  # along any one direction
    yaw_variance: float = 0.0
    odometry: bool = False  # the frame is an odometry frame, which a restart makes meaningless


def checked_pose(pose: Sequence[Any] | None) -> Pose | None:
    """Take a Pose, or just x, y and yaw. Refuse numbers that would spoil a saved model."""
    if pose is None:
        return None
    x, y, yaw, frame, position_variance, yaw_variance, odometry = Pose(*pose)
    numbers = float(x), float(y), float(yaw), float(position_variance), float(yaw_variance)
    if not (all(abs(number) < 1e18 for number in numbers) and min(numbers[3:]) >= 0):
        raise ValueError(f"a pose needs finite numbers and no negative variance, not {pose}")
    return Pose(*numbers[:3], str(frame), *numbers[3:], bool(odometry))


class _Reading(NamedTuple):
    """Odometry at one moment, with the metres and radians that it has added up since it began."""

    stamp_ns: int
    x: float
    y: float
    yaw: float  # not wrapped, so that it can be interpolated
    driven: float = 0.0
    turned: float = 0.0


class PoseTracker:
    """Joins a localiser's occasional poses with odometry, to give a pose for any frame.

    The last pose from the localiser is carried on by odometry, and its variances grow with the way
    driven. With no localiser the pose is the odometry's own. Messages may be rclpy's or rosbags',
    and those that hold NaN or a senselessly large number are ignored.
    """

    def __init__(self) -> None:
        self._readings: deque[_Reading] = deque(maxlen=HISTORY)
        self._odometry_frame = ""
        self._speed = 0.0  # of the last step, with a radian counted as a metre
        self._fix: tuple[int, Pose] | None = None  # the localiser's last stamp and pose
        self._anchor: _Reading | None = None  # the odometry at that stamp

    def on_pose(self, message: Any) -> None:
        """Take in a geometry_msgs/PoseWithCovarianceStamped."""
        stamp_ns, x, y, yaw = _read(message)
        xx, xy, yy, yaw_variance = (float(message.pose.covariance[i]) for i in (0, 1, 7, 35))
        widest = (xx + yy) / 2 + math.hypot((xx - yy) / 2, xy)
        if _sane(x, y, yaw, widest, yaw_variance):
            frame = message.header.frame_id or "map"
            self._fix = stamp_ns, Pose(x, y, yaw, frame, max(widest, 0.0), max(yaw_variance, 0.0))
            self._anchor = None

    def on_odometry(self, message: Any) -> bool:
        """Take in a nav_msgs/Odometry, and say whether its frame has restarted."""
        stamp_ns, x, y, yaw = _read(message)
        if not _sane(x, y, yaw):
            return False
        new, frame = _Reading(stamp_ns, x, y, yaw), message.header.frame_id or "odom"
        restarted = bool(self._readings) and (frame != self._odometry_frame or self._jumps(new))
        if restarted:
            self._readings.clear()
            self._fix = self._anchor = None
        self._odometry_frame = frame
        if not self._readings:
            self._speed = 0.0
            self._readings.append(new)
        elif stamp_ns > (last := self._readings[-1]).stamp_ns:
            step, turn = math.hypot(x - last.x, y - last.y), _wrap(yaw - last.yaw)
            self._speed = math.hypot(step, turn) * 1e9 / (stamp_ns - last.stamp_ns)
            driven, turned = last.driven + step, last.turned + abs(turn)
            self._readings.append(_Reading(stamp_ns, x, y, last.yaw + turn, driven, turned))
        if self._fix and not self._anchor and stamp_ns >= self._fix[0]:
            self._anchor = self._reading_at(self._fix[0])
        return restarted

    def at(self, stamp_ns: int) -> Pose | None:
        """Return where the robot stood at this time, or None if no message is near enough."""
        now = self._reading_at(stamp_ns)
        if self._fix:
            fix_ns, fix = self._fix
            if now and (anchor := self._anchor or self._reading_at(fix_ns)):
                return _carry(fix, anchor, now)
            if (age := abs(stamp_ns - fix_ns) / 1e9) <= FRESH_SECONDS:
                return fix._replace(
                    position_variance=fix.position_variance + (SPEED * age) ** 2,
                    yaw_variance=fix.yaw_variance + (TURN_RATE * age) ** 2,
                )
        if now:
            return Pose(now.x, now.y, _wrap(now.yaw), self._odometry_frame, odometry=True)
        return None

    def odometry_origin(self) -> Pose | None:
        """Return where the odometry frame's origin lies in the localiser's frame, if known."""
        if self._fix and (anchor := self._anchor or self._reading_at(self._fix[0])):
            return _carry(self._fix[1], anchor, anchor._replace(x=0, y=0, yaw=0))
        return None

    def _jumps(self, new: _Reading) -> bool:
        """Say whether time has gone back, or the pose has moved as no robot does.

        Odometry that starts again does so at its origin, so there a small jump is enough.
        """
        last = self._readings[-1]
        seconds = (new.stamp_ns - last.stamp_ns) / 1e9
        if seconds <= 0:
            return seconds < -FRESH_SECONDS
        jump = math.hypot(new.x - last.x, new.y - last.y, _wrap(new.yaw - last.yaw))
        if math.hypot(new.x, new.y, new.yaw) < jump / 2:
            return jump > 0.05 + 2 * self._speed * min(seconds, FRESH_SECONDS)
        return len(self._readings) > 1 and jump > 1 + (2 * self._speed + 3) * seconds

    def _reading_at(self, stamp_ns: int) -> _Reading | None:
        """Interpolate between the two nearest readings, or go on a little way past the last."""
        readings = self._readings
        if len(readings) < 2:
            near = readings and abs(stamp_ns - readings[0].stamp_ns) <= FRESH_SECONDS * 1e9
            return readings[0] if near else None
        index = min(max(bisect_left(readings, (stamp_ns,)), 1), len(readings) - 1)
        before, after = readings[index - 1], readings[index]
        if min(abs(stamp_ns - r.stamp_ns) for r in (before, after)) > FRESH_SECONDS * 1e9:
            return None
        share = min(max((stamp_ns - before.stamp_ns) / (after.stamp_ns - before.stamp_ns), 0), 2)
        values = (a + share * (b - a) for a, b in zip(before[1:], after[1:], strict=True))
        return _Reading(stamp_ns, *values)


def _carry(fix: Pose, then: _Reading, now: _Reading) -> Pose:
    """Move a pose as the odometry has moved."""
    dx, dy, rotation = now.x - then.x, now.y - then.y, fix.yaw - then.yaw
    cos, sin = math.cos(rotation), math.sin(rotation)
    driven, turned = abs(now.driven - then.driven), abs(now.turned - then.turned)
    yaw_variance = fix.yaw_variance + (DRIFT * turned + VEER * driven) ** 2
    sideways = yaw_variance * (dx**2 + dy**2)
    return fix._replace(
        x=fix.x + cos * dx - sin * dy,
        y=fix.y + sin * dx + cos * dy,
        yaw=_wrap(now.yaw + rotation),
        position_variance=fix.position_variance + (DRIFT * driven) ** 2 + sideways,
        yaw_variance=yaw_variance,
    )


def _read(message: Any) -> tuple[int, float, float, float]:
    """Return a message's stamp, position and heading."""
    stamp, pose = message.header.stamp, message.pose.pose
    at, q = pose.position, pose.orientation
    yaw = math.atan2(2 * (q.w * q.z + q.x * q.y), q.w * q.w + q.x * q.x - q.y * q.y - q.z * q.z)
    return int(stamp.sec) * 10**9 + int(stamp.nanosec), float(at.x), float(at.y), yaw


def _sane(*numbers: float) -> bool:
    return all(abs(number) < 1e8 for number in numbers)  # more than the way round the Earth


def _wrap(angle: float) -> float:
    return math.remainder(angle, math.tau)
