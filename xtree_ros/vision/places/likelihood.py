"""How much likelier a view is at each place than on new ground.

A place's score is a weighted sum of cues. The right place stands out from the shortlist. It also
stands out from the places some way before and after it, and from how it fitted at earlier steps,
whereas a look-alike corridor fits much the same all along.

What a score is worth depends on the conditions. In *clear* ones a true match stands out far, so a
weak one means new ground. In *faint* ones, such as night, a weak one is all there is.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from xtree_ros.vision.places.evidence import TEXTURED, Evidence
from xtree_ros.vision.places.tuning import Tuning

EARLIER_STEPS = 6  # for which a place's z-score is remembered
APPROACH_STEPS = 2  # the last of those, in which the robot may already have been near the place
USUAL_OVERLAP = 0.45  # the likeness of one step's view to the last one's
MOST_OVERLAP = 0.72  # a step that is more alike still is a turn, which does show something new
CLEAR_LIMIT = 9.0  # no view multiplies a place's odds by more than e to this power


class Cues(NamedTuple):
    """All that is weighed, with a number for each place. `Evidence` explains the first seven.

    Attributes:
        earlier: The place's mean z-score at the steps before the robot can have come near it.
        overlap: How much more than usual the view repeats the last step's.
        plain: How much texture the view lacks.
    """

    z_scores: np.ndarray
    coherence: np.ndarray
    excess: np.ndarray
    surroundings: np.ndarray
    same_light: np.ndarray
    later: np.ndarray
    colour_mismatch: np.ndarray
    earlier: np.ndarray
    overlap: np.ndarray
    plain: np.ndarray


def cues_of(
    evidence: Evidence, before: Sequence[Evidence], overlap: float, by_pose: np.ndarray
) -> Cues:
    """Gather the cues of a step.

    `before` is the evidence of the steps that led to it, and `overlap` is the view's likeness to
    the last of them. `by_pose` is above 0 for the places that the robot's pose speaks for.
    """
    # Overlap and plainness stand for the risk of a look-alike elsewhere, which a pose takes away.
    at_risk = by_pose <= 0
    return Cues(
        z_scores=evidence.z_scores,
        coherence=evidence.coherence,
        excess=evidence.excess,
        surroundings=evidence.surroundings,
        same_light=evidence.same_light,
        later=evidence.later,
        colour_mismatch=evidence.colour_mismatch,
        earlier=_earlier_z_scores(evidence, before),
        overlap=at_risk * (min(max(overlap, USUAL_OVERLAP), MOST_OVERLAP) - USUAL_OVERLAP),
        plain=at_risk * evidence.plain,
    )


def log_ratios(cues: Cues, tuning: Tuning) -> np.ndarray:
    """Return the log of the likelihood ratio of each place, in faint and in clear conditions.

    The cues may be stacked, along further axes in front.
    """
    scores = (
        cues.z_scores
        + tuning.coherence * cues.coherence
        + tuning.excess * cues.excess
        + tuning.surroundings * cues.surroundings
        + tuning.earlier * cues.earlier
        + tuning.same_light * cues.same_light
    )
    # A plain view has many chance resemblances, and one that repeats the last repeats those too.
    scores = scores * np.exp(tuning.plain * cues.plain) + tuning.overlap * cues.overlap
    # A weak match may be another room of the same shape, so its colours must not speak against it.
    faint_scores = scores + tuning.colour_mismatch * cues.colour_mismatch
    faint = np.minimum(tuning.slope * (faint_scores - tuning.faint_threshold), tuning.faint_limit)
    clear = np.minimum(tuning.slope * (scores - tuning.clear_threshold), CLEAR_LIMIT)
    # The conditions are those of the places' first views, so a later view counts the same in both.
    ratios = np.where(cues.later, np.maximum(faint, clear), [faint, clear])
    return np.maximum(ratios, tuning.floor).swapaxes(0, -2)


def with_pose(ratios: np.ndarray, by_pose: np.ndarray, plain: float, tuning: Tuning) -> np.ndarray:
    """Add what the robot's pose says. The plainer a view, the less it can say against that."""
    floor = tuning.floor * (1 - plain / TEXTURED * (by_pose > 0))
    return np.maximum(ratios, floor) + by_pose


def _earlier_z_scores(evidence: Evidence, before: Sequence[Evidence]) -> np.ndarray:
    """Return each place's mean z-score over the earlier steps, with 0 where it had none."""
    places = list(zip(evidence.places, evidence.same_light.tolist(), strict=True))
    total = np.zeros(len(places))
    for step in before[-EARLIER_STEPS:-APPROACH_STEPS]:
        tables = step.by_place
        total += [tables[same_light].get(place, 0.0) for place, same_light in places]
    return total / (EARLIER_STEPS - APPROACH_STEPS)
