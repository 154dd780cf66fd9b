"""Joins a localiser's occasional poses with odometry, to give a pose for any frame."""

from __future__ import annotations

import math

from xtree_ros.sources.poses.history import FRESH_NS, PoseHistory, Reading
from xtree_ros.vision.places.poses import DRIFT, VEER, Pose, aged, moved

LATCHED_METRES = 0.125  # AMCL sends its pose again after twice this distance
LATCHED_RADIANS = 0.1  # or after twice this turn
LEAST_RESET = 0.05  # metres: odometry that jumps to its origin from nearer has not restarted
LEAST_JUMP = 1.0  # metres: the same for a jump to anywhere else
SPEED_MARGIN = 3.0  # metres a second by which a robot may be faster than its last speed suggests


class PoseTracker:
    """Carries the localiser's last pose on by odometry. Its variances grow with the way driven.

    With no localiser the pose is the odometry's own, and with no odometry it soon goes stale.
    """

    def __init__(self) -> None:
        self._forget()

    def _forget(self) -> None:
        self._odometry, self._fixes = PoseHistory(), PoseHistory()
        self.odometry_frame = ""
        self._lost_ns = -1  # when the odometry last said that it was lost
        self._fix: Pose | None = None  # the localiser's last pose
        self._anchor: Reading | None = None  # and the odometry at its moment

    def add_fix(self, stamp_ns: int, pose: Pose) -> None:
        """Take in a localiser's pose."""
        if self._fix and (
            pose.frame != self._fix.frame or stamp_ns <= self._fixes.readings[-1].stamp_ns
        ):
            self._fixes = PoseHistory()
        self._fixes.add(stamp_ns, *pose[:3])
        self._fix, self._anchor = pose, None
        self._find_anchor()

    def add_odometry(self, stamp_ns: int, pose: Pose, new_source: bool = False) -> bool:
        """Take in a pose from odometry, and say whether its frame has restarted.

        A new source of odometry need not agree with the last, but it goes on from the same fix.
        """
        last = self.last_odometry()
        carried = self.at(stamp_ns) if new_source else None
        other = self._odometry.at(stamp_ns) if new_source else None
        restarted = last is not None and (
            pose.frame != last.frame
            or self._jumps(stamp_ns, pose)
            or (other is not None and _apart(pose, other) > LEAST_RESET)
        )
        if restarted:
            self._forget()
            if carried and not carried.odometry:
                self.add_fix(stamp_ns, carried)
        self.odometry_frame = pose.frame
        self._odometry.add(stamp_ns, *pose[:3])
        self._find_anchor()
        return restarted

    def lose_odometry(self, stamp_ns: int) -> None:
        """Note that the odometry does not know how the robot moves, so nothing is carried past."""
        self._lost_ns, self._anchor = stamp_ns, None

    def at(self, stamp_ns: int) -> Pose | None:
        """Return where the robot stood at this time, or None if no message is near enough."""
        now = self._odometry.at(stamp_ns)
        if self._fix and now and (anchor := self._anchor or self._at_fix()):
            return aged(_carried(self._fix, anchor, now), self._odometry.guessed_seconds(stamp_ns))
        if self._fix and (fix := self._fixes.at(stamp_ns)):
            return aged(_placed(self._fix, fix), self._fixes.guessed_seconds(stamp_ns))
        if now and not self._is_lost() and (last := self.last_odometry()):
            return _placed(last, now)
        return None

    def last_odometry(self) -> Pose | None:
        """Return the newest pose that the odometry has given."""
        readings = self._odometry.readings
        origin = Pose(0, 0, 0, self.odometry_frame, odometry=True)
        return _placed(origin, readings[-1]) if readings else None

    def odometry_origin(self) -> Pose | None:
        """Return where the odometry frame's origin lies in the localiser's frame, if known."""
        if self._fix and (anchor := self._anchor or self._at_fix()):
            return _carried(self._fix, anchor, anchor._replace(x=0, y=0, yaw=0))
        return None

    def _at_fix(self) -> Reading | None:
        fix_ns = self._fixes.readings[-1].stamp_ns
        return None if self._is_lost() or fix_ns <= self._lost_ns else self._odometry.at(fix_ns)

    def _is_lost(self) -> bool:
        return not self._odometry.readings or self._odometry.readings[-1].stamp_ns <= self._lost_ns

    def _find_anchor(self) -> None:
        """Keep the odometry at the localiser's last pose, once that moment has passed."""
        if self._anchor or not self._fix or self._is_lost():
            return
        readings, fix_ns = self._odometry.readings, self._fixes.readings[-1].stamp_ns
        if fix_ns < readings[0].stamp_ns - FRESH_NS and self._lost_ns < readings[0].stamp_ns:
            # It was latched long ago, and would have been renewed if the robot had gone far.
            self._anchor = readings[-1]
            self._fix = self._fix._replace(
                position_variance=self._fix.position_variance + LATCHED_METRES**2,
                yaw_variance=self._fix.yaw_variance + LATCHED_RADIANS**2,
            )
        elif fix_ns <= readings[-1].stamp_ns:
            self._anchor = self._at_fix()

    def _jumps(self, stamp_ns: int, pose: Pose) -> bool:
        """Say whether time has gone back, or the pose has moved as no robot does.

        Odometry that starts again does so at its origin, so there a small jump is enough.
        """
        readings = self._odometry.readings
        last = readings[-1]
        if stamp_ns <= last.stamp_ns:
            return stamp_ns < last.stamp_ns - FRESH_NS
        seconds = (stamp_ns - last.stamp_ns) / 1e9
        before = readings[max(len(readings) - 2, 0)]
        speed = _apart(before, last) * 1e9 / max(last.stamp_ns - before.stamp_ns, 1)
        jump = _apart(pose, last)
        if math.hypot(*pose[:3]) < jump / 2:
            return jump > LEAST_RESET + 2 * speed * min(seconds, FRESH_NS / 1e9)
        return len(readings) > 1 and jump > LEAST_JUMP + (2 * speed + SPEED_MARGIN) * seconds


def _apart(one: Pose | Reading, other: Pose | Reading) -> float:
    """Return how far two poses are apart, with a radian counted as a metre."""
    turn = math.remainder(one.yaw - other.yaw, math.tau)
    return math.hypot(one.x - other.x, one.y - other.y, turn)


def _placed(pose: Pose, reading: Reading) -> Pose:
    return pose._replace(x=reading.x, y=reading.y, yaw=math.remainder(reading.yaw, math.tau))


def _carried(fix: Pose, then: Reading, now: Reading) -> Pose:
    """Move a pose as the odometry has moved."""
    pose = moved(fix, then[1:4], now[1:4])
    driven, turned = abs(now.driven - then.driven), abs(now.turned - then.turned)
    yaw_variance = fix.yaw_variance + (DRIFT * turned + VEER * driven) ** 2
    sideways = yaw_variance * math.dist(fix[:2], pose[:2]) ** 2
    return pose._replace(
        position_variance=fix.position_variance + (DRIFT * driven) ** 2 + sideways,
        yaw_variance=yaw_variance,
    )
