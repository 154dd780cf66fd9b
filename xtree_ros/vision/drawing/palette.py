"""One colour for each concept, scene and surface, the same in every picture and marker."""

from __future__ import annotations

import colorsys
from functools import cache

import numpy as np

from xtree_ros.vision.layers.colour_layer import OPPONENTS

# These four are RGB.
NOVEL = (255, 120, 30)
REVISIT = (70, 235, 130)
CHANGE = (255, 60, 110)
GROUND = (40, 215, 110)

# Irrational steps never repeat, and keep the ids of any short run far apart.
HUE_STEP = (5**0.5 - 1) / 2
SATURATION_STEP = 2**0.5 - 1
VALUE_STEP = 3**0.5 - 1

LUMA = np.array([0.299, 0.587, 0.114])  # the share of red, green and blue in brightness
LEAST_LUMA = 0.5  # so that a colour can be read on a dark ground
MOST_LUMA = 0.8  # so that it does not glare

# From a surface's description to red against blue, and green against purple. A coloured surface
# keeps about its own hue. Greys are told apart by their texture, brightness and height.
TINTS = np.array(
    [
        (0.25, 0.3),  # level
        (0.35, -0.4),  # upright
        (0.2, 0.2),  # slanted
        (0.1, 0.22),  # irregular
        (0.15, 0.05),  # roughness
        (0.05, -0.1),  # coarseness
        (-0.4, 0.05),  # brightness
        (0.7, 0.0),  # red
        (0.0, 1.2),  # green
        (0.12, -0.36),  # row
    ]
)
PALEST = 0.12  # the weakest of red, green and blue in any of their colours
PLAIN = np.array([0.6, 0.05])  # taken off, so that a grey of the usual texture has no hue


def surface_colours(centres: np.ndarray) -> np.ndarray:
    """Return RGB bytes for surfaces. Those that look alike get colours that are alike."""
    bgr = (centres @ TINTS - PLAIN) @ OPPONENTS
    bgr -= bgr.min(axis=1, keepdims=True)
    bgr /= bgr.max(axis=1, keepdims=True) + 1e-9
    return (255 * (PALEST + (1 - PALEST) * bgr[:, ::-1])).astype(np.uint8)


def concept_colours(n: int) -> np.ndarray:
    """Return RGB bytes for ids 0 to n - 1, n by 3. A colour depends on its id alone."""
    return np.frombuffer(bytearray().join(map(_colour, range(n))), np.uint8).reshape(n, 3)


@cache
def _colour(concept: int) -> bytes:
    hue = (0.58 + concept * HUE_STEP) % 1
    saturation = 0.45 + 0.45 * ((0.6 + concept * SATURATION_STEP) % 1)
    value = 1 - 0.25 * (concept * VALUE_STEP % 1)
    rgb = np.array(colorsys.hsv_to_rgb(hue, saturation, value))
    luma = rgb @ LUMA
    rgb += (1 - rgb) * max(0, LEAST_LUMA - luma) / (1 - luma)
    rgb *= min(1, MOST_LUMA / luma)
    return np.rint(255 * rgb).astype(np.uint8).tobytes()
