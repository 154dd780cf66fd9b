"""RViz markers: the tree, the bar chart and the trail. Lengths are in metres."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np
from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from xtree_ros.learners.base import Hierarchy
from xtree_ros.vision.drawing.palette import NOVEL, REVISIT, concept_colours
from xtree_ros.vision.drawing.trail import SPACING, Trail
from xtree_ros.vision.drawing.tree_layout import lay_out

Colour = Sequence[int]  # RGB bytes

# The chart stands upright, facing -y: the bars, and above them the tree.
CHART_Y = 7.0
RADIUS = 6.0
BARS_Z, BARS_HEIGHT = 0.7, 2.0
ROOT_Z = 3.3
PERCENTS = (
    100,
    50,
    20,
    10,
    5,
    2,
    1,
    0.5,
    0.2,
    0.1,
)  # where the bars' scale may be ruled
# A leaf's size against the gap between leaves, from the least ratio of its share to its usual one.
LEAF_SIZES = ((0.0, 0.8), (1.1, 1.4), (2.0, 2.2))
NAMED_LEAVES = 6
NOVELTY_HEIGHT, REVISIT_HEIGHT = 0.8, 1.0
LEAST_NOVELTY = 0.5  # lower posts would only clutter a familiar route

INK, BRANCH, DARK = (225, 228, 235), (125, 130, 145), (70, 74, 86)


def marker_array(*groups: tuple[str, list[Marker]]) -> MarkerArray:
    """Join (TF frame, markers) groups in an array that replaces the one before it."""
    markers = [Marker(action=Marker.DELETEALL)]
    markers[0].header.frame_id = groups[0][0]
    for frame, group in groups:
        for marker in group:
            if marker.points or marker.text:
                # A stamp of 0 asks for the latest transform, whatever the clocks are doing.
                marker.header.frame_id, marker.id = frame, len(markers)
                markers.append(marker)
    return MarkerArray(markers=markers)


def chart_markers(tree: Hierarchy, vector: np.ndarray, usage: np.ndarray) -> list[Marker]:
    """Draw the tree above the bar chart."""
    return _tree(tree, vector, usage) + _bars(vector, usage)


def trail_markers(trail: Trail) -> list[Marker]:
    """Draw a bead for each step, a post where it was novel, and a pin and a line for a revisit."""
    steps = trail.steps
    if not steps:
        return []
    beads = np.array([step.position for step in steps], float)
    concepts = np.array([step.concept for step in steps])
    palette = np.vstack([concept_colours(concepts.max() + 1), BRANCH])  # the last is for -1

    novelty = np.array([step.novelty for step in steps])
    posts = np.stack([beads, beads], axis=1)
    posts[:, 1, 2] += NOVELTY_HEIGHT * novelty

    pins = beads + np.array([0, 0, REVISIT_HEIGHT])
    links = [(pin, step.earlier) for pin, step in zip(pins, steps, strict=True) if step.earlier]
    return [
        _spheres("trail", beads, 1.3 * SPACING, palette[concepts]),
        _lines("novelty", posts[novelty >= LEAST_NOVELTY], 0.03, NOVEL),
        _spheres("revisits", pins[[step.revisit for step in steps]], 0.14, REVISIT),
        _lines("revisits", np.array(links), 0.012, REVISIT),
    ]


def _tree(tree: Hierarchy, vector: np.ndarray, usage: np.ndarray) -> list[Marker]:
    """Draw the tree. A leaf lights up when it is seen, and swells when seen more than usual."""
    fan = lay_out(tree)
    colours = concept_colours(len(vector))[fan.concepts]
    share, usual = vector[fan.concepts], usage[fan.concepts]
    leaves, twigs = _upright(fan.leaves), _upright(fan.twigs)
    lines = np.stack([twigs, leaves], axis=1)
    gap = min(np.pi * RADIUS / max(len(leaves), 1), 0.22)
    size = np.sum([share > least * usual for least, _ in LEAF_SIZES], axis=0)
    lit = size > 1
    markers = [
        _lines("tree", _upright(fan.branches), 0.035, BRANCH),
        _lines("tree", lines[~lit], min(0.025, gap / 3), DARK),
        _lines("tree", lines[lit], min(0.045, gap / 2), colours[lit]),
        _spheres("tree", leaves[size == 0], gap * 0.6, DARK),
    ]
    for rank, (_, scale) in enumerate(LEAF_SIZES, start=1):
        chosen = size == rank
        markers.append(_spheres("tree", leaves[chosen], max(gap, 0.08) * scale, colours[chosen]))

    named: list[np.ndarray] = []
    strongest = np.argsort(np.sqrt(usual) - np.sqrt(share))[:NAMED_LEAVES]
    for leaf in strongest[lit[strongest]]:
        at = _upright(1.09 * fan.leaves[leaf])
        if all(np.linalg.norm(at - other) > 0.8 for other in named):
            named.append(at)
            markers.append(_text("tree", str(fan.concepts[leaf]), at, 0.36, colours[leaf].tolist()))
    return markers


def _bars(vector: np.ndarray, usage: np.ndarray) -> list[Marker]:
    """Draw the vector as bars in the order of the ids, on a square-root scale."""
    tallest = 100 * max(vector.max(), 1.3 * usage.max())  # the usage keeps the scale steady
    percents = PERCENTS[sum(percent >= tallest for percent in PERCENTS[1:]) :][:5:2]
    highest = int(np.flatnonzero(vector + usage).max(initial=15))
    vector = vector[: 2 ** highest.bit_length()]  # a budget far from spent is not all drawn
    pitch = 2 * RADIUS / len(vector)

    def point(concept: float, percent: float) -> tuple[float, float, float]:
        height = BARS_HEIGHT * (percent / percents[0]) ** 0.5
        return (concept + 0.5) * pitch - RADIUS, CHART_Y, BARS_Z + height

    seen = np.flatnonzero(vector)
    shares = zip(seen.tolist(), vector[seen].tolist(), strict=True)
    bars = np.array([(point(concept, 0), point(concept, 100 * share)) for concept, share in shares])
    rules = np.array([(point(-0.5, at), point(len(vector) - 0.5, at)) for at in (*percents, 0)])
    markers = [
        _lines("bars", rules + np.array([0, 0.05, 0]), 0.02, DARK),
        _lines("bars", bars, min(0.75 * pitch, 0.4), concept_colours(len(vector))[seen]),
    ]
    for percent, rule in zip(percents, rules, strict=False):
        markers.append(_text("bars", f"{percent}%", rule[0] - (0.55, 0, 0), 0.3))
    for concept in range(0, len(vector), -(-len(vector) // 8)):
        markers.append(_text("bars", str(concept), np.add(point(concept, 0), (0, 0, -0.3)), 0.3))
    return markers


def _upright(points: np.ndarray) -> np.ndarray:
    """Move points of the fan onto the chart."""
    return points @ np.array([[RADIUS, 0, 0], [0, 0, RADIUS]]) + (0, CHART_Y, ROOT_Z)


def _lines(name: str, ends: np.ndarray, width: float, colour: Colour | np.ndarray) -> Marker:
    if isinstance(colour, np.ndarray):
        colour = colour.repeat(2, axis=0)
    return _points(name, Marker.LINE_LIST, ends, width, colour)


def _spheres(name: str, centres: np.ndarray, size: float, colour: Colour | np.ndarray) -> Marker:
    return _points(name, Marker.SPHERE_LIST, centres, size, colour)


def _points(
    name: str, kind: int, points: np.ndarray, size: float, colour: Colour | np.ndarray
) -> Marker:
    """Make a marker of one colour, or of an array with a colour for each point."""
    marker = Marker(ns=name, type=kind, scale=Vector3(x=float(size), y=float(size), z=float(size)))
    marker.points.extend(Point(x=x, y=y, z=z) for x, y, z in points.reshape(-1, 3).tolist())
    if isinstance(colour, np.ndarray):
        marker.colors.extend(_rgba(*each) for each in colour.tolist())
        colour = INK
    marker.color = _rgba(*colour)
    return marker


def _text(name: str, text: str, at: Iterable[float], height: float, colour: Colour = INK) -> Marker:
    marker = Marker(ns=name, type=Marker.TEXT_VIEW_FACING, text=text, color=_rgba(*colour))
    marker.scale.z = height
    position = marker.pose.position
    position.x, position.y, position.z = map(float, at)
    return marker


@cache
def _rgba(red: int, green: int, blue: int) -> ColorRGBA:
    return ColorRGBA(r=red / 255, g=green / 255, b=blue / 255, a=1.0)
