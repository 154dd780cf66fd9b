"""From a match to a pose on the floor, and from several poses to one."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce

from xtree_ros.vision.places.matcher import SAME_VIEW
from xtree_ros.vision.places.poses import Pose

LEAST_METRES = 0.1  # the error of a pose by sight, at best
LEAST_RADIANS = 0.05
ALIKE_SPACINGS = 0.25  # the share of their spacing by which two like views may be apart
TURN_ERROR = 1 / 3  # the error of a turn by sight, as a share of it
USUAL_SPACING = 0.5  # metres to the next place, where that has no pose
SAME_METRES = 0.75  # places whose poses are this close are one place
SAME_RADIANS = 0.5
DISAGREE = 3.0  # deviations from which two poses are not the same
PASSES = 5  # whose fixes a place keeps


def by_sight(pose: Pose, turn: float, likeness: float, spacing: float) -> Pose:
    """Return the pose of a view that seems to be turned by `turn` from one taken at `pose`.

    Places lie a step apart, so their `spacing` says how far the robot goes before the view changes,
    and `likeness` says by how many steps the views differ. A move sideways looks like a turn, so
    neither is taken as sure.
    """
    steps = max(0.0, 1 - likeness) / (1 - SAME_VIEW)
    spacings = ALIKE_SPACINGS + steps**2 / 2
    distance = LEAST_METRES + max(spacing, USUAL_SPACING / 2) * spacings
    angle = LEAST_RADIANS * (1 + steps**2) + TURN_ERROR * abs(turn)
    return pose._replace(
        yaw=math.remainder(pose.yaw + turn, math.tau),
        position_variance=pose.position_variance + distance**2,
        yaw_variance=pose.yaw_variance + angle**2,
    )


def deviations(
    one: Pose, other: Pose, metres: float = LEAST_METRES, radians: float = LEAST_RADIANS
) -> float:
    """Return how many deviations apart two poses are, allowing these errors beside their own."""
    if one.frame != other.frame:
        return math.inf
    position = one.position_variance + other.position_variance + metres**2
    heading = one.yaw_variance + other.yaw_variance + radians**2
    turn = math.remainder(one.yaw - other.yaw, math.tau)
    return math.sqrt(math.dist(one[:2], other[:2]) ** 2 / position + turn**2 / heading)


def beside(one: Pose | None, other: Pose | None) -> bool:
    """Say whether two poses are known to be those of one place."""
    if not (one and other and one.frame == other.frame):
        return False
    turn = abs(math.remainder(one.yaw - other.yaw, math.tau))
    return math.dist(one[:2], other[:2]) <= SAME_METRES and turn <= SAME_RADIANS


def fused(one: Pose, other: Pose) -> Pose:
    """Return the weighted mean of two poses. They may share an error, so it is no surer."""
    share = _share(one.position_variance, other.position_variance)
    turn = math.remainder(other.yaw - one.yaw, math.tau)
    return one._replace(
        x=one.x + share * (other.x - one.x),
        y=one.y + share * (other.y - one.y),
        yaw=math.remainder(one.yaw + _share(one.yaw_variance, other.yaw_variance) * turn, math.tau),
        position_variance=min(one.position_variance, other.position_variance),
        yaw_variance=min(one.yaw_variance, other.yaw_variance),
    )


def consensus(fixes: Sequence[Pose]) -> Pose | None:
    """Return the mean of the largest group of fixes that agree. Of equal groups the older wins."""
    if len(set(fixes)) < 2:
        return fixes[0] if fixes else None
    groups = [[fix for fix in fixes if deviations(fix, centre) < DISAGREE] for centre in fixes]
    largest = max(groups, key=len)
    return reduce(fused, largest)


def with_fix(fixes: Sequence[Pose], fix: Pose) -> Sequence[Pose]:
    """Return a place's fixes after one more pass.

    A pose from odometry serves only until there is any other. A fix that merely bears out a surer
    pose counts as that pose, so that passes in poor light do not wear a good one away.
    """
    known = consensus(fixes)
    if known is None or known.odometry > fix.odometry:
        return (fix,)
    if fix.odometry:
        return fixes
    if deviations(known, fix) < 1 and known.position_variance <= fix.position_variance:
        fix = known
    return (*fixes, fix)[-PASSES:]


def _share(one: float, other: float) -> float:
    """Return the weight of the second of two measurements, from their variances."""
    return one / (one + other) if one + other else 0.5
