"""The numbers of the likelihood and the filter that are tuned on recordings.

`python -m benchmarks places.fit DATA LAPS` fits them again, apart from those from `faint_threshold`
on. Those trade recall against wrong answers over whole routes, and are set by the figures of
`python -m benchmarks places`.
"""

from __future__ import annotations

from typing import NamedTuple


class Tuning(NamedTuple):
    """The weights of the cues, what a score means in each condition, and the filter's priors."""

    # A place's score is its margin, plus these weights times:
    coherence: float = 0.22  # how far its geometric check stands out
    excess: float = 53.58  # how far its similarity lies above the shortlist's median
    flanks: float = -1.77  # the margins of the places some way before and after it
    last: float = -0.34  # its margin at the last step
    earlier: float = -0.48  # and at those before the robot came near
    todays: float = -6.46  # whether the view that fitted may share today's light
    # That is multiplied by e to these weights times, and then has these biases added times:
    overlap: float = -0.68  # how much more than usual the view repeats the last step's
    overlap_bias: float = -17.7
    plain: float = -2.83  # how much texture the view lacks
    plain_bias: float = -3.59
    # In faint conditions it also has this weight added times:
    clash: float = -100.0  # how plainly the two views' colours differ

    # Each point of score above a threshold multiplies the place's odds by e to the slope.
    slope: float = 0.52
    clear_threshold: float = 6.88
    # The logs of the probabilities that in one step:
    jump: float = -5.35  # the robot turns up anywhere on the map
    to_clear: float = -7.24  # the conditions turn clear

    faint_threshold: float = 0.0
    faint_limit: float = 3.0  # the most that a view adds to the log of the odds, if it is faint
    floor: float = -7.04  # and the least, in either condition
    # The logs of the probabilities that:
    clear_join: float = -6.5  # the robot comes onto the map in one step; one view must not suffice
    faint_join: float = -10.0  # the same in faint conditions
    leave: float = -6.5  # it turns off the map in one step
    to_faint: float = -16.0  # the conditions turn faint in one step
    start: float = -3.0  # a route begins on the map
    faint_start: float = -2.0  # it begins in faint conditions


FITTED = Tuning()
