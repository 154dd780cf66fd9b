"""What each patch concept says about a surface: level lines, upright ones, slanted ones or none.

A surface is described by these four kinds and not by the concepts' ids, so its description hardly
changes while the concepts are still forming.
"""

from __future__ import annotations

from functools import cached_property

import cv2
import numpy as np

from xtree_ros.vision.layers import patches
from xtree_ros.vision.layers.surfaces.centres import nearest

KINDS = ("level", "upright", "slanted", "irregular")
FITS = 0.42  # the distance within which a concept stands for a patch
STRAIGHTNESS = 3  # the higher, the straighter a patch must be to count as a line
STRONG = 0.8  # the contrast from which none of a concept counts as flat
STEPS = 160  # to one unit of log brightness, in the whole numbers that patches are coded from
MARGINS = patches.Margins(noise=0.08 * STEPS, tie=0.03 * STEPS)
UNKNOWN = 2**32 - 1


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
        packed = self._by_code.take(codes)
        if len(unknown := np.flatnonzero(packed == UNKNOWN)):
            new = np.unique(codes[unknown])
            shares = 255 * _shares(self._as_concepts(patches.decode(new).astype(np.float32)))
            self._by_code[new] = np.ascontiguousarray(shares, np.uint8).view(np.uint32).ravel()
            packed[unknown] = self._by_code.take(codes[unknown])
        return packed.view(np.uint8).reshape(*brightness.shape, len(KINDS))

    @cached_property
    def _by_code(self) -> np.ndarray:
        """Each patch's four shares as the bytes of one number, filled in as patches turn up."""
        return np.full(patches.N_CODES, UNKNOWN, np.uint32)

    def _as_concepts(self, rows: np.ndarray) -> np.ndarray:
        if not len(self.prototypes):
            return rows
        concepts = self.prototypes[nearest(rows, self.prototypes)]
        fits = np.linalg.norm(rows - concepts, axis=1, keepdims=True) < FITS
        return np.where(fits, concepts, rows)


def _shares(prototypes: np.ndarray) -> np.ndarray:
    """Share each patch among the kinds. The fainter it is, the less they add up to."""
    centred = prototypes - prototypes.mean(axis=1, keepdims=True)
    energy = (centred**2).sum(axis=1) + 1e-9
    down, right = np.indices((3, 3)).reshape(2, 9)
    level, upright, rising, falling = (
        (_energy_along(centred, lines) / energy) ** STRAIGHTNESS
        for lines in (down, right, right + down, right - down + 2)
    )
    straight = np.column_stack([level, upright, np.maximum(rising, falling)])
    irregular = np.maximum(0, 1 - straight.sum(axis=1))
    strength = np.minimum(np.sqrt(energy) / STRONG, 1)
    return np.column_stack([straight, irregular]) * strength[:, None]


def _energy_along(centred: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """Return what is left of each patch's energy if each line of its pixels is made even."""
    members = np.eye(lines.max() + 1)[lines]
    return ((centred @ members) ** 2 / members.sum(axis=0)).sum(axis=1)
