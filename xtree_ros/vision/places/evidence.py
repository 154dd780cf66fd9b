"""Measures how far each compared place stands out from the others.

No fixed similarity means "the same place" by both day and night, or in both a park and a warehouse.
So each keyframe gets a z-score against the rest of the view's shortlist, which stand for chance.

Keyframes that may share the view's light are all more like it than the others are. So they form a
group of their own, and each group is measured apart.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from xtree_ros.vision.places.colour_check import ColourLayout
from xtree_ros.vision.places.map import Map
from xtree_ros.vision.places.matcher import SAME_VIEW, Comparison

USUAL_CHANCE = 0.3, 0.2  # the similarity and coherence of unrelated views, where nothing shows them
MOST_CHANCE = 0.4  # the most that either can be, where only the last step's view shows them
USUAL_DEVIATION = 0.06  # of the similarities on a shortlist, as a share of their median
OWN_DEVIATION = 0.3  # the weight of a shortlist's own variance, against the usual one
LEAST_DEVIATION = 0.014  # this bounds the z-scores of a view that shows next to nothing
SAME_LIGHT_LEAD = 4.0  # the z-score by which a same-light view must lead, to stand for its place
OWN_VIEWS = 7  # the most keyframes that can all show one view: those of a place and its neighbours
TEXTURED = 0.6  # a view with texture in less than this share of it is plain
COLOUR_CHECKED = 4  # how many of the best places have their colours compared too


class Evidence(NamedTuple):
    """What one view says of each place, whatever came before it.

    Attributes:
        places: The places' ids, from the best down.
        views: For each, which of the compared keyframes stands for it.
        z_scores: How far its similarity lies above chance, in the shortlist's deviations.
        coherence: The same for the geometric check.
        excess: How far its similarity lies above chance, as a similarity.
        surroundings: The mean z-score of the places some way before and after it.
        same_light: Whether its keyframe may share the view's light.
        later: Whether its keyframe is not its first.
        colour_mismatch: How plainly its colours differ from the view's.
        plain: How much texture the view lacks.
        by_place: The z-score, or else 0 if that is more, of every compared place. There is one
            table for each value of `same_light`.
    """

    places: list[int]
    views: list[int]
    z_scores: np.ndarray
    coherence: np.ndarray
    excess: np.ndarray
    surroundings: np.ndarray
    same_light: np.ndarray
    later: np.ndarray
    colour_mismatch: np.ndarray
    plain: float
    by_place: dict[bool, dict[int, float]]


def measure_places(compared: Comparison, graph: Map) -> Evidence:
    """Measure each place by its best keyframe."""
    z_scores, coherence, excess = _above_chance(compared, graph)
    same_light, positive = compared.same_light.tolist(), z_scores.clip(0).tolist()
    best: dict[int, int] = {}
    by_place: dict[bool, dict[int, float]] = {False: {}, True: {}}
    for index in np.argsort(SAME_LIGHT_LEAD * compared.same_light - z_scores).tolist():
        place = compared.keyframes[index].place
        by_place[same_light[index]].setdefault(place, positive[index])
        if index < compared.candidates:
            best.setdefault(place, index)
    surroundings = [
        _mean_of(graph.around(place).surroundings, by_place[same_light[index]])
        for place, index in best.items()
    ]
    views = list(best.values())
    chosen = np.array(views, np.intp)
    textured = np.count_nonzero(compared.view.textured) / compared.view.textured.size
    return Evidence(
        places=list(best),
        views=views,
        z_scores=z_scores[chosen],
        coherence=coherence[chosen],
        excess=excess[chosen],
        surroundings=np.array(surroundings),
        same_light=compared.same_light[chosen],
        later=np.array([compared.keyframes[view].later for view in views], bool),
        colour_mismatch=_colour_mismatches(compared, views),
        plain=max(0.0, TEXTURED - textured),
        by_place=by_place,
    )


def _above_chance(compared: Comparison, graph: Map) -> np.ndarray:
    """Return three rows: each keyframe's z-score, coherence and excess."""
    alignment = compared.matches.alignment
    measures = np.array([alignment.similarity, alignment.coherence])
    measures, of_last_step = measures[:, :-1], measures[:, -1]
    # The last step's view counts as one of the shortlist, which makes a very small map cautious.
    chance = of_last_step.clip(0, MOST_CHANCE) if compared.follows else np.array(USUAL_CHANCE)
    unrelated = _unrelated(compared, graph)
    table = np.empty((3, len(compared.keyframes)))
    for group in (~compared.same_light, compared.same_light):
        if group.any():
            sample = np.concatenate([measures[:, group & unrelated], chance[:, None]], axis=1)
            chance, deviation = _median_and_deviation(sample)
            above = measures[:, group] - chance[:, None]
            table[:2, group] = above / deviation
            table[2, group] = above[0]
    return table


def _median_and_deviation(sample: np.ndarray) -> tuple[np.ndarray, float]:
    """Return the median of each row, and a robust deviation of the first."""
    ordered, last = np.sort(sample), sample.shape[1] - 1
    medians = ordered[:, last // 2]
    # Two thirds of a normal distribution lie within one deviation of its middle.
    own = (ordered[0, last * 5 // 6] - ordered[0, last // 6]) / 2
    usual = USUAL_DEVIATION * medians[0]
    variance = OWN_DEVIATION * own**2 + (1 - OWN_DEVIATION) * usual**2
    return medians, max(math.sqrt(variance), LEAST_DEVIATION)


def _unrelated(compared: Comparison, graph: Map) -> np.ndarray:
    """Say which keyframes stand for chance: the shortlist, less any that plainly show this view."""
    unrelated = np.arange(len(compared.keyframes)) < compared.shortlisted
    likeness = compared.matches.likeness[: compared.shortlisted]
    if len(likeness) and likeness.max() >= SAME_VIEW:
        best = np.argsort(-likeness)[:OWN_VIEWS].tolist()
        near = graph.around(compared.keyframes[best[0]].place).near
        for index in best:
            if compared.keyframes[index].place in near or likeness[index] >= SAME_VIEW:
                unrelated[index] = False
    return unrelated


def _colour_mismatches(compared: Comparison, views: list[int]) -> np.ndarray:
    colours, mismatches = ColourLayout(compared.view.picture), np.zeros(len(views))
    for rank, view in enumerate(views[:COLOUR_CHECKED]):
        mismatches[rank] = colours.mismatch(compared.keyframes[view])
    return mismatches


def _mean_of(places: tuple[int, ...], z_scores: dict[int, float]) -> float:
    """Return the mean z-score of those places that have one, drawn towards 0 if they are few."""
    found = [z_scores[place] for place in places if place in z_scores]
    return sum(found) / (len(found) + 0.5)
