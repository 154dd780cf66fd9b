"""Compares a view with the keyframes that it may show."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from xtree_ros.vision.places.alignment import UNIT, Alignment
from xtree_ros.vision.places.edges import COLUMNS, ROWS, signatures
from xtree_ros.vision.places.keyframes import Keyframe, Keyframes
from xtree_ros.vision.places.usual import UsualView
from xtree_ros.vision.places.view import View

SHORTLIST = 20  # places whose first views are compared in detail, chosen by their signatures
BEHIND = 2  # and keyframes from just behind the robot, to tell whether it has left them
STEP = 0.66  # a view that keeps less than this share of its similarity to itself is another view,
TURN = 0.1  # and so is one that has shifted by this much of the frame


class Matches:
    """How one view fits each of several descriptors.

    Parameters:
        cells: The view's descriptor.
        distinctive: The same without what this camera sees everywhere.
        others: The descriptors, as keyframes store them.

    Attributes:
        alignment: The fits in detail.
        likeness: For each descriptor, the similarity as a share of the view's own to itself.
    """

    def __init__(self, cells: np.ndarray, distinctive: np.ndarray, others: Sequence[bytes]) -> None:
        self.alignment = Alignment(distinctive, others)
        own = float(np.vdot(distinctive, cells)) / (ROWS * COLUMNS)
        self.likeness = self.alignment.similarity / max(own, 1 / UNIT)

    def same_view(self, which: int) -> bool:
        """Say whether one of the descriptors is less than a step from the view."""
        return self.likeness[which] >= STEP and max(map(abs, self.alignment.shift(which))) < TURN

    def closest(self, choices: Iterable[int]) -> int | None:
        """Of some descriptors, choose the one seen from closest by, if any is much alike."""

        def closeness(which: int) -> float:
            return self.likeness[which] - (1 - STEP) / TURN * abs(self.alignment.shift(which)[0])

        alike = [which for which in choices if self.likeness[which] >= STEP]
        return max(alike, key=closeness, default=None)


class Comparison(NamedTuple):
    """One view, compared with some keyframes and then with the view of the last step.

    Attributes:
        todays: Which keyframes may share today's light, since they are later views or fresh.
        shortlisted: How many of the keyframes, from the first, were chosen by their signatures.
        candidates: How many may be an answer. The rest are just behind the robot.
        left: The same count among all the map's keyframes.
        follows: Whether there was a last step. If not, the view is compared with itself.
    """

    view: View
    keyframes: list[Keyframe]
    todays: np.ndarray
    matches: Matches
    shortlisted: int
    candidates: int
    left: int
    follows: bool

    @property
    def best_similarity(self) -> float:
        """How like the view the best of the candidates is."""
        return float(self.matches.alignment.similarity[: self.candidates].max())


def compare(
    view: View,
    usual: UsualView,
    keyframes: Keyframes,
    left: int,
    expected: Iterable[int] = (),
    last: View | None = None,
    length: int = SHORTLIST,
    fresh_id: float = math.inf,
) -> Comparison:
    """Compare a view with the keyframes that are most like it, and with those that are expected.

    Only the first `left` keyframes may be an answer. `expected` holds indices. Keyframes from
    `fresh_id` on were made a moment ago.
    """
    turns = signatures(usual.distinctive(view.cells, share=1))
    at, scores = keyframes.sifted(turns, 0, left)
    # Views in today's light are all more alike, and would crowd out the places that have none.
    todays = keyframes.later | (keyframes.ids >= fresh_id)
    shortlist = _highest(at[~todays[at]], scores[~todays[at]], length)
    shortlist += _highest(at[todays[at]], scores[todays[at]], length // 2)
    behind = _highest(*keyframes.sifted(turns, left, len(keyframes)), BEHIND)
    chosen = shortlist + sorted({*expected, *behind}.difference(shortlist))
    compared = [keyframes[index] for index in chosen]
    descriptors = [*(keyframe.descriptor for keyframe in compared), (last or view).stored]
    matches = Matches(view.cells, usual.distinctive(view.cells), descriptors)
    candidates = sum(index < left for index in chosen)
    return Comparison(
        view, compared, todays[chosen], matches, len(shortlist), candidates, left, last is not None
    )


def _highest(indices: np.ndarray, scores: np.ndarray, count: int) -> list[int]:
    return indices[np.argsort(-scores)[:count]].tolist()
