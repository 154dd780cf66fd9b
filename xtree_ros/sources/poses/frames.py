"""Finds a robot's own frames in a TF tree, by the names that REP 105 gives them."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from xtree_ros.sources.poses.messages import is_map, is_odometry
from xtree_ros.sources.poses.transforms import Transforms
from xtree_ros.vision.geometry import Mount

BODY = "base_link"
FOOTPRINT = "base_footprint"
LOWEST = 0.02  # metres: TF puts a camera lower only if nobody has measured its height
OPTICAL = np.transpose(Mount().axes)  # a camera's axes, in a frame with x forwards and z up


class RobotFrames(NamedTuple):
    """A robot's frames. One that it lacks is empty."""

    base: str = ""
    odometry: str = ""
    map: str = ""


def is_base(frame: str) -> bool:
    return frame.endswith((BODY, FOOTPRINT))


def find_frames(
    tree: Transforms, parts: Sequence[str], prefixes: Collection[str], odometry: str
) -> RobotFrames:
    """Find the robot that has one of the frames `parts`, or else whose frames have such a prefix.

    `odometry` is the frame of its odometry topic, which serves if TF does not give one.
    """
    names = tree.names()
    above = [name for part in parts if part in names for name in tree.chain(part)]
    bases = [*filter(is_base, above), *(name for name in above if _is_driven(tree, name))]
    bases += [name for name in sorted(names) if is_base(name) and _prefix(name) in prefixes]
    base = bases[0] if bases else ""
    if (footprint := base.replace(BODY, FOOTPRINT)) in names:
        base = footprint if tree.lookup(footprint, base) is not None else base
    odometry = next(filter(is_odometry, tree.chain(base)), odometry)
    world = [name for name in tree.chain(odometry or base)[1:] if not is_base(name)]
    localiser = next(filter(is_map, world), world[-1] if world else "")
    # Odometry that is fixed in a map is still only odometry.
    corrects = tree.stamp(odometry or base, localiser) is not None
    return RobotFrames(base, odometry, localiser if corrects else "")


def find_mount(tree: Transforms, camera: str, base: str) -> Mount | None:
    """Return where a camera is. Its frame should be an optical one, but often it is not."""
    pose = tree.lookup(camera, base)
    if pose is None or pose[2, 3] < LOWEST:
        return None
    axes = pose[:3, :3]
    if "optical" not in camera and axes[2, 2] > 0.5:  # as an optical frame, it faces the ceiling
        axes = axes @ OPTICAL
    position, *directions = map(tuple, np.vstack([pose[:3, 3], axes.T]).round(3).tolist())
    return Mount(position, tuple(directions), base)


def _is_driven(tree: Transforms, frame: str) -> bool:
    """Say whether a frame moves in an odometry frame or a map, as a robot does."""
    edge = tree.edges.get(frame)
    if edge is None or edge.static or is_odometry(frame):
        return False
    return is_odometry(edge.parent) or is_map(edge.parent)


def _prefix(base: str) -> str:
    """Return robot1 for robot1/base_link and for robot1_base_link."""
    return base.rpartition("base_")[0].rstrip("/_")
