"""Has something changed in a known place, or in front of a camera that stands still?"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from xtree_ros.vision.places.changes.differences import (
    HEIGHT,
    MOST,
    PIXELS,
    WIDTH,
    Earlier,
    Pair,
    new_flow,
)
from xtree_ros.vision.places.changes.regions import CHANGED, Region, find_regions, level_of
from xtree_ros.vision.places.view import View

WINDOW = 5  # pixels: differences are averaged over a square of this side
SIDES = 20  # pixels at each side that count for less: there, near things are too fast to align
MISFIT = 3.0  # times the view's usual difference is added to the least that is a change,
ALIKE = 0.55  # and below this likeness,
UNLIKE = 60.0  # this much for each unit that it lacks
# From likeness to the quantile that is "usual": if the shapes agree, most colours may have changed.
USUAL = (0.5, 0.65), (0.5, 0.2)
UNMOVED = 0.75  # the share of edges in place from which the camera has not moved at all
DIRT_STEPS = 20  # over which differences are averaged, to find those that travel with the camera
DIRTY = 0.35  # the share of MOST that such a mean reaches on dirt
AROUND_DIRT = np.ones((5, 5), np.uint8)
_SIDEWAYS = ((abs(PIXELS[0, :, 0] - (WIDTH - 1) / 2) + SIDES - WIDTH / 2) / SIDES).clip(0) ** 1.5


class Least(NamedTuple):
    """The least change that is reported."""

    difference: float  # in grey values, in a view that otherwise fits exactly
    pixels: int
    misfit: float = MISFIT


MOVING = Least(22.5, 60)
STANDING = Least(14.0, 24)
HIDDEN = MOVING._replace(misfit=0.0)  # where most of the view may differ


class Finding(NamedTuple):
    """What earlier pictures leave unexplained of a view.

    Attributes:
        levels: For each pixel. It has changed from CHANGED on.
        differences: The same in grey values, before they are averaged.
        regions: The changes.
        level: That which the most changed pixels reach, whether or not they make a region.
    """

    levels: np.ndarray
    differences: np.ndarray
    regions: list[Region]
    level: float


class Detector:
    """Finds what no earlier picture explains, apart from where the lens is dirty."""

    def __init__(self) -> None:
        self._flow = new_flow()

    def from_elsewhere(self, view: View, earlier: Sequence[Earlier], dirt: np.ndarray) -> Finding:
        """Try pictures that were taken nearby, in turn, for as long as a change is left."""
        likeness = earlier[0].likeness
        moved = min(1.0, max(0.0, 4 * (1 - likeness)))
        weights = (1 - np.float32(moved) * _SIDEWAYS) * _usable(view, dirt)
        pairs: list[Pair] = []
        least = np.full((HEIGHT, WIDTH), np.inf, np.float32)
        for picture in earlier:
            pairs.append(Pair(view, picture, self._flow))
            least = np.minimum(least, pairs[-1].differences)
            finding = _judged(least, weights, pairs[0], MOVING)
            if not finding.regions:
                return finding
            changed = (finding.levels >= CHANGED) & (least < np.inf)
            if (relit := pairs[-1].in_second_light(changed)) is not None:
                least = np.minimum(least, relit)
                finding = _judged(least, weights, pairs[0], MOVING)
            if not finding.regions:
                return finding
        return finding._replace(regions=[r for r in finding.regions if not r.is_floor_mark()])

    def from_here(self, view: View, at_rest: View, dirt: np.ndarray) -> Finding | None:
        """Compare a view with one from the same spot, unless many edges have moved or gone."""
        pair = Pair(view, Earlier(at_rest), flow=None)
        if pair.edges_in_place() < UNMOVED:
            return None
        return _judged(pair.differences, _usable(view, dirt), pair, STANDING)

    def behind_intruder(self, view: View, at_rest: View, dirt: np.ndarray) -> Finding:
        """Do so in the other case too. What optical flow explains is the camera's own motion."""
        pair = Pair(view, Earlier(at_rest), self._flow)
        return _judged(pair.differences, _usable(view, dirt), pair, HIDDEN)


def dirt_after(dirt: np.ndarray, finding: Finding) -> np.ndarray:
    """Return the mean differences after one more step along a known route."""
    return dirt + (finding.differences / np.float32(MOST) - dirt) / np.float32(DIRT_STEPS)


def _usable(view: View, dirt: np.ndarray) -> np.ndarray:
    clean = (cv2.dilate(dirt, AROUND_DIRT) < DIRTY).astype(np.float32)
    return clean * view.levelling.levelled(np.ones_like(clean), cv2.BORDER_CONSTANT)


def _judged(differences: np.ndarray, weights: np.ndarray, pair: Pair, least: Least) -> Finding:
    likeness = pair.earlier.likeness
    known = np.where(differences < np.inf, differences, np.float32(0))
    means = cv2.blur(known * weights, (WINDOW, WINDOW), borderType=cv2.BORDER_CONSTANT)
    sample = np.sort(means[::4, ::4], axis=None)
    usual = sample[int(np.interp(likeness, *USUAL) * len(sample))]
    limit = least.difference + least.misfit * usual + UNLIKE * max(0, ALIKE - likeness)
    levels = means * np.float32(CHANGED / limit)
    regions = find_regions(levels, pair, least.pixels)
    return Finding(levels, known, regions, level_of(levels, least.pixels))
