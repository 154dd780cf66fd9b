"""What each patch concept says about a surface: level lines, upright ones, slanted ones or none.

A surface is described by these four kinds and not by the concepts' ids, so its description hardly
changes while the concepts are still forming.
"""

from __future__ import annotations

from functools import cache, cached_property

import cv2
import numpy as np

from xtree_ros.vision.layers import patches
from xtree_ros.vision.layers.surfaces.centres import Centres, squared_lengths

KINDS = ("level", "upright", "slanted", "irregular")
FITS = 0.42  # the distance within which a concept stands for a patch
STRAIGHTNESS = 3  # the higher, the straighter a patch must be to count as a line
STRONG = 0.8  # the contrast from which none of a concept counts as flat
STEPS = 160  # to one unit of log brightness, in the whole numbers that patches are coded from
MARGINS = patches.Margins(noise=0.08 * STEPS, tie=0.03 * STEPS)
# Almost every frame has some patches that are new to the table, and to look them up has a cost
# however few they are. So a table that has lasted is completed, a part with each frame.
LASTED = 300  # frames, whose new patches have cost about as much as the whole table does
CODES_PER_FRAME = 2048
UNKNOWN = 2**32 - 1  # in the table, for a patch that has not turned up yet


class Textures:
    """The patch concepts as they were at one moment.

    A patch counts as its nearest concept. One that no concept fits counts as itself, so that what
    is learned or taught while the concepts are few still holds when they are many.
    """

    def __init__(self, prototypes: np.ndarray) -> None:
        self.prototypes = prototypes.reshape(-1, 9).astype(np.float32)
        self._frames = 0

    def shares(self, brightness: np.ndarray) -> np.ndarray:
        """Return the kinds' shares, from 0 to 255, at each pixel of an image of log brightness."""
        whole = cv2.multiply(brightness, STEPS, dtype=cv2.CV_16S)
        padded = cv2.copyMakeBorder(whole, 1, 1, 1, 1, cv2.BORDER_REFLECT)
        codes = patches.encode([padded], stride=1, normalise=True, margins=MARGINS)
        self._complete_a_part()
        packed = self._by_code.take(codes)
        if len(unknown := np.flatnonzero(packed == UNKNOWN)):
            missing = codes.take(unknown)
            self._fill_in(np.unique(missing))
            packed[unknown] = self._by_code.take(missing)
        return packed.view(np.uint8).reshape(*brightness.shape, len(KINDS))

    @cached_property
    def _by_code(self) -> np.ndarray:
        """Each patch's four shares as the bytes of one number, filled in as patches turn up."""
        return np.full(patches.N_CODES, UNKNOWN, np.uint32)

    @cached_property
    def _centres(self) -> Centres:
        return Centres(self.prototypes)

    def _complete_a_part(self) -> None:
        first = (self._frames - LASTED) * CODES_PER_FRAME
        self._frames += 1
        if 0 <= first < patches.N_CODES:
            self._fill_in(np.arange(first, min(first + CODES_PER_FRAME, patches.N_CODES)))

    def _fill_in(self, codes: np.ndarray) -> None:
        rows = patches.decode(codes).astype(np.float32)
        if len(self.prototypes):
            concepts = self.prototypes.take(self._centres.nearest(rows), axis=0)
            fits = squared_lengths(rows - concepts) < FITS**2
            np.copyto(rows, concepts, where=fits[:, None])
        shares = np.ascontiguousarray(255 * _shares(rows).T, np.uint8)
        self._by_code[codes] = shares.view(np.uint32).ravel()


def _shares(rows: np.ndarray) -> np.ndarray:
    """Return a table of kinds by patches. The fainter a patch, the less its shares add up to."""
    centred = rows - rows.mean(axis=1, keepdims=True)
    energy = np.square(centred).sum(axis=1) + 1e-9
    pixels_of_lines, lines_of_directions = _lines()
    # What would be left of the energy if each line of pixels in a direction were made even.
    kept = lines_of_directions @ np.square(pixels_of_lines @ centred.T)
    shares = (kept / energy) ** STRAIGHTNESS  # level, upright, rising and falling
    shares[2] = np.maximum(shares[2], shares[3])  # slanted
    shares[3] = np.maximum(0, 1 - shares[:3].sum(axis=0))  # irregular
    return shares * np.minimum(np.sqrt(energy) / STRONG, 1)


@cache
def _lines() -> tuple[np.ndarray, np.ndarray]:
    """Return two tables for the straight lines through a patch.

    The first is lines by pixels, with 1 where a pixel lies on a line. The second is directions by
    lines, with 1 over a line's length where it runs in that direction.
    """
    down, right = np.indices((3, 3)).reshape(2, 9)
    directions = down, right, right + down, right - down
    lines = [(d, each == line) for d, each in enumerate(directions) for line in np.unique(each)]
    pixels = np.array([on_line for _, on_line in lines], float)
    return pixels, np.eye(len(directions))[:, [d for d, _ in lines]] / pixels.sum(axis=1)
