"""The learner's tree above a bar chart of the vector.

Both are drawn on a board that faces the camera of the shipped RViz files, and fills its view. A
point of the board is (right, up), in metres from where that camera looks.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from visualization_msgs.msg import Marker

from xtree_ros.learners.base import Hierarchy
from xtree_ros.ros.markers.shapes import DARK, GREY, lines, spheres, text
from xtree_ros.vision.drawing.palette import concept_colours
from xtree_ros.vision.drawing.tree_layout import lay_out

FOCAL_POINT = (0.0, 3.0, 5.0)  # of that camera
PITCH = 0.95  # radians by which it looks down
AXES = np.array([[1, 0, 0], [0, math.sin(PITCH), math.cos(PITCH)]])
HALF_WIDTH = 6.5
SCALE_WIDTH = 0.8  # of the room that the bars give up to the labels of their scale
TEXT_HEIGHT = 0.55
PERCENTS = (100, 50, 20, 10, 5, 2, 1, 0.5, 0.2, 0.1)  # where the bars' scale may be ruled
# A leaf's size against the gap between leaves, from the least ratio of its share to its usual one.
LEAF_SIZES = ((0.0, 0.8), (1.1, 1.4), (2.0, 2.2))
NAMED_LEAVES = 6  # those that stand out most show their ids
MAX_LEAF_GAP = 0.25  # so that the leaves of a small tree are not huge
LEAST_BARS = 16  # so that the bars of a young vocabulary are not huge either
ID_LABELS = 8  # under the bars


class Layout(NamedTuple):
    """How far up the board the bars and the tree begin, and how tall they are."""

    bars: float
    bars_height: float
    tree: float
    tree_height: float


WHOLE_VIEW = Layout(bars=-8.8, bars_height=6.0, tree=-1.6, tree_height=10.6)
ABOVE_FLOOR = Layout(bars=0.0, bars_height=2.8, tree=3.4, tree_height=6.0)


def chart_markers(
    tree: Hierarchy, vector: np.ndarray, usage: np.ndarray, layout: Layout
) -> list[Marker]:
    """Draw the tree and the bars."""
    return _tree(tree, vector, usage, layout) + _bars(vector, usage, layout)


def _tree(tree: Hierarchy, vector: np.ndarray, usage: np.ndarray, layout: Layout) -> list[Marker]:
    """Draw the tree. A leaf lights up when it is seen, and swells when seen more than usual."""

    def placed(points: np.ndarray) -> np.ndarray:
        return _on_board(points * (HALF_WIDTH, layout.tree_height) + (0, layout.tree))

    fan = lay_out(tree)
    colours = concept_colours(len(vector))[fan.concepts]
    share, usual = vector[fan.concepts], usage[fan.concepts]
    leaves = placed(fan.leaves)
    twigs = np.stack([placed(fan.twigs), leaves], axis=1)
    gap = min(np.pi * HALF_WIDTH / max(len(leaves), 1), MAX_LEAF_GAP)
    # 0 is a leaf that is not in view, and the others count through LEAF_SIZES.
    size = np.sum([share > least * usual for least, _ in LEAF_SIZES], axis=0)
    lit = size > 1
    markers = [
        lines("tree", placed(fan.branches), width=0.045, colours=GREY),
        lines("tree", twigs[~lit], width=min(0.035, gap / 3), colours=DARK),
        lines("tree", twigs[lit], width=min(0.055, gap / 2), colours=colours[lit]),
        spheres("tree", leaves[size == 0], size=gap * 0.6, colours=DARK),
    ]
    for rank, (_, scale) in enumerate(LEAF_SIZES, start=1):
        chosen = size == rank
        markers.append(spheres("tree", leaves[chosen], max(gap, 0.08) * scale, colours[chosen]))

    named: list[np.ndarray] = []
    strongest = np.argsort(np.sqrt(usual) - np.sqrt(share))[:NAMED_LEAVES]
    for leaf in strongest[lit[strongest]]:
        outwards = fan.leaves[leaf] @ AXES
        at = placed(fan.leaves[leaf]) + TEXT_HEIGHT * outwards
        if all(np.linalg.norm(at - other) > 2.2 * TEXT_HEIGHT for other in named):
            named.append(at)
            colour = colours[leaf].tolist()
            markers.append(text("tree", str(fan.concepts[leaf]), at, TEXT_HEIGHT, colour))
    return markers


def _bars(vector: np.ndarray, usage: np.ndarray, layout: Layout) -> list[Marker]:
    """Draw the vector as bars in the order of the ids, on a square-root scale."""
    top = 100 * max(vector.max(), 1.3 * usage.max(), 0.01)  # the usage keeps the scale steady
    fitting = [percent for percent in PERCENTS if percent <= top]
    percents = fitting[::2][:3]  # three rules, well apart
    highest = int(np.flatnonzero(vector + usage).max(initial=LEAST_BARS - 1))
    vector = vector[: 2 ** highest.bit_length()]  # a budget far from spent is not all drawn
    spacing = (2 * HALF_WIDTH - SCALE_WIDTH) / len(vector)

    def point(concept: float, percent: float) -> tuple[float, float]:
        height = layout.bars_height * (percent / top) ** 0.5
        return (concept + 0.5) * spacing + SCALE_WIDTH - HALF_WIDTH, layout.bars + height

    seen = np.flatnonzero(vector)
    shares = zip(seen.tolist(), vector[seen].tolist(), strict=True)
    bars = [(point(concept, 0), point(concept, 100 * share)) for concept, share in shares]
    rules = [(point(-0.5, at), point(len(vector) - 0.5, at)) for at in (*percents, 0)]
    markers = [
        lines("bars", _on_board(rules) - (0, 0, 0.02), width=0.03, colours=DARK),
        lines(
            "bars", _on_board(bars), min(0.75 * spacing, 0.4), concept_colours(len(vector))[seen]
        ),
    ]
    labels = [(f"{percent}%", np.add(point(-0.5, percent), (-0.65, 0))) for percent in percents]
    for concept in range(0, len(vector), math.ceil(len(vector) / ID_LABELS)):
        labels.append((str(concept), np.add(point(concept, 0), (0, -0.4))))
    return markers + [text("bars", words, _on_board(at), TEXT_HEIGHT) for words, at in labels]


def _on_board(points: ArrayLike) -> np.ndarray:
    flat = np.asarray(points, float)
    return (flat if flat.size else flat.reshape(0, 2)) @ AXES + FOCAL_POINT
