"""The numbers of the likelihood and the filter that are tuned on recordings.

`python -m benchmarks places.fit DATA LAPS` fits them again, apart from those from `clear_threshold`
on. Those trade recall against wrong answers over whole routes, and are set by the figures of
`python -m benchmarks places`.
"""

from __future__ import annotations

from typing import NamedTuple


class Tuning(NamedTuple):
    """The weights of the cues, what a score means in each condition, and the filter's priors."""

    # A place's score is its z-score, plus each of these weights times the cue of the same name.
    coherence: float = 0.23
    excess: float = 48.73
    surroundings: float = -1.89
    earlier: float = -0.5
    same_light: float = -6.49
    overlap: float = -18.5
    colour_mismatch: float = -100.8  # only in faint conditions
    plain: float = -3.24  # this one multiplies the score by e to the product

    # Each point of score above a threshold multiplies the place's odds by e to the slope.
    slope: float = 0.48
    # The logs of the probabilities that in one step:
    jump: float = -5.45  # the robot turns up anywhere on the map
    to_clear: float = -6.99  # the conditions turn clear

    clear_threshold: float = 5.5
    faint_threshold: float = 0.0
    faint_limit: float = 3.0  # the most that a view adds to the log of the odds, if it is faint
    floor: float = -7.04  # and the least, in either condition
    # The logs of the probabilities that:
    clear_join: float = -6.5  # the robot comes onto the map in one step; one view must not suffice
    faint_join: float = -22.0  # the same in faint conditions
    leave: float = -6.5  # it turns off the map in one step
    to_faint: float = -17.0  # the conditions turn faint in one step
    start: float = -3.0  # a route begins on the map
    faint_start: float = -2.0  # it begins in faint conditions


FITTED = Tuning()
