"""Compares a view with the keyframes that it may show."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from xtree_ros.vision.places.alignment import UNIT, Alignment
from xtree_ros.vision.places.edges import COLUMNS, ROWS, signatures
from xtree_ros.vision.places.keyframes import Keyframe, Keyframes
from xtree_ros.vision.places.mean_view import MeanView
from xtree_ros.vision.places.view import View

SHORTLIST = 20  # places whose first views are compared in detail, chosen by their signatures
BEHIND = 2  # keyframes from just behind the robot are compared too, to tell if it has left them
# Two views are a step apart if their likeness is below the first, or their shift above the second.
SAME_VIEW = 0.66
SAME_VIEW_SHIFT = 0.1  # of the frame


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
        return (
            self.likeness[which] >= SAME_VIEW
            and max(map(abs, self.alignment.shift(which))) < SAME_VIEW_SHIFT
        )

    def closeness(self, which: int) -> float:
        """Return a descriptor's likeness, less the same loss for each step of sideways shift."""
        steps = abs(self.alignment.shift(which)[0]) / SAME_VIEW_SHIFT
        return self.likeness[which] - (1 - SAME_VIEW) * steps


class Comparison(NamedTuple):
    """One view, compared with some keyframes and then with the view of the last step.

    Attributes:
        scenery: How far each cell of the view shows scenery, and not the robot.
        same_light: Which keyframes may share the view's light, since they are later views or fresh.
        shortlisted: How many of the keyframes, from the first, were chosen by their signatures.
        candidates: How many may be an answer. The rest are just behind the robot.
        eligible: The same count among all the map's keyframes.
        follows: Whether there was a last step. If not, the view is compared with itself.
    """

    view: View
    scenery: np.ndarray
    keyframes: list[Keyframe]
    same_light: np.ndarray
    matches: Matches
    shortlisted: int
    candidates: int
    eligible: int
    follows: bool

    @property
    def best_similarity(self) -> float:
        """How like the view the best of the candidates is."""
        return float(self.matches.alignment.similarity[: self.candidates].max())


def compare(
    view: View,
    mean_view: MeanView,
    keyframes: Keyframes,
    *,
    eligible: int | None = None,
    expected: Iterable[int] = (),
    last: View | None = None,
    length: int = SHORTLIST,
    fresh_id: float = math.inf,
) -> Comparison:
    """Compare a view with the keyframes that are most like it, and with those that are expected.

    If `eligible` is given, only so many keyframes, from the first, may be an answer. `expected`
    holds indices. Keyframes from `fresh_id` on were made a moment ago.
    """
    eligible = len(keyframes) if eligible is None else eligible
    turns = signatures(mean_view.distinctive(view.cells, share=1))
    indices, scores = keyframes.sifted(turns, 0, eligible)
    # Views in the same light are all more alike, and would crowd out the places that have none.
    same_light = keyframes.later | (keyframes.ids >= fresh_id)
    in_same_light = same_light[indices]
    shortlist = _highest(indices[~in_same_light], scores[~in_same_light], length)
    shortlist += _highest(indices[in_same_light], scores[in_same_light], length // 2)
    behind = _highest(*keyframes.sifted(turns, eligible, len(keyframes)), BEHIND)
    chosen = shortlist + sorted({*expected, *behind}.difference(shortlist))
    compared = [keyframes[index] for index in chosen]
    descriptors = [*(keyframe.descriptor for keyframe in compared), (last or view).stored]
    return Comparison(
        view=view,
        scenery=mean_view.scenery,
        keyframes=compared,
        same_light=same_light[chosen],
        matches=Matches(view.cells, mean_view.distinctive(view.cells), descriptors),
        shortlisted=len(shortlist),
        candidates=sum(index < eligible for index in chosen),
        eligible=eligible,
        follows=last is not None,
    )


def _highest(indices: np.ndarray, scores: np.ndarray, count: int) -> list[int]:
    return indices[np.argsort(-scores)[:count]].tolist()
