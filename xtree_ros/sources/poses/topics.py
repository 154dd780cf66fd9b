"""Which of the topics that hold poses are those of the robot that has the camera."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence

from xtree_ros.sources.transports import base_topic

LOCALISERS = "amcl_pose", "pose"  # the usual names, the better one first
ODOMETRIES = ("odom",)
# A user's guess, somewhere to drive to, and the node's own output.
NOT_THE_ROBOT = re.compile(r"initial|goal|target|waypoint|setpoint|xtree/pose$")


def namespaces(topic: str) -> Iterator[str]:
    """Yield /a/b, /a and "" for /a/b/image."""
    while topic:
        topic = topic.rpartition("/")[0]
        yield topic


def camera_info_of(camera: str) -> str:
    """Return the topic on which, by convention, a camera's calibration is."""
    namespace, slash, _ = base_topic(camera).rpartition("/")
    return f"{namespace}{slash}camera_info"


def nearest(name: str, camera: str, topics: Collection[str]) -> str | None:
    """Return the topic of this name in the camera's namespace, or in the nearest one above."""
    return next((t for above in namespaces(camera) if (t := f"{above}/{name}") in topics), None)


def of_other_robots(camera: str, poses: Collection[str], cameras: Collection[str]) -> set[str]:
    """Return the pose topics in namespaces that seem to hold another robot.

    A namespace beside the camera's may hold a part of the same robot, such as its wheels. It does
    not if the camera's has poses itself, or if it has a camera, an AMCL or a name like it.
    """
    others = set()
    for topic in poses:
        shared = next(above for above in namespaces(topic) if camera.startswith(f"{above}/"))
        ours, theirs = (_branch(shared, name) for name in (camera, topic))
        if theirs == topic:
            continue
        has_camera = any(name.startswith(theirs) for name in cameras)
        has_amcl = f"{theirs}amcl_pose" in poses and not all(t.startswith(theirs) for t in poses)
        numbered_alike = re.sub(r"\d", "", ours) == re.sub(r"\d", "", theirs)
        has_poses = any(name.startswith(ours) for name in poses)
        if has_poses or has_camera or has_amcl or numbered_alike:
            others.add(topic)
    return others


def likeliest(topics: Collection[str], usual: Sequence[str]) -> list[str]:
    """Return the topics that have the first of the usual names that any has, or else all."""
    named = ([topic for topic in topics if topic.rpartition("/")[2] == name] for name in usual)
    return sorted(next(filter(None, named), topics))


def _branch(namespace: str, topic: str) -> str:
    """Return a topic's name as far as one part below a namespace, with any slash after that."""
    part, slash, _ = topic[len(namespace) + 1 :].partition("/")
    return f"{namespace}/{part}{slash}"
