"""Replays recorded trials through the filter with any tuning, all at once, and scores them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from benchmarks.places.trials import Trial, Turn
from xtree_ros.vision.places import filter as bayes
from xtree_ros.vision.places.likelihood import Cues, log_ratios
from xtree_ros.vision.places.mapping import SURE
from xtree_ros.vision.places.tuning import Tuning

RIGHT = 0.75  # of a course's tolerance: a place this near is right,
WRONG = 1.1  # one this far is wrong, and what lies between counts as neither
KNOWN = 0.6  # the robot should be found where a place is this near
NEARLY_SURE = 0.8  # from which a wrong answer counts as sent
WRONG_COST = 5.0  # of a wrong answer that is sent, against a right one that is not
# It costs more as a first answer, which may go to a localiser, and while the map is being made.
WRONG_COSTS = {"start": 15, "standing": 15, "put down": 15, "first pass": 30, "no restart": 20}
# What a step counts for, by the kind of trial. Short trials have few steps, but each matters.
KINDS = {
    "restart": 2,
    "start": 2,
    "five places": 2,
    "standing": 4,
    "put down": 4,
    "turning off": 0.3,
    "no restart": 0.7,
}
# And by the course, for a miss and for a wrong answer. Gazebo's truth is exact, that of the laps
# and the kitchen is not, and some of the warehouse's views are the same in two places.
COURSES = {
    "Corridor": (2, 1),
    "Corridor, deck": (1.5, 1),
    "Kitchen": (1.5, 0.1),
    "laps/hall": (1, 0.25),
    "laps/office": (1, 0.1),
    "Gazebo": (1, 2),
    "Warehouse": (0.4, 0.8),
}
# These trade recall against wrong answers over whole routes, which short trials do not show well.
SET = Tuning._fields[Tuning._fields.index("clear_threshold") :]
HONESTY = 0.15  # the weight of the log loss, which keeps the scores near to probabilities
SHARPNESS = 1.5  # of the smooth step that stands for "is sent"
PULL = 1e-3  # towards the tuning that the fit begins with, which holds what the trials leave open


class Batch(NamedTuple):
    """The same turn of all the trials that are that long, padded to one number of places."""

    cues: Cues
    motion: bayes.Motion
    apart: np.ndarray
    nearest: np.ndarray


class Outcome(NamedTuple):
    """For each trial of a batch: the probabilities of right, wrong and no places, and the truth."""

    right: np.ndarray
    wrong: np.ndarray
    new: np.ndarray
    known: np.ndarray


class Replay:
    """Holds trials, the longest first."""

    def __init__(self, trials: Sequence[Trial]) -> None:
        trials = sorted((t for t in trials if t.turns), key=lambda trial: -len(trial.turns))
        self._batches: list[Batch] = []
        for number in range(len(trials[0].turns)):
            turns = [trial.turns[number] for trial in trials if len(trial.turns) > number]
            self._batches.append(_batch(turns, self._batches[-1].apart.shape[1] if number else 0))
        costs = np.array([COURSES.get(trial.course, (1, 1)) for trial in trials], float)
        costs *= [[KINDS.get(trial.kind, 1)] for trial in trials]
        self._miss_costs = costs[:, 0]
        self._wrong_costs = costs[:, 1] * [WRONG_COSTS.get(t.kind, WRONG_COST) for t in trials]

    def loss(self, tuning: Tuning) -> float:
        total = count = 0.0
        for right, wrong, new, known in self._outcomes(tuning):
            missed = known * (1 - _sent(right, SURE))
            surprise = -np.log(1 - wrong - known * new + 0.02)
            total += (missed + HONESTY * surprise) @ self._miss_costs[: len(new)]
            total += _sent(wrong, NEARLY_SURE) @ self._wrong_costs[: len(new)]
            count += len(new)
        return total / count

    def found_and_misled(self, tuning: Tuning) -> tuple[float, float]:
        """Return the share of known steps that are found, and of all that get a wrong answer."""
        _, wrong, new, known = map(np.concatenate, zip(*self._outcomes(tuning), strict=True))
        return float(np.mean((1 - wrong - new)[known] >= SURE)), float(np.mean(wrong >= SURE))

    def fitted(self, begin: Tuning, rounds: int, without: Sequence[str] = ()) -> Tuning:
        """Return the tuning of least loss. The cues that it is `without` get a weight of 0."""
        begin = begin._replace(**dict.fromkeys(without, 0.0))
        free = [name for name in Tuning._fields if name not in (*SET, *without)]
        first = np.array([getattr(begin, name) for name in free])
        scales = np.maximum(abs(first), 0.5) / 3

        def tuning(moves: np.ndarray) -> Tuning:
            return begin._replace(**dict(zip(free, (first + scales * moves).tolist(), strict=True)))

        result = minimize(
            lambda moves: self.loss(tuning(moves)) + PULL * moves @ moves,
            np.zeros(len(free)),
            method="L-BFGS-B",
            bounds=[(-2.5, 2.5)] * len(free),  # so that no weight changes its sign
            options={"maxiter": rounds, "eps": 1e-3},
        )
        return tuning(result.x)

    def _outcomes(self, tuning: Tuning) -> Iterator[Outcome]:
        belief = None
        for cues, motion, apart, nearest in self._batches:
            if belief is None:
                prior = bayes.begun(motion.entered, tuning)
            else:
                prior = bayes.predicted(belief[: len(apart)], motion, tuning)
            belief = bayes.corrected(prior, log_ratios(cues, tuning))
            where = belief.sum(axis=1)
            right = np.sum(where[:, :-1], axis=1, where=apart <= RIGHT)
            wrong = np.sum(where[:, :-1], axis=1, where=apart > WRONG)
            yield Outcome(right, wrong, where[:, -1], nearest <= KNOWN)


def _sent(probability: np.ndarray, threshold: float) -> np.ndarray:
    return expit(SHARPNESS * (logit(probability.clip(1e-5, 1 - 1e-5)) - logit(threshold)))


def _batch(turns: Sequence[Turn], places_before: int) -> Batch:
    count, places = len(turns), max(len(turn.apart) for turn in turns)
    cues = np.zeros((len(Cues._fields), count, places))
    driven, entered = np.zeros((count, places_before, places)), np.zeros((count, places))
    apart = np.ones((count, places))
    for row, turn in enumerate(turns):
        step, own = turn.step, len(turn.apart)
        cues[:, row, :own], apart[row, :own] = step.cues, turn.apart
        driven[row, : len(step.motion.driven), :own] = step.motion.driven
        entered[row, :own] = step.motion.entered
    nearest = np.array([turn.nearest for turn in turns])
    return Batch(Cues(*cues), bayes.Motion(driven, entered), apart, nearest)
