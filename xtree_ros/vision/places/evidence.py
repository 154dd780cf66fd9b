"""How much a view speaks for each keyframe that it was compared with.

No fixed similarity means "the same place" by both day and night. So a candidate is measured by how
far it stands out from the view's own near misses, in units of their spread.
"""

from __future__ import annotations

from collections import deque
from itertools import repeat
from typing import NamedTuple

import numpy as np

from xtree_ros.vision.places.search import Search

TRUST = 10  # with fewer near misses than this, chance is assumed to be higher than they say,
CHANCE = 0.5  # up to this similarity when there is none
LEAST_CHANCE = 0.15
USUAL_SPREAD = 0.06  # of near misses, as a share of their median
OWN_SPREAD = 0.25  # the weight of a view's own spread against that
TWIN, TWIN_GAIN = 0.6, 20.0  # likeness above this is worth these spreads, whatever the misses say
GEOMETRY = 0.08  # the similarity that full coherence is worth
GAIN = 0.8  # each spread multiplies a candidate's odds by e to this power
EVEN = 1.65  # spreads at which a candidate is as likely right as wrong, if matches are poor
EVEN_IN_SAME_LIGHT = 5.0  # and if they are good
EVEN_SHARE = 0.27  # between the two, it is this share of what recent matches reached
RECEDED = 1.0  # spreads by which a keyframe must have looked more alike, to be left behind
FRESHNESS = (0.56, 0.66), (1.0, 0.3)  # from a step's likeness to the last, to its weight
ENOUGH_TEXTURE = 0.3  # a view with less of it counts for less: one tunnel is like another
HABIT, LINGERING = 0.7, 0.3  # the shares of those two kinds of likeness that are discounted


class Margins(NamedTuple):
    """How far the compared keyframes stand out from the near misses."""

    similarity: np.ndarray
    rigid: np.ndarray
    coherence: np.ndarray
    spread: np.ndarray  # of the near misses' similarity

    @classmethod
    def of(cls, search: Search) -> Margins:
        """Measure each keyframe against the near misses that were made in the same light as it."""
        count = len(search.at)
        similarity = search.alignment.similarity[:count].astype(float)
        rigid = search.alignment.rigid_similarity[:count].astype(float)
        coherence, spread = search.alignment.coherence[:count].copy(), np.empty(count)
        for group in (search.same_light, ~search.same_light):
            if not group.any():
                continue
            missed = group & search.missed
            low, middle, high = _quantiles(similarity[missed])
            chance = max(middle, CHANCE * (1 - missed.sum() / TRUST), LEAST_CHANCE)
            own, usual = (high - low) / 2, USUAL_SPREAD * chance
            similarity[group] -= chance
            rigid[group] -= _quantiles(rigid[missed])[1] + chance - middle
            coherence[group] -= _quantiles(coherence[missed])[1]
            spread[group] = (OWN_SPREAD * own**2 + (1 - OWN_SPREAD) * usual**2) ** 0.5
        similarity += TWIN_GAIN * np.maximum(0, search.likeness[:count] - TWIN) * spread
        return cls(similarity, rigid, coherence, spread)

    def spreads(self, discount: np.ndarray | float = 0.0) -> np.ndarray:
        """Return how many spreads each keyframe stands out by, in looks and geometry together."""
        return (self.similarity - discount + GEOMETRY * self.coherence) / self.spread


class Experience:
    """What the robot's earlier steps say about the evidence of the next.

    A plain keyframe resembles many views out of habit. One in a look-alike room goes on resembling
    the view for many steps, where the right one comes and goes. Both are discounted. A
    keyframe that looked more alike a few steps ago is being left behind, so it hardly counts: that
    stops the filter at the end of the map. After good matches, a poor one means new ground. And a
    step that is much like the last repeats its chance resemblances, so it counts for less.
    """

    def __init__(self) -> None:
        self._habits: dict[int, tuple[float, int]] = {}  # id -> mean margin as a near miss, count
        self._margins: deque[dict[int, float]] = deque(maxlen=12)  # of the last steps, by id
        self._weight = 1.0  # of the present step's evidence
        self._aligned = 0.0  # the share of recent revisits at which a rigid fit stood out more
        self._revisits = 0
        self._quality = 0.0  # the spreads that recent revisits reached

    def ratios(self, search: Search, margins: Margins, stepped: bool) -> np.ndarray:
        """Return how much likelier the view is at each candidate than somewhere unrelated."""
        steps = list(self._margins)[: None if stepped else -1]
        keys = search.ids.tolist()
        past = np.array([list(map(step.get, keys, repeat(0.0))) for step in [{}, *steps]])
        habits = np.array([self._habits.get(key, (0.0, 0))[0] for key in keys])
        discount = HABIT * habits + LINGERING * past[-6:-2].sum(axis=0) / 4
        bonus = self._aligned * np.maximum(0, margins.rigid - margins.similarity)
        spreads = margins.spreads(discount - bonus)
        even = min(max(EVEN, EVEN_SHARE * self._quality), EVEN_IN_SAME_LIGHT)
        ratios = likelihood_ratios(spreads, np.where(search.same_light, EVEN_IN_SAME_LIGHT, even))
        receding = margins.similarity < past.max(axis=0) - RECEDED * margins.spread
        ratios[receding] = np.minimum(ratios, ratios**0.1)[receding]
        if stepped:
            self._weight = float(np.interp(search.overlap, *FRESHNESS))
        weight = np.where(search.likeness[: len(keys)] >= TWIN, 1.0, self._weight)
        weight *= min(1.0, float(search.view.textured.mean()) / ENOUGH_TEXTURE)
        return np.minimum(ratios, ratios**weight)[: search.candidates]

    def add_step(self, search: Search, margins: Margins, revisit: bool) -> None:
        """Learn from a step, once it has been answered."""
        self._margins.append(
            dict(zip(search.ids.tolist(), margins.similarity.tolist(), strict=True))
        )
        for key in search.ids[search.missed].tolist():
            mean, count = self._habits.get(key, (0.0, 3))
            count = min(count + 1, 20)
            self._habits[key] = mean + (self._margins[-1][key] - mean) / count, count
        if revisit:
            self._revisits += 1
            spreads = margins.spreads()[: search.candidates]
            best, memory = spreads.argmax(), min(self._revisits, 8)
            self._quality += (spreads[best] - self._quality) / memory
            self._aligned += ((margins.rigid[best] > margins.similarity[best]) - self._aligned) / 8

    def keep_only(self, ids: np.ndarray) -> None:
        """Forget the keyframes that have left the map, if there are many."""
        if len(self._habits) > 2 * len(ids):
            self._habits = {key: self._habits[key] for key in self._habits.keys() & ids.tolist()}


def likelihood_ratios(spreads: np.ndarray, even: np.ndarray | float = EVEN) -> np.ndarray:
    """Turn candidates' spreads into how much likelier the view is there than elsewhere."""
    return np.exp((GAIN * (spreads - even)).clip(-9, 200))


def _quantiles(values: np.ndarray) -> list[float]:
    """Return the median and the values a deviation either side of it; zeros if there are none."""
    ordered = np.sort(values).tolist() or [0.0]
    return [ordered[len(ordered) * sixths // 6] for sixths in (1, 3, 5)]
