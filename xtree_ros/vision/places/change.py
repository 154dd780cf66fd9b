"""Has something changed in a known place?"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np

from xtree_ros.vision.places.keyframes import Keyframe
from xtree_ros.vision.places.view import View, resized

WIDTH, HEIGHT = 80, 60
ROWS, COLUMNS = 12, 16  # of `Place.difference`
OBJECT = 9  # pixels: the side of the smallest change that counts, which is 1.7% of the view
LEAST = 10.0  # grey values by which a pixel must differ in a view that otherwise fits exactly
MISFIT = 6.0  # and this many times the median misfit more
BLACK = 8  # grey values added before two are divided
NONE: Any = None
SQUARE = np.ones((3, 3), np.uint8)
PIXELS = np.dstack(np.meshgrid(np.arange(WIDTH), np.arange(HEIGHT))).astype(np.float32)


class Earlier(NamedTuple):
    """An earlier picture of the place, and how far right and down its scene lies now, in frames."""

    source: Keyframe | View
    shift: tuple[float, float] = (0.0, 0.0)


class ChangeDetector:
    """Warps earlier pictures onto the present one, and finds what none of them explains."""

    def __init__(self) -> None:
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._flow.setFinestScale(1)

    def unexplained(self, picture: np.ndarray, earlier: Sequence[Earlier]) -> np.ndarray:
        """Return the share of changed pixels around each pixel of a small picture.

        The earlier pictures are tried in turn, for as long as anything is left to explain.
        """
        now = resized(picture, WIDTH, HEIGHT)
        changed, unseen = np.ones((2, HEIGHT, WIDTH), bool)
        for before in earlier:
            differs, seen = self._compare(now, before)
            changed &= differs | ~seen
            unseen &= ~seen
            shares = cv2.blur(
                (changed & ~unseen).astype(np.float32), (OBJECT, OBJECT), borderType=0
            )
            if not amount(shares):
                break
        return shares

    def _compare(self, now: np.ndarray, earlier: Earlier) -> tuple[np.ndarray, np.ndarray]:
        """Return which pixels differ from an earlier picture's, and which that one shows at all."""
        before = resized(earlier.source.picture, WIDTH, HEIGHT)
        if now.ndim != before.ndim:
            now, before = _grey(now), _grey(before)
        shift = np.multiply(earlier.shift, (WIDTH, HEIGHT), dtype=np.float32)
        shifted = _warped(_grey(before), PIXELS - shift)
        source = PIXELS - shift + self._flow.calc(_grey(now), shifted, NONE)
        seen = cv2.inRange(source, (1, 1), (WIDTH - 2, HEIGHT - 2)) > 0
        expected = _exposed_like(now, _warped(before, source))
        # A value anywhere between those of the pixels around is a small error of alignment.
        low, high = cv2.erode(expected, SQUARE), cv2.dilate(expected, SQUARE)
        excess = cv2.max(cv2.subtract(now, high), cv2.subtract(low, now))
        if now.ndim == 3:
            excess = np.maximum.reduce(cv2.split(excess))
        misfit = _grey(cv2.absdiff(now, expected))[::3, ::3]
        typical = float(np.partition(misfit, misfit.size // 2, axis=None)[misfit.size // 2])
        return excess > LEAST + MISFIT * typical, seen


def amount(shares: np.ndarray) -> float:
    """Turn the result of `unexplained` into one number from 0 to 1. From 0.5 is a change."""
    return min(max((float(shares.max()) - 0.3) / 0.5, 0.0), 1.0)


def cells(shares: np.ndarray) -> np.ndarray:
    """Reduce the result of `unexplained` to ROWS by COLUMNS."""
    return cv2.resize(shares, (COLUMNS, ROWS), interpolation=cv2.INTER_AREA).clip(0, 1)


def _exposed_like(now: np.ndarray, before: np.ndarray) -> np.ndarray:
    """Give each channel of `before` the gain that most pixels ask for."""
    new, old = (np.atleast_3d(x)[::4, ::4].astype(np.float32) + BLACK for x in (now, before))
    ratios = np.sort((new / old).reshape(-1, new.shape[2]), axis=0)
    gains = ratios[len(ratios) // 2]
    return cv2.transform(before, np.c_[np.diag(gains), BLACK * (gains - 1)])


def _warped(picture: np.ndarray, source: np.ndarray) -> np.ndarray:
    return cv2.remap(picture, source, NONE, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _grey(picture: np.ndarray) -> np.ndarray:
    return picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
