"""The X-tree paper's reconstruction of a frame from its concepts."""

from __future__ import annotations

import cv2
import numpy as np

from xtree_ros.learners.base import Learner
from xtree_ros.vision.layers import patches
from xtree_ros.vision.layers.patch_layer import PatchLayer

CODES_AT_ONCE = 4096  # that are compared with all the concepts, which bounds the memory used


def reconstruct(image: np.ndarray, layer: PatchLayer) -> np.ndarray:
    """Replace each 3x3 tile by the concepts, weighted by their similarity to it.

    That blend lies close to mid-grey, so the picture is stretched to the full range. Normalised
    concepts know nothing of brightness or contrast, so each tile gets its own back instead.
    """
    height, width = image.shape
    learner, normalised = layer.learner, layer.settings.normalise
    if not learner.serials().any():
        return np.full_like(image, 128)
    whole = np.pad(image, [(0, -height % 3), (0, -width % 3)], mode="edge")
    codes = patches.encode([whole], stride=3, normalise=normalised, margins=layer.margins(image))
    distinct, which = np.unique(codes, return_inverse=True)
    parts = np.array_split(distinct, len(distinct) // CODES_AT_ONCE + 1)
    blends = np.concatenate([_blend(learner, part) for part in parts]).astype(np.float32)
    rows, columns = patches.layout(whole.shape, 3)
    if normalised:
        blends -= blends.mean(axis=1, keepdims=True)
        blends /= blends.std(axis=1, keepdims=True) + 1e-6
        own = whole.reshape(rows, 3, columns, 3).swapaxes(1, 2).reshape(-1, 9).astype(np.float32)
        tiles = own.mean(axis=1, keepdims=True) + own.std(axis=1, keepdims=True) * blends[which]
    else:
        tiles = cv2.normalize(blends, blends, 0, 255, cv2.NORM_MINMAX)[which]
    picture = tiles.reshape(rows, columns, 3, 3).swapaxes(1, 2).reshape(whole.shape)
    return picture[:height, :width].round().clip(0, 255).astype(np.uint8)


def _blend(learner: Learner, codes: np.ndarray) -> np.ndarray:
    """Average the prototypes by similarity. A code that is like none gets them all equally."""
    weights = learner.transform(patches.decode(codes)) + 1e-9 * (learner.serials() > 0)
    return weights @ learner.prototypes() / weights.sum(axis=1, keepdims=True)
