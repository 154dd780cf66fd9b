"""A Bayes filter over where the robot is, and over whether the conditions are faint or clear.

A belief has a row for each condition, and a column for each place that the last view was compared
with. Its last column is new ground. The filter moves on by steps, which are changes of view and not
ticks of a clock. Places are made a step apart, so the robot passes about one a step at any speed.

The functions also take stacks of beliefs, along further axes in front.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from xtree_ros.vision.places.locating import beside
from xtree_ros.vision.places.map import Map
from xtree_ros.vision.places.tuning import Tuning

CENTRES = 3  # how many of the likeliest places are tried as the middle of the robot's stretch
NEGLIGIBLE = 0.01  # a probability
TINY = 1e-300  # keeps a divisor above 0


class Motion(NamedTuple):
    """How the robot may have come to each place that a view was compared with."""

    driven: np.ndarray  # the probability of each, from each place of the step before
    entered: np.ndarray  # the same for a robot that comes from new ground or was carried


def driven(graph: Map, sources: Sequence[int], targets: Sequence[int]) -> np.ndarray:
    """Return the probability of driving from each of some places to each of others, in a step."""
    column = {place: index for index, place in enumerate(targets)}
    table = np.zeros((len(sources), len(targets)))
    for row, source in enumerate(sources):
        for place, probability in graph.around(source).moves.items():
            if place in column:
                table[row, column[place]] = probability
    return table


def begun(entered: np.ndarray, tuning: Tuning) -> np.ndarray:
    """Return the belief before the first view of a route."""
    on_map = math.exp(tuning.start) * entered
    where = np.concatenate([on_map, 1 - on_map.sum(axis=-1, keepdims=True)], axis=-1)
    to_faint, to_clear = math.exp(tuning.to_faint), math.exp(tuning.to_clear)
    # With nothing to compare, the map is about to be made, in today's conditions.
    has_map = entered.any(axis=-1, keepdims=True)
    faint = np.where(has_map, math.exp(tuning.faint_start), to_faint / (to_faint + to_clear))
    return np.stack([faint * where, (1 - faint) * where], axis=-2)


def predicted(belief: np.ndarray, motion: Motion, tuning: Tuning) -> np.ndarray:
    """Return the belief a step later, before that step's view is seen."""
    leave, jump = math.exp(tuning.leave), math.exp(tuning.jump)
    join = np.exp([[tuning.faint_join], [tuning.clear_join]])
    to_faint, to_clear = math.exp(tuning.to_faint), math.exp(tuning.to_clear)
    belief = np.array([[1 - to_clear, to_faint], [to_clear, 1 - to_faint]]) @ belief
    on_map, off_map = belief[..., :-1], belief[..., -1:]
    mapped = on_map.sum(axis=-1, keepdims=True)
    arrived = (1 - leave - jump) * (on_map @ motion.driven)
    arrived += (jump * mapped + join * off_map) * motion.entered[..., None, :]
    elsewhere = mapped + off_map - arrived.sum(axis=-1, keepdims=True)
    return np.concatenate([arrived, elsewhere], axis=-1)


def corrected(prior: np.ndarray, log_ratios: np.ndarray) -> np.ndarray:
    """Return the belief once a view has been seen."""
    belief = prior.copy()
    belief[..., :-1] *= np.exp(log_ratios)
    return belief / belief.sum(axis=(-2, -1), keepdims=True)


def in_hindsight(
    belief: np.ndarray, motion: Motion, later: np.ndarray, tuning: Tuning
) -> np.ndarray:
    """Correct a step's belief by what is now believed of the next, to which `motion` led."""
    states = np.eye(belief.size).reshape(-1, *belief.shape)
    transition = predicted(states, motion, tuning).reshape(belief.size, -1)
    surprise = later.ravel() / (belief.ravel() @ transition + TINY)
    return belief * (transition @ surprise).reshape(belief.shape)


def likeliest(graph: Map, places: Sequence[int], where: np.ndarray) -> tuple[list[int], float]:
    """Return the indices of the likeliest stretch of places, from the middle out, and its sum.

    `where` is the probability of each place. Any that the map no longer has is left out. The sum
    includes places that have the same pose, as where a loop has closed.
    """
    weights = where.tolist()
    index_of = {place: index for index, place in enumerate(places)}

    def stretch_around(centre: int) -> dict[int, int]:
        around = graph.around(places[centre])
        return {index_of[place]: around[place] for place in around.near if place in index_of}

    stretches = map(stretch_around, np.argsort(-where[:-1])[:CENTRES].tolist())
    links = max(stretches, key=lambda stretch: sum(weights[i] for i in stretch), default={})
    if not links:
        return [], 0.0
    total = sum(weights[index] for index in links)
    middle = sum(weights[index] * apart for index, apart in links.items()) / (total + TINY)
    near = sorted(links, key=lambda index: (abs(links[index] - middle), -weights[index], index))
    pose = graph.places[places[near[0]]].pose
    for index, place in enumerate(places):
        if weights[index] > NEGLIGIBLE and index not in links and place in graph.places:
            total += weights[index] * beside(pose, graph.places[place].pose)
    return near, min(total, 1.0)
