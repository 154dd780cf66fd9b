"""Has something changed in a known place, or in front of a camera that stands still?"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from xtree_ros.vision.places.changes.differences import (
    HEIGHT,
    MAX_DIFFERENCE,
    WIDTH,
    AlignedPair,
    Reference,
    new_flow,
)
from xtree_ros.vision.places.changes.regions import CHANGED, ChangedRegion, find_regions, level_of
from xtree_ros.vision.places.view import View

WINDOW_SIDE = 5  # pixels: differences are averaged over a square of this side
SIDES = 20  # pixels at each side that count for less: there, near things are too fast to align
SIDES_FROM = 0.75  # the likeness down to which they come to count for less and less
MISFIT = 3.0  # this many times the view's usual difference is added to the threshold
GOOD_LIKENESS = 0.55  # below this likeness, the threshold rises further
PER_LIKENESS = 60.0  # by this many grey values for each unit of likeness that is lacking
# Which quantile of the differences is "usual" depends on the likeness. If the shapes agree well,
# most of the colours may have changed.
USUAL_AT_LIKENESS = 0.5, 0.65
USUAL_QUANTILE = 0.5, 0.2
UNMOVED = 0.75  # the share of edges in place from which the camera has not moved at all
DIRT_STEPS = 20  # over which differences are averaged, to find those that travel with the camera
DIRTY = 0.42  # the share of MAX_DIFFERENCE that such a mean reaches on dirt
AROUND_DIRT = np.ones((5, 5), np.uint8)
_FROM_MIDDLE = abs(np.arange(WIDTH, dtype=np.float32) - (WIDTH - 1) / 2)
_SIDEWAYS = ((_FROM_MIDDLE + SIDES - WIDTH / 2) / SIDES).clip(0) ** 1.5  # from 0, to 1 at the edges


class Sensitivity(NamedTuple):
    """The least change that is reported."""

    difference: float  # in grey values, in a view that otherwise fits exactly
    pixels: int
    misfit: float = MISFIT


MOVING = Sensitivity(difference=22.5, pixels=60)
STANDING = Sensitivity(difference=14.0, pixels=24)
MOSTLY_HIDDEN = MOVING._replace(misfit=0.0)  # where most of the view may differ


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
    regions: list[ChangedRegion]
    level: float


class Detector:
    """Finds what no earlier picture explains, apart from where the lens is dirty."""

    def __init__(self) -> None:
        self._flow = new_flow()

    def from_elsewhere(
        self, view: View, references: Sequence[Reference], dirt: np.ndarray
    ) -> Finding:
        """Try pictures that were taken nearby, in turn, for as long as a change is left."""
        likeness = references[0].likeness
        moved = min(1.0, max(0.0, (1 - likeness) / (1 - SIDES_FROM)))
        weights = (1 - np.float32(moved) * _SIDEWAYS) * _usable(view, dirt)
        pairs: list[AlignedPair] = []
        least = np.full((HEIGHT, WIDTH), np.inf, np.float32)
        for reference in references:
            pairs.append(AlignedPair(view, reference, self._flow))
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
        pair = AlignedPair(view, Reference(at_rest), flow=None)
        if pair.edges_in_place() < UNMOVED:
            return None
        return _judged(pair.differences, _usable(view, dirt), pair, STANDING)

    def behind_intruder(self, view: View, at_rest: View, dirt: np.ndarray) -> Finding:
        """Do so in the other case too. What optical flow explains is the camera's own motion."""
        pair = AlignedPair(view, Reference(at_rest), self._flow)
        return _judged(pair.differences, _usable(view, dirt), pair, MOSTLY_HIDDEN)


def dirt_after(dirt: np.ndarray, finding: Finding) -> np.ndarray:
    """Return the mean differences after one more step along a known route."""
    return dirt + (finding.differences / np.float32(MAX_DIFFERENCE) - dirt) / np.float32(DIRT_STEPS)


def _usable(view: View, dirt: np.ndarray) -> np.ndarray:
    clean = (cv2.dilate(dirt, AROUND_DIRT) < DIRTY).astype(np.float32)
    return clean * view.levelling.levelled(np.ones_like(clean), cv2.BORDER_CONSTANT)


def _judged(
    differences: np.ndarray, weights: np.ndarray, pair: AlignedPair, sensitivity: Sensitivity
) -> Finding:
    likeness = pair.reference.likeness
    known = np.where(differences < np.inf, differences, np.float32(0))
    means = cv2.blur(known * weights, (WINDOW_SIDE, WINDOW_SIDE), borderType=cv2.BORDER_CONSTANT)
    sample = np.sort(pair.reference.sample(means, stride=4))
    usual = sample[int(np.interp(likeness, USUAL_AT_LIKENESS, USUAL_QUANTILE) * len(sample))]
    limit = (
        sensitivity.difference
        + sensitivity.misfit * usual
        + PER_LIKENESS * max(0, GOOD_LIKENESS - likeness)
    )
    levels = means * np.float32(CHANGED / limit)
    regions = find_regions(levels, pair, sensitivity.pixels)
    return Finding(levels, known, regions, level_of(levels, sensitivity.pixels))
