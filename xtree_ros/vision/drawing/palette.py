"""One colour for each id of a concept or a scene, the same in every picture and marker."""

from __future__ import annotations

import colorsys
from functools import cache

import numpy as np

NOVEL = (255, 120, 30)  # RGB
REVISIT = (70, 235, 130)
CHANGE = (255, 60, 110)

# Irrational steps never repeat, and keep the ids of any short run far apart.
HUE_STEP = (5**0.5 - 1) / 2
SATURATION_STEP = 2**0.5 - 1
VALUE_STEP = 3**0.5 - 1
LUMA = np.array([0.299, 0.587, 0.114])
DARKEST, BRIGHTEST = 0.5, 0.8  # in luma: readable on a dark ground, and no glare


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
    rgb += (1 - rgb) * max(0, DARKEST - luma) / (1 - luma)
    rgb *= min(1, BRIGHTEST / luma)
    return np.rint(255 * rgb).astype(np.uint8).tobytes()
