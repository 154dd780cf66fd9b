"""Levels the frames of a camera that has been rolled or tilted, and searches for how to."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from xtree_ros.vision.places.edges import CONTRAST_WINDOW

ROLL_STEP = 3  # degrees, to which a roll is found
LEAST_ROLL = 9  # degrees: the matcher copes with less
FAINT_CONTRAST = 2.5  # grey values a pixel; above it, faint edges count as much as strong ones
TILTS = 0.33, -0.33, 0.18, -0.18, 0.0  # of the frame's height; the matcher copes with 0.1 off
# A levelling's lead is the similarity by which it has fitted better, added up over steps.
LEAD_KEPT = 0.8  # the share of a lead that is left after a step
PROMISING_LEAD = 0.03  # from which a levelling is tried again at once
CLEAR_LEAD = 0.15  # from which it is better
EAGER_STEPS = 20  # off the map, on each of which another levelling is tried
LATER_EVERY = 10  # steps, after those


class Levelling(NamedTuple):
    """What brings a frame to the attitude that the map was made in."""

    roll: float = 0.0  # degrees by which it is turned anticlockwise
    tilt: float = 0.0  # the share of its height by which it is then moved down

    def levelled(self, picture: np.ndarray, border: int = cv2.BORDER_REFLECT) -> np.ndarray:
        return self._warped(picture, cv2.INTER_LINEAR, border)

    def as_taken(self, picture: np.ndarray) -> np.ndarray:
        """Undo `levelled`."""
        return self._warped(picture, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.BORDER_CONSTANT)

    def points_as_taken(self, points: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        """Do the same for points, which are shares of the width and the height of a picture."""
        size = shape[1], shape[0]
        undo = cv2.invertAffineTransform(self._matrix(*size))
        return (points * size @ undo[:, :2].T + undo[:, 2]) / size

    def _matrix(self, columns: int, rows: int) -> np.ndarray:
        matrix = cv2.getRotationMatrix2D((columns / 2, rows / 2), self.roll, 1)
        matrix[1, 2] += self.tilt * rows
        return matrix

    def _warped(self, picture: np.ndarray, flags: int, border: int) -> np.ndarray:
        if self == LEVEL:
            return picture
        size = picture.shape[1], picture.shape[0]
        return cv2.warpAffine(picture, self._matrix(*size), size, None, flags, border)


LEVEL = Levelling()


class LevellingSearch:
    """Tries other levellings while the robot is off the map, one a step, until one is better."""

    def __init__(self, levelling: Levelling) -> None:
        self._levelling, self._steps = levelling, 0
        self._leads: dict[Levelling, float] = defaultdict(float)

    def better(self, grey: np.ndarray, fit: Callable[[Levelling], float]) -> Levelling | None:
        """Take in a step's picture as it was taken. `fit` gives its best similarity on the map."""
        self._steps += 1
        for levelling in self._leads:
            self._leads[levelling] *= LEAD_KEPT
        tried = max(self._leads, key=self._leads.__getitem__, default=None)
        if tried is None or self._leads[tried] < PROMISING_LEAD:
            if self._steps > EAGER_STEPS and self._steps % LATER_EVERY:
                return None
            others = self._others(grey)
            turns = self._steps if self._steps <= EAGER_STEPS else self._steps // LATER_EVERY
            tried = others[(turns - 1) % len(others)]
        self._leads[tried] += fit(tried) - fit(self._levelling)
        if self._leads[tried] < CLEAR_LEAD:
            return None
        del self._leads[tried]
        return tried

    def _others(self, grey: np.ndarray) -> list[Levelling]:
        """Return the levellings that are worth a try, the likeliest first."""
        levelling, roll = self._levelling, upright_roll(grey)
        others = [levelling._replace(tilt=tilt) for tilt in TILTS if tilt != levelling.tilt]
        if abs(roll - levelling.roll) >= LEAST_ROLL:
            others.insert(0, levelling._replace(roll=roll))
        if levelling != LEVEL:
            others.append(LEVEL)
        return others


def upright_roll(grey: np.ndarray) -> float:
    """Return the roll, within 45 degrees, that makes the most edges upright or level."""
    smooth = cv2.GaussianBlur(grey, (0, 0), 1)
    across, down = (cv2.Scharr(smooth, cv2.CV_32F, x, 1 - x, scale=1 / 32) for x in (1, 0))
    strength, angle = cv2.cartToPolar(across, down, angleInDegrees=True)
    strength /= cv2.blur(strength, CONTRAST_WINDOW) + np.float32(FAINT_CONTRAST)
    bins = np.rint((angle + 45) / ROLL_STEP).astype(int) % (90 // ROLL_STEP)
    return float(np.bincount(bins.ravel(), strength.ravel() ** 2).argmax() * ROLL_STEP - 45)
