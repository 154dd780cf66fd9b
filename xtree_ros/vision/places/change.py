"""Has something changed in a known place?"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np

from xtree_ros.vision.grey import to_grey
from xtree_ros.vision.places.keyframes import Keyframe
from xtree_ros.vision.places.view import View, resized

WIDTH, HEIGHT = 80, 60
ROWS, COLUMNS = 12, 16  # of `Place.difference`
OBJECT = 11  # pixels: differences are averaged over a square of this side, 2.5% of the view
SIDES = 20  # pixels at each side that count for less: there, near things are too fast to align
MOST = 40.0  # grey values: no pixel counts for more, so a change must have some size
LEAST = 22.5  # the mean difference that is a change in a view that otherwise fits exactly,
MISFIT = 3.0  # to which this many times the view's usual difference is added,
ALIKE, UNLIKE = 0.55, 60.0  # and below this likeness, this much for each unit that it lacks
# From likeness to the quantile that is "usual": if the shapes agree, most colours may have changed.
USUAL = (0.5, 0.65), (0.5, 0.2)
# Brightness and two colour differences, from BGR. Colour varies less, so it counts for more.
OPPONENTS = np.array([[0.114, 0.587, 0.299], [-1.5, 0, 1.5], [-0.75, 1.5, -0.75]], np.float32)
GREY_GAIN = 2.6  # a grey picture has only brightness to differ in
BLACK = 8  # grey values added before two are divided
DIRT_STEPS = 20  # over which differences are averaged, to find those that travel with the camera
DIRTY = 0.35  # the share of MOST that such a mean reaches on dirt
AROUND_DIRT = np.ones((5, 5), np.uint8)
NONE: Any = None
SQUARE = np.ones((3, 3), np.uint8)
PIXELS = np.dstack(np.meshgrid(np.arange(WIDTH), np.arange(HEIGHT))).astype(np.float32)
_SIDEWAYS = ((abs(PIXELS[0, :, 0] - (WIDTH - 1) / 2) + SIDES - WIDTH / 2) / SIDES).clip(0) ** 1.5


class Earlier(NamedTuple):
    """An earlier picture of the place."""

    source: Keyframe | View
    shift: tuple[float, float] = (0.0, 0.0)  # of its scene to the right and down, in frames
    likeness: float = 1.0  # the less, the more a difference in viewpoint explains


class Unexplained(NamedTuple):
    """What earlier pictures leave unexplained, for each pixel of a small picture."""

    changed: np.ndarray  # from 0.5 it is a change
    differences: np.ndarray  # in grey values, up to MOST


class ChangeDetector:
    """Warps earlier pictures onto the present one, and finds what none of them explains."""

    def __init__(self) -> None:
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._flow.setFinestScale(1)

    def unexplained(self, view: View, earlier: Sequence[Earlier], dirt: np.ndarray) -> Unexplained:
        """Find what has changed in a view, apart from where its lens is dirty.

        The earlier pictures are tried in turn, for as long as anything is left to explain.
        """
        now = resized(view.picture, WIDTH, HEIGHT)
        least = np.full((HEIGHT, WIDTH), np.inf, np.float32)
        likeness = earlier[0].likeness
        allowance, quantile = UNLIKE * max(0, ALIKE - likeness), np.interp(likeness, *USUAL)
        moved = min(1.0, max(0.0, 4 * (1 - likeness)))
        weights = (1 - np.float32(moved) * _SIDEWAYS) * (cv2.dilate(dirt, AROUND_DIRT) < DIRTY)
        weights *= view.levelling.levelled(np.ones_like(weights), cv2.BORDER_CONSTANT)
        for before in earlier:
            least = np.minimum(least, self._differences(now, before))
            seen = np.where(least < np.inf, least, np.float32(0))
            means = cv2.blur(seen * weights, (OBJECT, OBJECT), borderType=cv2.BORDER_CONSTANT)
            sample = np.sort(means[::4, ::4], axis=None)
            limit = LEAST + MISFIT * sample[int(quantile * len(sample))] + allowance
            changed = means / np.float32(2 * limit)
            if amount(changed) < 0.4:
                break
        return Unexplained(changed, seen)

    def _differences(self, now: np.ndarray, earlier: Earlier) -> np.ndarray:
        """Return how far each pixel is from an earlier picture's; infinity where that has none."""
        before = resized(earlier.source.picture, WIDTH, HEIGHT)
        if now.ndim != before.ndim:
            now, before = to_grey(now), to_grey(before)
        x, y = earlier.shift
        source = PIXELS - np.tile(np.array([x * WIDTH, y * HEIGHT], np.float32), (WIDTH, 1))
        source += self._flow.calc(to_grey(now), _warped(to_grey(before), source), NONE)
        found, expected = _smoothed(now), _smoothed(_exposed_like(now, _warped(before, source)))
        # A value anywhere between those of the pixels around is a small error of alignment.
        low, high = cv2.erode(expected, SQUARE), cv2.dilate(expected, SQUARE)
        excess = np.maximum(np.maximum(found - high, low - found), 0)
        if now.ndim == 3:
            excess = cv2.transform(excess, np.ones((1, 3), np.float32))
        excess = np.minimum(excess, MOST)
        excess[cv2.inRange(source, (1, 1), (WIDTH - 2, HEIGHT - 2)) == 0] = np.inf
        return excess


def dirt_after(dirt: np.ndarray, unexplained: Unexplained) -> np.ndarray:
    """Return the mean differences after one more step along a known route."""
    return dirt + (unexplained.differences / np.float32(MOST) - dirt) / np.float32(DIRT_STEPS)


def amount(changed: np.ndarray) -> float:
    """Turn `Unexplained.changed` into one number from 0 to 1. From 0.5 it is a change."""
    return min(max(2 * float(changed.max()) - 0.5, 0.0), 1.0)


def cells(changed: np.ndarray) -> np.ndarray:
    """Reduce `Unexplained.changed` to ROWS by COLUMNS."""
    return cv2.resize(changed, (COLUMNS, ROWS), interpolation=cv2.INTER_AREA).clip(0, 1)


def _exposed_like(now: np.ndarray, before: np.ndarray) -> np.ndarray:
    """Give each channel of `before` the gain on which a third of the pixels agree best."""
    new, old = (np.atleast_3d(x)[::5, ::5].astype(np.float32) + BLACK for x in (now, before))
    ratios = np.sort((new / old).reshape(-1, new.shape[2]), axis=0)
    third = len(ratios) // 3
    densest = (ratios[third:] / ratios[:-third]).argmin(axis=0)
    gains = ratios[densest + third // 2, range(len(densest))]
    return cv2.transform(before, np.column_stack([np.diag(gains), BLACK * (gains - 1)]))


def _warped(picture: np.ndarray, source: np.ndarray) -> np.ndarray:
    return cv2.remap(picture, source, NONE, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _smoothed(picture: np.ndarray) -> np.ndarray:
    values = cv2.boxFilter(picture, cv2.CV_32F, (3, 3))
    return cv2.transform(values, OPPONENTS) if picture.ndim == 3 else values * np.float32(GREY_GAIN)
