"""How unlike a class's examples a cell is. A network has an answer even for what it never saw."""

from __future__ import annotations

import numpy as np

from xtree_ros.learners.scent.tree import squared
from xtree_ros.vision.layers.surfaces.centres import k_means, least_distances

MOST = 48  # landmarks
K_MEANS_STEPS = 2  # times that they move to the mean of their nearest examples


class Landmarks:
    """A few points spread over some examples."""

    def __init__(self, examples: np.ndarray) -> None:
        # Each next one lies furthest from the rest, so that a single odd example has its own.
        chosen, apart = [0], np.full(len(examples), np.inf)
        while len(chosen) < min(MOST, len(examples)):
            apart = np.minimum(apart, squared(examples - examples[chosen[-1]]))
            chosen.append(int(apart.argmax()))
        self._points, _ = k_means(examples, examples[chosen], K_MEANS_STEPS)

    def distances(self, rows: np.ndarray) -> np.ndarray:
        """Return how far each row lies from the nearest landmark."""
        return least_distances(rows, self._points)
