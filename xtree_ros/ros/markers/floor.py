"""What is drawn on the floor: the trail, the robot, the saved map and what has changed."""

from __future__ import annotations

import cmath
import math
from collections.abc import Iterable, Sequence
from itertools import groupby

import numpy as np
from visualization_msgs.msg import Marker

from xtree_ros.ros.markers.shapes import GREY, INK, lines, ribbon, spheres, text
from xtree_ros.vision.drawing.canvas import printable
from xtree_ros.vision.drawing.palette import CHANGE, NOVEL, REVISIT, concept_colours
from xtree_ros.vision.drawing.trail import MAX_COORDINATE, Position, Trail
from xtree_ros.vision.places.changes.event import Event
from xtree_ros.vision.places.poses import Pose
from xtree_ros.vision.places.turning import USUAL_FIELD

UP = np.array([0.0, 0.0, 1.0])
TRAIL_WIDTH = 0.2
NOVELTY_HEIGHT, CHANGE_HEIGHT, REVISIT_HEIGHT, ROBOT_HEIGHT = 0.6, 1.4, 0.5, 0.6
LEAST_POST = 0.5  # a post for less novelty would only clutter a familiar route
# Outlines, as pairs of ends, each of which is ahead + 1j * left.
ARROW = np.array([0.45, -0.3 + 0.3j, -0.3 + 0.3j, -0.1, -0.1, -0.3 - 0.3j, -0.3 - 0.3j, 0.45])
CHEVRON = np.array([0.1, -0.15 + 0.3j, 0.1, -0.15 - 0.3j])
MAP_SPACING = 0.6  # of the keyframes in a square of this side, one for each heading is drawn
MAX_CHEVRONS = 500  # so that drawing a large map does not hold up the next frame
NAME_HEIGHT, NAME_SPACING, MAX_NAMES = 0.62, 5.0, 100
NAME_LEFT = 1.5  # a name stands this far to the left of the route, so that it hides none of it
POINTER = 2.0  # metres, the length of a line towards a thing whose position is not known
MAP_BLUE = (110, 132, 185)


def trail_markers(trail: Trail) -> list[Marker]:
    """Draw a ribbon in the scenes' colours, posts for novelty, and dots for revisits."""
    steps = trail.steps
    if not steps:
        return []
    points = np.array([step.position for step in steps], float)
    scenes = np.array([step.scene for step in steps])
    palette = np.vstack([concept_colours(scenes.max() + 1), GREY])  # the last is for -1
    novelty, change = np.array([(step.novelty, step.change) for step in steps]).T
    novelty[change >= LEAST_POST] = 0  # novelty covers change, which is marked where it is
    posts = np.stack([points, points + NOVELTY_HEIGHT * novelty[:, None] * UP], axis=1)
    dots = points + REVISIT_HEIGHT * UP
    links = [(dot, step.earlier) for dot, step in zip(dots, steps, strict=True) if step.earlier]
    return [
        ribbon("trail", points, TRAIL_WIDTH, palette[scenes]),
        lines("novelty", posts[novelty >= LEAST_POST], 0.03, NOVEL),
        spheres("revisits", dots[[step.revisit for step in steps]], 0.13, REVISIT),
        lines("revisits", links, 0.015, REVISIT),
    ]


def robot_markers(position: Position, yaw: float) -> list[Marker]:
    """Draw an arrowhead, high enough that the trail does not hide it."""
    x, y, z = position
    if not all(abs(value) < MAX_COORDINATE for value in (x, y, z, yaw)):
        return []
    outline = complex(x, y) + ARROW * cmath.rect(1, yaw)
    return [lines("robot", _at_height(outline, z + ROBOT_HEIGHT), 0.12, INK)]


def map_markers(keyframes: Iterable[tuple[Pose, str]], origin: Pose | None = None) -> list[Marker]:
    """Draw where keyframes were taken and which way they faced, and the names of the places.

    `keyframes` are poses and names in route order. They are drawn as seen from `origin`, if given.
    """
    spots = [
        (
            _seen_from(origin, complex(pose.x, pose.y)),
            pose.yaw - (origin.yaw if origin else 0),
            name,
        )
        for pose, name in keyframes
        if abs(pose.x) + abs(pose.y) + abs(pose.yaw) < MAX_COORDINATE
    ]
    squares = {
        (at.real // MAP_SPACING, at.imag // MAP_SPACING, round(yaw / (math.pi / 2)) % 4): (at, yaw)
        for at, yaw, _ in reversed(spots)
    }
    shown = list(squares.values())[:: len(squares) // MAX_CHEVRONS + 1]
    at, yaw = np.reshape(shown, (-1, 2, 1)).transpose(1, 0, 2)
    chevrons = _at_height(at + CHEVRON * np.exp(1j * yaw), -0.1)
    return [lines("keyframes", chevrons, 0.05, MAP_BLUE), *_names(spots)]


def event_markers(events: Iterable[Event], origin: Pose | None = None) -> list[Marker]:
    """Draw a post where each thing is, or else a line from the robot towards it."""
    ends, labels = [], []
    for event in events:
        assert event.pose
        if event.position:
            start = end = complex(*event.position)
        else:
            start, left = complex(*event.pose[:2]), 0.5 - event.outline[:, 0].mean()
            end = start + cmath.rect(POINTER, event.pose.yaw + left * USUAL_FIELD)
        start, end = _seen_from(origin, start), _seen_from(origin, end)
        ends.append([(start.real, start.imag, 0), (end.real, end.imag, CHANGE_HEIGHT)])
        top = end.real, end.imag, CHANGE_HEIGHT + NAME_HEIGHT / 2
        labels.append(text("events", event.kind, top, NAME_HEIGHT, CHANGE))
    return [lines("events", ends, 0.15, CHANGE), *labels]


def _seen_from(origin: Pose | None, at: complex) -> complex:
    return (at - complex(origin.x, origin.y)) * cmath.rect(1, -origin.yaw) if origin else at


def _names(spots: Sequence[tuple[complex, float, str]]) -> list[Marker]:
    """Write a name beside the middle of each stretch that has it, unless it is near already."""
    written: dict[str, list[complex]] = {}
    markers: list[Marker] = []
    for name, group in groupby(spots, key=lambda spot: spot[2]):
        stretch, others = list(group), written.setdefault(name, [])
        middle, yaw, _ = stretch[len(stretch) // 2]
        at = middle + cmath.rect(NAME_LEFT, yaw + math.pi / 2)
        if name and len(markers) < MAX_NAMES and all(abs(at - o) > NAME_SPACING for o in others):
            others.append(at)
            markers.append(text("names", printable(name), (at.real, at.imag, 0.3), NAME_HEIGHT))
    return markers


def _at_height(points: np.ndarray, z: float) -> np.ndarray:
    return np.stack([points.real, points.imag, np.full(points.shape, z)], axis=-1)
