"""A learner's tree laid out as a half-circle fan, with the concepts along the rim."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from xtree_ros.learners.base import Hierarchy


class Fan(NamedTuple):
    """Points are (right, up), with the root at the origin and the leaves at distance 1."""

    concepts: np.ndarray  # the leaves' ids, from left to right
    leaves: np.ndarray  # leaves by 2
    twigs: np.ndarray  # leaves by 2: the fork that each leaf hangs from
    branches: np.ndarray  # edges by 2 by 2: the lines from fork to fork


def lay_out(tree: Hierarchy) -> Fan:
    """Place the concepts, and the forks at which they part. Barren branches are left out."""
    parent, concept = tree.parent.tolist(), tree.concept.tolist()
    width = [int(own >= 0) for own in concept]  # the number of concepts at or below each node
    for node in range(len(parent) - 1, 0, -1):
        width[parent[node]] += width[node]

    start = [0] * len(parent)  # where a node's concepts begin along the rim
    taken = [0] * len(parent)
    fork = [0] * len(parent)  # the nearest node above that has more concepts
    for node in range(1, len(parent)):
        above = parent[node]
        start[node] = start[above] + taken[above]
        taken[above] += width[node]
        fork[node] = above if width[above] > width[node] else fork[above]

    widths, forks = np.array(width, int), np.array(fork, int)
    total = max(width, default=0)
    angle = np.pi * (1 - (np.array(start) + widths / 2) / max(total, 1))
    # A fork stands further out the fewer concepts it leads to, so lines always run outwards.
    radius = 1 - np.sqrt(np.maximum(widths - 1, 0) / max(total - 1, 1))
    points = radius[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])

    leaves = np.flatnonzero(tree.concept >= 0)
    leaves = leaves[np.argsort(-angle[leaves])]
    inner = np.unique(forks[widths > 0])
    inner = inner[widths[inner] < total]
    branches = np.stack([points[forks[inner]], points[inner]], axis=1)
    twigs = points[forks[leaves]] * (total > 1)  # a lone concept grows from the origin
    return Fan(tree.concept[leaves], points[leaves], twigs, branches)
