"""What each patch concept says about a surface: level lines, upright ones, slanted ones or none.

A surface is described by these four kinds and not by the concepts' ids, so its description hardly
changes while the concepts are still forming.
"""

from __future__ import annotations

from functools import cache, cached_property

import cv2
import numpy as np

from xtree_ros.vision.layers import patches

KINDS = ("level", "upright", "slanted", "irregular")
FITS = 0.42  # the distance within which a concept stands for a patch
STRONG = 0.8  # the contrast from which none of a concept counts as flat
STEPS = 160  # to one unit of log brightness, in the whole numbers that patches are coded from
MARGINS = patches.Margins(noise=0.08 * STEPS, tie=0.03 * STEPS)


class Textures:
    """The patch concepts as they were at one moment.

    A patch counts as its nearest concept. One that no concept fits counts as itself, so that what
    is learned or taught while the concepts are few still holds when they are many.
    """

    def __init__(self, prototypes: np.ndarray) -> None:
        self.prototypes = prototypes.reshape(-1, 9).astype(np.float32)

    def shares(self, brightness: np.ndarray) -> np.ndarray:
        """Return the kinds' shares, from 0 to 255, at each pixel of an image of log brightness."""
        whole = cv2.multiply(brightness, STEPS, dtype=cv2.CV_16S)
        padded = cv2.copyMakeBorder(whole, 1, 1, 1, 1, cv2.BORDER_REFLECT)
        codes = patches.encode([padded], stride=1, normalise=True, margins=MARGINS)
        packed = self._by_code.take(codes, mode="wrap")  # quicker than checking the bounds
        return packed.view(np.uint8).reshape(*brightness.shape, len(KINDS))

    @cached_property
    def _by_code(self) -> np.ndarray:
        """The packed shares of every patch there is."""
        table = _own_shares().copy()
        codes, concepts, distances = _fitting_pairs(self.prototypes)
        # Where a code is written twice the last wins: its nearest concept, or the lowest of those.
        order = distances.argsort(kind="stable")[::-1]
        table[codes.take(order)] = _packed_shares(self.prototypes.T).take(concepts.take(order))
        return table


def _fitting_pairs(prototypes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the code, the concept and their squared distance, wherever a concept fits a patch.

    The patches are built up a pixel at a time, and dropped as soon as they are too far off.
    """
    concepts = np.arange(len(prototypes))
    codes, distances = np.zeros_like(concepts), np.zeros(len(concepts), np.float32)
    for pixel, values in enumerate(prototypes.T):
        by_grade = np.square(values[:, None] - patches.GRADES.astype(np.float32))
        longer = by_grade.take(concepts, axis=0) + distances[:, None]
        (kept,) = (longer.ravel() < FITS**2).nonzero()
        pairs, grades = kept // 4, kept % 4
        codes = codes[pairs] + (grades << 2 * pixel)
        concepts, distances = concepts[pairs], longer.ravel()[kept]
    return codes, concepts, distances


@cache
def _own_shares() -> np.ndarray:
    """Return the packed shares of every patch, as if it were its own concept."""
    columns = patches.decode(np.arange(64 * 64)).T.astype(np.float32, order="C")
    half = []
    for bottom_row in patches.THIRDS[:32]:
        columns[6:] = bottom_row[:, None]
        half.append(_packed_shares(columns))
    # The other half of the codes are the negatives of these, in reverse, and have the same shares.
    return np.concatenate([np.ravel(half), np.ravel(half)[::-1]])


def _packed_shares(columns: np.ndarray) -> np.ndarray:
    """Return the kinds' shares of each column of nine pixels, as the four bytes of one number.

    The fainter a patch, the less its shares add up to.
    """
    centred = columns - columns.mean(axis=0)
    energy = np.square(centred).sum(axis=0) + 1e-9
    pixels_of_lines, lines_of_directions = _lines()
    # What would be left of the energy if each line of pixels in a direction were made even.
    kept = lines_of_directions @ np.square(pixels_of_lines @ centred) / energy
    # For level, upright, rising and falling lines. The cube leaves little of a crooked one.
    shares = kept * kept * kept
    shares[2] = np.maximum(shares[2], shares[3])  # slanted
    shares[3] = np.maximum(0, 1 - shares[:3].sum(axis=0))  # irregular
    shares *= 255 * np.minimum(np.sqrt(energy) / STRONG, 1)
    return np.ascontiguousarray(shares.T, np.uint8).view(np.uint32).ravel()


@cache
def _lines() -> tuple[np.ndarray, np.ndarray]:
    """Return two tables for the straight lines through a patch.

    The first is lines by pixels, with 1 where a pixel lies on a line. The second is directions by
    lines, with 1 over a line's length where it runs in that direction.
    """
    down, right = np.indices((3, 3)).reshape(2, 9)
    directions = down, right, right + down, right - down
    lines = [(d, each == line) for d, each in enumerate(directions) for line in np.unique(each)]
    pixels = np.array([on_line for _, on_line in lines], np.float32)
    of_direction = np.eye(len(directions), dtype=np.float32)[:, [d for d, _ in lines]]
    return pixels, of_direction / pixels.sum(axis=1)
