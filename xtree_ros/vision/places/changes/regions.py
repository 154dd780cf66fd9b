"""The parts of a view that have changed, and whether something has come there or has gone."""

from __future__ import annotations

from functools import cached_property

import cv2
import numpy as np

from xtree_ros.vision.layers.surfaces.cells import connected_parts
from xtree_ros.vision.places.changes.differences import (
    BLACK,
    HEIGHT,
    PIXEL_GRID,
    SAME_TEXTURE,
    SQUARE,
    WIDTH,
    AlignedPair,
    is_light,
    texture,
)

CHANGED = 0.5  # the level from which a pixel has
NEARBY = np.ones((7, 7), np.uint8)  # changed pixels this close together are one region
FLOOR_TOP = HEIGHT // 4  # the row below which the floor may be
LINE = 3.0  # times as long as it is wide, at least; a square is twice, along its diagonal
RUNS_OUT = 12  # pixels from the edge, where changes count for less or cannot be seen
BINS = {1: [16], 3: [6, 6, 6]}  # of a histogram, by the number of channels


class ChangedRegion:
    """Changed pixels that lie together.

    Attributes:
        mask: Which they are, WIDTH by HEIGHT.
        pair: The view, and the earlier picture that fits it best.
        level: That which the region's most changed pixels reach, from CHANGED up.
    """

    def __init__(self, mask: np.ndarray, pair: AlignedPair, level: float) -> None:
        self.mask, self.pair, self.level = mask, pair, level

    @cached_property
    def outline(self) -> np.ndarray:
        """The corners of its convex hull, as shares of the frame's width and height."""
        hull = cv2.approxPolyDP(
            cv2.convexHull(cv2.findNonZero(self.mask.astype(np.uint8))), 0.5, closed=True
        )
        return (hull[:, 0] + 0.5) / (WIDTH, HEIGHT)

    @cached_property
    def shift(self) -> np.ndarray:
        """How much further right and down it lies in the earlier picture, in the same shares."""
        around = (self._nearby > 0) & ~self.mask
        flow = (self.pair.source - PIXEL_GRID)[around if around.any() else self.mask]
        return np.median(flow, axis=0) / (WIDTH, HEIGHT)

    @cached_property
    def appeared(self) -> bool:
        """Whether its colours stand out from those around it more than they did before."""
        inside = self.mask.astype(np.uint8)
        around = self._nearby - cv2.dilate(inside, SQUARE)
        now, before = (
            _contrast(each, inside, around) for each in (self.pair.now, self.pair.before)
        )
        return now >= before

    def is_only_light(self) -> bool:
        """Say whether it has kept its texture, and differs more in brightness than in hue."""
        inside = self.mask.astype(np.uint8)
        pictures = self.pair.now, self.pair.before
        channels = np.atleast_3d(self.pair.now).shape[2]
        now, before = (np.array(cv2.mean(each, inside)[:channels]) + BLACK for each in pictures)
        if not is_light(now / before):
            return False
        core = cv2.erode(inside, SQUARE) > 0
        now, before = (texture(picture)[core] for picture in pictures)
        return now @ before > SAME_TEXTURE * np.sqrt((now @ now) * (before @ before))

    def is_floor_mark(self) -> bool:
        """Say whether it may be a line on the floor that is seen from a step aside.

        Such a line slides far across the frame, or into it. It runs on towards the robot, out of
        the frame, whereas a thing is seen whole before the robot comes near.
        """
        rows, columns = np.nonzero(self.mask)
        is_line = np.hypot(np.ptp(rows), np.ptp(columns)) ** 2 >= LINE * len(rows)
        to_edge = min(HEIGHT - rows.max(), columns.min(), WIDTH - columns.max())
        return bool(is_line and rows.min() >= FLOOR_TOP and to_edge <= RUNS_OUT)

    @cached_property
    def _nearby(self) -> np.ndarray:
        """The region and a ring around it."""
        return cv2.dilate(cv2.dilate(self.mask.astype(np.uint8), SQUARE), NEARBY)


def find_regions(levels: np.ndarray, pair: AlignedPair, least_pixels: int) -> list[ChangedRegion]:
    """Return the regions that are large enough, and are more than a change of light."""
    changed = levels >= CHANGED
    if np.count_nonzero(changed) < least_pixels:
        return []
    parts = connected_parts(cv2.dilate(changed.astype(np.uint8), NEARBY)) * changed
    (large,) = np.nonzero(np.bincount(parts.ravel())[1:] >= least_pixels)
    masks = [parts == part + 1 for part in large]
    regions = [ChangedRegion(mask, pair, level_of(levels[mask], least_pixels)) for mask in masks]
    return [region for region in regions if not region.is_only_light()]


def level_of(levels: np.ndarray, pixels: int) -> float:
    """Return the level that so many pixels reach."""
    return float(np.partition(levels, -pixels, axis=None)[-pixels])


def _contrast(picture: np.ndarray, one: np.ndarray, other: np.ndarray) -> float:
    """Return the distance between the histograms of two parts of a picture."""
    bins = BINS[np.atleast_3d(picture).shape[2]]
    first, second = (
        cv2.calcHist([picture], range(len(bins)), mask, bins, [0, 256] * len(bins))
        for mask in (one, other)
    )
    return cv2.compareHist(first, second, cv2.HISTCMP_BHATTACHARYYA)
