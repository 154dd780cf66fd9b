"""What is drawn on the floor: the trail, the robot, the saved map and what has changed."""

from __future__ import annotations

import cmath
import math
from collections.abc import Iterable, Sequence
from itertools import groupby
from statistics import fmean
from typing import NamedTuple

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
# All lengths are in metres. The heights differ so that no marker hides another.
TRAIL_WIDTH = 0.2
NOVELTY_HEIGHT = 0.6  # of the post for a novelty of 1
CHANGE_HEIGHT = 1.4
REVISIT_HEIGHT = 0.5
ROBOT_HEIGHT = 0.6
CHEVRON_HEIGHT = -0.1
LEAST_POST = 0.5  # a post for less novelty would only clutter a familiar route
# Outlines, as pairs of ends, each of which is ahead + 1j * left.
ARROW = np.array([0.45, -0.3 + 0.3j, -0.3 + 0.3j, -0.1, -0.1, -0.3 - 0.3j, -0.3 - 0.3j, 0.45])
CHEVRON = np.array([0.1, -0.15 + 0.3j, 0.1, -0.15 - 0.3j])
MAP_SPACING = 0.6  # of the keyframes in a square of this side, one for each heading is drawn
MAX_CHEVRONS = 500  # so that drawing a large map does not hold up the next frame
MAX_NAMES = 100  # for the same reason
NAME_HEIGHT = 0.62  # of its letters
NAME_SPACING = 5.0  # a name is not written again nearer than this
NAME_LEFT = 1.5  # a name stands this far to the left of the route, so that it hides none of it
LETTER_WIDTH = 0.6 * NAME_HEIGHT  # on average, in RViz's font
LABEL_GAP = 0.6  # between an event's post and its label
POINTER = 2.0  # the length of a line towards a thing whose position is not known
MAP_BLUE = (110, 132, 185)


class _Spot(NamedTuple):
    """Where a keyframe is drawn, as x + 1j * y, which way it faces, and its place's name."""

    at: complex
    yaw: float
    name: str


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
        lines("novelty", posts[novelty >= LEAST_POST], width=0.03, colours=NOVEL),
        spheres("revisits", dots[[step.revisit for step in steps]], size=0.13, colours=REVISIT),
        lines("revisits", links, width=0.015, colours=REVISIT),
    ]


def robot_markers(position: Position, yaw: float) -> list[Marker]:
    """Draw an arrowhead, high enough that the trail does not hide it."""
    x, y, z = position
    if not all(abs(value) < MAX_COORDINATE for value in (x, y, z, yaw)):
        return []
    outline = complex(x, y) + ARROW * cmath.rect(1, yaw)
    return [lines("robot", _at_height(outline, z + ROBOT_HEIGHT), width=0.12, colours=INK)]


def map_markers(
    keyframes: Iterable[tuple[Pose, str]], origin: Pose | None = None, events: Iterable[Event] = ()
) -> list[Marker]:
    """Draw where keyframes were taken and which way they faced, the names, and the events.

    `keyframes` are poses and names in route order. All is drawn as seen from `origin`, if given.
    """
    turn = origin.yaw if origin else 0
    spots = [
        _Spot(_seen_from(origin, complex(pose.x, pose.y)), pose.yaw - turn, name)
        for pose, name in keyframes
        if abs(pose.x) + abs(pose.y) + abs(pose.yaw) < MAX_COORDINATE
    ]
    middle_x = fmean(spot.at.real for spot in spots) if spots else 0.0
    return [_chevrons(spots), *_names(spots), *_events(events, origin, middle_x)]


def _chevrons(spots: Sequence[_Spot]) -> Marker:
    """Draw the first keyframe of each square and each quarter of the compass."""
    firsts: dict[tuple[float, float, int], _Spot] = {}
    for spot in spots:
        quarter = round(spot.yaw / (math.pi / 2)) % 4
        firsts.setdefault((spot.at.real // MAP_SPACING, spot.at.imag // MAP_SPACING, quarter), spot)
    shown = list(firsts.values())[:: len(firsts) // MAX_CHEVRONS + 1]
    centres = np.array([spot.at for spot in shown], complex)
    headings = np.exp(1j * np.array([spot.yaw for spot in shown]))
    outlines = centres[:, None] + np.outer(headings, CHEVRON)
    return lines("keyframes", _at_height(outlines, CHEVRON_HEIGHT), width=0.05, colours=MAP_BLUE)


def _events(events: Iterable[Event], origin: Pose | None, middle_x: float) -> list[Marker]:
    """Draw a post where each thing is, or else a line from the robot towards it.

    A label stands on the side of its post that faces the middle of the map, so that a view of the
    whole map does not cut it off.
    """
    ends, labels = [], []
    for event in events:
        start, end = (_seen_from(origin, at) for at in _ends_of(event))
        ends.append([(start.real, start.imag, 0), (end.real, end.imag, CHANGE_HEIGHT)])
        reach = LETTER_WIDTH * len(event.kind) / 2 + LABEL_GAP
        x = np.clip(middle_x, end.real - reach, end.real + reach)
        at = x, end.imag, CHANGE_HEIGHT + NAME_HEIGHT / 2
        labels.append(text("events", event.kind, at, NAME_HEIGHT, CHANGE))
    return [lines("events", ends, width=0.15, colours=CHANGE), *labels]


def _ends_of(event: Event) -> tuple[complex, complex]:
    """Return the thing's position twice, or else the robot's and a point towards the thing."""
    if event.position:
        return complex(*event.position), complex(*event.position)
    assert event.pose
    robot = complex(event.pose.x, event.pose.y)
    to_the_left = 0.5 - event.outline[:, 0].mean()  # as a share of the frame's width
    return robot, robot + cmath.rect(POINTER, event.pose.yaw + to_the_left * USUAL_FIELD)


def _seen_from(origin: Pose | None, at: complex) -> complex:
    return (at - complex(origin.x, origin.y)) * cmath.rect(1, -origin.yaw) if origin else at


def _names(spots: Sequence[_Spot]) -> list[Marker]:
    """Write a name beside the middle of each stretch that has it, unless it is near already."""
    written: dict[str, list[complex]] = {}
    markers: list[Marker] = []
    for name, group in groupby(spots, key=lambda spot: spot.name):
        stretch = list(group)
        others = written.setdefault(name, [])
        middle, yaw, _ = stretch[len(stretch) // 2]
        at = middle + cmath.rect(NAME_LEFT, yaw + math.pi / 2)
        if name and len(markers) < MAX_NAMES and all(abs(at - o) > NAME_SPACING for o in others):
            others.append(at)
            markers.append(text("names", printable(name), (at.real, at.imag, 0.3), NAME_HEIGHT))
    return markers


def _at_height(points: np.ndarray, z: float) -> np.ndarray:
    return np.stack([points.real, points.imag, np.full(points.shape, z)], axis=-1)
