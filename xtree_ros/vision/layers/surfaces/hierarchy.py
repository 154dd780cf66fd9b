"""The tree above the surfaces, which joins the most alike first (Ward's method)."""

from __future__ import annotations

import numpy as np

from xtree_ros.learners.base import Hierarchy
from xtree_ros.learners.scent.wins import merging_error
from xtree_ros.vision.layers.surfaces.centres import squared_distances


def join(ids: np.ndarray, centres: np.ndarray) -> Hierarchy:
    """Return a binary tree whose leaves are these surfaces."""
    count = len(ids)
    if not count:
        return Hierarchy(np.array([-1]), np.array([-1]))
    # Nodes are numbered from the last, so that each parent comes before its children.
    parent = np.full(2 * count - 1, -1)
    nodes = np.arange(count - 1, 2 * count - 1)
    centres, sizes = centres.astype(float), np.ones(count)
    for node in reversed(range(count - 1)):
        cost = merging_error(sizes[:, None], sizes, squared_distances(centres, centres))
        np.fill_diagonal(cost, np.inf)
        pair = list(divmod(int(cost.argmin()), len(cost)))
        parent[nodes[pair]] = node
        kept, gone = pair
        centres[kept] = np.average(centres[pair], axis=0, weights=sizes[pair])
        sizes[kept], nodes[kept] = sizes[pair].sum(), node
        centres, sizes, nodes = (np.delete(each, gone, axis=0) for each in (centres, sizes, nodes))
    return Hierarchy(parent, np.concatenate([np.full(count - 1, -1), ids]))
