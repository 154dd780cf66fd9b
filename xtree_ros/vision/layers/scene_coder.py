"""A whole view as one short row: which kinds of concept lie in which part of it.

Each concept counts towards the few fixed patterns or hues that it resembles. So a view's row stays
the same while the concepts below it are still forming, or are added to.
"""

from __future__ import annotations

import numpy as np

from xtree_ros.vision.layers.pooling import Labels

BANDS = 6  # level strips of a view, each of which is described by itself
HALVES_WEIGHT = 0.7  # of the left and right halves, against the patches in the bands
COLOUR_WEIGHT = 0.5  # of the colours in the bands, likewise
PATTERN_SHARPNESS = 6  # the power of a concept's correlation with a pattern; more favours the best
HUE_SHARPNESS = 3  # a colour's weight falls by e to this power at one HUE_STEP from a hue
STRONG = 0.8  # the contrast from which none of a patch concept counts as flat
HUE_STEP = 0.25  # of log-chroma, between neighbouring hues
HUES = HUE_STEP * np.array([(red, green) for red in range(-2, 3) for green in range(-1, 2)])


def _patterns() -> np.ndarray:
    """Return edges in eight directions, and bright and dark lines in four, as unit rows."""
    down, right = np.mgrid[-1:2, -1:2].reshape(2, 9)
    edges = [right * np.cos(a) + down * np.sin(a) for a in np.arange(8) * np.pi / 4]
    patterns = _centred(np.concatenate([edges, np.abs(edges[:4]), -np.abs(edges[:4])]))
    return patterns / np.linalg.norm(patterns, axis=1, keepdims=True)


def _centred(patches: np.ndarray) -> np.ndarray:
    return patches - patches.mean(axis=1, keepdims=True)


PATTERNS = _patterns()
WIDTH = (BANDS + 2) * (len(PATTERNS) + 1) + BANDS * len(HUES)


def patch_kinds(prototypes: np.ndarray) -> np.ndarray:
    """Share each patch concept among the patterns and, in the last column, flatness."""
    patches = _centred(prototypes.reshape(-1, 9))
    contrast = np.linalg.norm(patches, axis=1, keepdims=True)
    likeness = np.maximum(0, patches @ PATTERNS.T / (contrast + 1e-6)) ** PATTERN_SHARPNESS
    shares = _shared(likeness) * np.minimum(contrast / STRONG, 1)
    return np.c_[shares, np.maximum(0, 1 - shares.sum(axis=1))].astype(np.float32)


def colour_kinds(prototypes: np.ndarray) -> np.ndarray:
    """Share each colour concept among the hues that are near it."""
    steps = np.linalg.norm(prototypes[:, None] - HUES, axis=2) / HUE_STEP
    return _shared(np.exp(-HUE_SHARPNESS * steps**2)).astype(np.float32)


def describe(patches: Labels, colours: Labels, kinds: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    """Return the square roots of the kinds' shares in each part of a view.

    Level bands say where the robot is, and change little as it turns. The halves say which way
    it faces.
    """
    shapes = patches.shares(BANDS, 2)[..., : len(kinds[0])] @ kinds[0]
    hues = colours.shares(BANDS, 1)[..., : len(kinds[1])] @ kinds[1]
    bands, halves = shapes[:, 0] + shapes[:, 1], shapes.sum(axis=0)
    shares = bands / 2, halves * (HALVES_WEIGHT**2 / 2), hues * COLOUR_WEIGHT**2
    return np.sqrt(np.concatenate(shares, axis=None) / BANDS)


def _shared(weights: np.ndarray) -> np.ndarray:
    return weights / (weights.sum(axis=1, keepdims=True) + 1e-12)
