"""A Bayes filter over the keyframes, with one more state for "not on the map".

It moves on by steps, which are changes of view and not ticks of a clock. Keyframes are made a step
apart, so a robot on a known route passes about one keyframe a step, whatever its speed.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

# The probabilities of passing -2, -1, 0, 1, 2, 3 and 4 keyframes in one step.
MOVES = np.array([0.005, 0.02, 0.13, 0.68, 0.11, 0.03, 0.01])
BACK = 2
JUMP = 0.002  # of turning up anywhere on the map; the rest is that of leaving it
JOIN = 0.002  # of coming onto the map from new ground
START = 0.5  # of being on the map when nothing has been seen yet
LOOK_ALIKE = 0.02  # of new ground that looks just like some keyframe
NEAR = 2  # keyframes this close to the match count as the same place


class Step(NamedTuple):
    """What one view says."""

    ids: np.ndarray  # the keyframes that it was compared with
    likelihoods: np.ndarray  # of the view at each of those, and last on new ground
    transition: np.ndarray  # to those states, from the states of the step before
    on_map: float  # the probability of being on the map, before the view was seen


@dataclass(frozen=True)
class Belief:
    """Where the robot is, by its latest steps. The empty belief knows nothing."""

    steps: tuple[Step, ...] = ()

    @property
    def ids(self) -> np.ndarray:
        """The keyframes at which the robot may be."""
        return self.steps[-1].ids if self.steps else np.empty(0, np.int64)

    def expected(self, route: np.ndarray) -> list[int]:
        """Return the indices at which the next view is likely, given all the keyframes' ids."""
        probabilities = self.probabilities[:-1]
        likeliest = [i for i in np.argsort(-probabilities)[:2] if probabilities[i] > 0.01]
        return [
            at + move for at in route.searchsorted(self.ids[likeliest]) for move in range(-1, 4)
        ]

    def updated(
        self,
        route: np.ndarray,
        at: np.ndarray,
        ratios: np.ndarray,
        history: int,
        carry: bool = True,
    ) -> Belief:
        """Return the belief one step on, which uses the last `history` steps.

        `route` holds the ids of all keyframes. The new view was compared with those at the indices
        `at`, and is `ratios` times as likely to be seen at each as somewhere unrelated. With
        `carry`, the steps before those still say whether the robot was on the map, but not where.
        """
        moves = at[:, None] - route.searchsorted(self.ids) + BACK
        transition = np.zeros((len(at) + 1, len(self.ids) + 1))
        transition[:-1, :-1] = MOVES.take(moves, mode="clip") * (
            (moves >= 0) & (moves < len(MOVES))
        )
        transition[:-1, :-1] += JUMP / max(1, len(at))
        transition[:-1, -1] = JOIN / max(1, len(at))
        transition[-1] = 1 - transition.sum(axis=0)
        elsewhere = 1 + LOOK_ALIKE * ratios.sum() / max(1, len(at))
        on_map = 1 - transition[-1] @ self.probabilities if self.steps and carry else START
        step = Step(route[at], np.append(ratios, elsewhere), transition, on_map if len(at) else 0)
        return Belief((*self.steps, step)[-history:])

    @cached_property
    def probabilities(self) -> np.ndarray:
        """The probability of being at each of `ids`, and last that of new ground."""
        if not self.steps:
            return np.ones(1)
        first, *later = self.steps
        count = len(first.ids)
        prior = np.append(np.full(count, first.on_map / max(1, count)), 1 - first.on_map)
        weights = first.likelihoods * prior
        for step in later:
            weights = step.likelihoods * (step.transition @ (weights / weights.sum()))
        return weights / weights.sum()
