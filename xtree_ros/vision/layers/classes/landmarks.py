"""How unlike a class's examples a cell is. A network has an answer even for what it never saw."""

from __future__ import annotations

import numpy as np

from xtree_ros.vision.layers.surfaces.centres import Centres, k_means, squared_lengths

MOST_LANDMARKS = 48
K_MEANS_STEPS = 2


def landmarks(examples: np.ndarray) -> Centres:
    """Return a few points that are spread over some examples.

    Each next one starts furthest from the rest, so that a single odd example has its own.
    """
    examples = np.asfortranarray(examples)  # so that NumPy works along the examples
    chosen, apart = [0], np.full(len(examples), np.inf, np.float32)
    while len(chosen) < min(MOST_LANDMARKS, len(examples)):
        np.minimum(apart, squared_lengths(examples - examples[chosen[-1]]), out=apart)
        chosen.append(int(apart.argmax()))
    points, _ = k_means(examples, examples[chosen], K_MEANS_STEPS)
    return Centres(points)
