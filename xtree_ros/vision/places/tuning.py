"""The numbers of the likelihood and the filter that are tuned on recordings.

`python -m benchmarks.places.fit DATA LAPS` fits those down to `slope` again. The rest are set by
the figures of `python -m benchmarks.places`, where they trade recall against wrong answers.
"""

from __future__ import annotations

from typing import NamedTuple


class Tuning(NamedTuple):
    """The weights of the cues, what a score means in each condition, and the filter's priors."""

    # A place's score is its margin, plus these weights times:
    coherence: float = 0.26  # how far its geometric check stands out
    excess: float = 50.54  # how far its similarity lies above the shortlist's median
    flanks: float = -1.71  # the margins of the places some way before and after it
    last: float = -0.44  # its margin at the last step
    earlier: float = -0.49  # and at those before the robot came near
    todays: float = -6.23  # whether the view that fitted may share today's light
    # That is multiplied by e to these weights times, and then has these biases added times:
    overlap: float = -0.73  # how much more than usual the view repeats the last step's
    overlap_bias: float = -15.65
    plain: float = -2.71  # how much texture the view lacks
    plain_bias: float = -3.54

    # Each point of score above a threshold multiplies the place's odds by e to the slope.
    slope: float = 0.58
    faint_threshold: float = 0.0
    clear_threshold: float = 9.0
    faint_limit: float = 2.5  # the most that a view adds to the log of the odds, if it is faint
    floor: float = -7.04  # and the least, in either condition

    # The logs of the probabilities that in one step:
    faint_join: float = -10.0  # the robot comes onto the map from new ground
    clear_join: float = -7.0
    leave: float = -6.0  # it turns off the map
    jump: float = -7.0  # it turns up anywhere on the map
    to_faint: float = -16.0  # the conditions turn faint
    to_clear: float = -7.0  # they turn clear
    # And that a route begins:
    start: float = -1.5  # on the map
    faint_start: float = -2.5  # in faint conditions


FITTED = Tuning()
