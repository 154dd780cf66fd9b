"""How much a view speaks for each place that it was compared with.

No fixed similarity means "the same place" by both day and night, or in both a park and a warehouse.
So a place is scored by its margin: how far it stands out from the others on the view's shortlist.
The right place also stands out from those some way before and after it on the route, and from how
it fitted at earlier steps. A look-alike corridor fits much the same all along.

What a score is worth depends on the conditions. In *clear* ones a true match stands out far, so a
weak one means new ground. In *faint* ones, such as night, a weak one is all there is.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from xtree_ros.vision.places.clash import Colours
from xtree_ros.vision.places.map import Map
from xtree_ros.vision.places.matcher import STEP, Comparison
from xtree_ros.vision.places.tuning import Tuning

USUAL_CHANCE = 0.3, 0.2  # the similarity and coherence of unrelated views, where nothing shows them
USUAL_SPREAD = 0.06  # of the similarities on a shortlist, as a share of their median
LEAST_SPREAD = 0.008  # which bounds the margins of a view that shows next to nothing
OWN_SPREAD = 0.3  # the weight of a shortlist's own spread against the usual one
TODAYS = 4.0  # the margin by which one of today's views must beat a place's first, to stand for it
OWN_VIEWS = 7  # keyframes that can all show one view, if they are of one place and its neighbours
MOST_CHANCE = 0.4  # the similarity of unrelated views, at most, where few keyframes show it
FLANK = 3  # links from which a place is no longer a neighbour of another
EARLIER = 6  # steps that a place's margin is remembered for
APPROACH = 2  # the last of those, in which the robot may already have been near it
USUAL_OVERLAP = 0.45  # the likeness of one step's view to the last one's
MOST_OVERLAP = 0.72  # a step that is more alike still is a turn, which does show something new
TEXTURED = 0.6  # a view with texture in less than this share of it is plain
COLOURED = 4  # places with the best margins, whose colours are compared too
CLEAR_LIMIT = 9.0  # no view multiplies a place's odds by more than e to this power


class Margins(NamedTuple):
    """What one view says of each place, whatever came before it.

    Attributes:
        places: The places' ids, from the best margin down.
        views: For each, which of the compared keyframes fits best.
        margins: How far its similarity stands out, in spreads of the shortlist.
        coherence: The same for the geometric check.
        excess: How far its similarity stands out, as a similarity.
        flanks: The mean margin of the places some way before and after it.
        todays: Whether its best view may share today's light.
        later: Whether its best view is not its first.
        clashes: How plainly its colours differ from the view's.
        plain: How much texture the view lacks.
        fits: The margin, if above 0, of every compared place: by other views, and by today's.
    """

    places: list[int]
    views: list[int]
    margins: np.ndarray
    coherence: np.ndarray
    excess: np.ndarray
    flanks: np.ndarray
    todays: np.ndarray
    later: np.ndarray
    clashes: np.ndarray
    plain: float
    fits: tuple[dict[int, float], ...]


def measure(compared: Comparison, graph: Map) -> Margins:
    """Measure each place by its best view."""
    todays = compared.todays
    margins, coherence, excess = _standing_out(compared, graph)
    best: dict[int, int] = {}
    fits: tuple[dict[int, float], ...] = {}, {}  # by other views, and by today's
    for which in np.argsort(TODAYS * todays - margins).tolist():
        place = compared.keyframes[which].place
        fits[int(todays[which])].setdefault(place, max(0.0, float(margins[which])))
        if which < compared.candidates:
            best.setdefault(place, which)
    views = list(best.values())
    flanks = np.array([_flanks(graph.around(p), fits[int(todays[v])]) for p, v in best.items()])
    plain = max(0.0, TEXTURED - float(compared.view.textured.mean()))
    return Margins(
        places=list(best),
        views=views,
        margins=margins[views],
        coherence=coherence[views],
        excess=excess[views],
        flanks=flanks,
        todays=todays[views],
        later=np.array([compared.keyframes[view].later for view in views], bool),
        clashes=_clashes(compared, views),
        plain=plain,
        fits=fits,
    )


def cues(
    present: Margins, before: Sequence[Margins], overlap: float, backed: np.ndarray
) -> np.ndarray:
    """Return all that `log_ratios` weighs, for each place.

    `before` holds up to EARLIER steps, and `overlap` is the view's likeness to the last one's.
    `backed` says at which places the robot also is by its pose.
    """
    past = np.zeros((EARLIER, len(present.places)))  # the last step first
    kinds = list(zip(present.places, present.todays.tolist(), strict=True))
    for age, step in enumerate(reversed(before)):
        if age == 0 or age >= APPROACH:
            fits = step.fits
            past[age] = [fits[kind].get(place, 0.0) for place, kind in kinds]
    own = (
        present.margins,
        present.coherence,
        present.excess,
        present.flanks,
        present.todays,
        present.later,
        present.clashes,
    )
    earlier = past[0], past[APPROACH:].sum(axis=0) / (EARLIER - APPROACH)
    # These two stand for the risk of a look-alike somewhere else, which a pose takes away.
    risks = (
        (min(max(overlap, USUAL_OVERLAP), MOST_OVERLAP) - USUAL_OVERLAP) * ~backed,
        present.plain * ~backed,
    )
    return np.array([*own, *earlier, *risks]).T


def log_ratios(cues: np.ndarray, tuning: Tuning) -> np.ndarray:
    """Return the log of how much likelier a view is at each place than on new ground.

    The first row is for faint conditions, and the second for clear ones. The conditions are
    those of first views, so a later view counts the same in both.
    """
    margin, coherence, excess, flanks, todays, later, clash, last, earlier, overlap, plain = cues.T
    scores = margin + tuning.coherence * coherence + tuning.excess * excess + tuning.todays * todays
    scores += tuning.flanks * flanks + tuning.last * last + tuning.earlier * earlier
    # A view that repeats the last one repeats its chance resemblances, and a plain one has many.
    scores *= np.exp(tuning.overlap * overlap + tuning.plain * plain)
    scores += tuning.overlap_bias * overlap + tuning.plain_bias * plain
    # A weak match may be another room of the same shape, so its colours must not speak against it.
    faint = tuning.slope * (scores + tuning.clash * clash - tuning.faint_threshold)
    faint = np.minimum(faint, tuning.faint_limit)
    clear = np.minimum(tuning.slope * (scores - tuning.clear_threshold), CLEAR_LIMIT)
    ratios = np.where(later, np.maximum(faint, clear), [faint, clear])
    return np.maximum(ratios.T, tuning.floor).swapaxes(-1, -2)


def with_pose(
    log_ratios: np.ndarray, by_pose: np.ndarray, present: Margins, tuning: Tuning
) -> np.ndarray:
    """Add what the robot's pose says. The plainer a view, the less it can say against that."""
    floor = tuning.floor * (1 - present.plain / TEXTURED * (by_pose > 0))
    return np.maximum(log_ratios, floor) + by_pose


def _standing_out(compared: Comparison, graph: Map) -> np.ndarray:
    """Return each keyframe's margin, coherence and excess, against those of its own kind."""
    alignment = compared.matches.alignment
    measures = np.array([alignment.similarity, alignment.coherence])
    # The last step's view counts as one of the shortlist, which makes a very small map cautious.
    chance = measures[:, -1].clip(0, MOST_CHANCE) if compared.follows else np.array(USUAL_CHANCE)
    measures, table = measures[:, :-1], np.empty((3, len(compared.keyframes)))
    shortlisted = _unrelated(compared, graph)
    for kind in (~compared.todays, compared.todays):
        if kind.any():
            ordered = np.sort(np.column_stack([measures[:, kind & shortlisted], chance]))
            last = ordered.shape[1] - 1
            chance = ordered[:, last // 2]
            own = (ordered[0, last * 5 // 6] - ordered[0, last // 6]) / 2  # a robust deviation
            variance = OWN_SPREAD * own**2 + (1 - OWN_SPREAD) * (USUAL_SPREAD * chance[0]) ** 2
            above = measures[:, kind] - chance[:, None]
            table[:2, kind] = above / max(math.sqrt(variance), LEAST_SPREAD)
            table[2, kind] = above[0]
    return table


def _unrelated(compared: Comparison, graph: Map) -> np.ndarray:
    """Say which keyframes measure chance: the shortlist, less any that plainly show this view."""
    chosen = np.arange(len(compared.keyframes)) < compared.shortlisted
    likeness = np.where(chosen, compared.matches.likeness[:-1], 0)
    best = np.argsort(-likeness)[:OWN_VIEWS]
    if len(best) and likeness[best[0]] >= STEP:
        around = graph.around(compared.keyframes[best[0]].place)
        for which in best.tolist():
            beside = abs(around.get(compared.keyframes[which].place, FLANK)) < FLANK
            chosen[which] &= not (beside or likeness[which] >= STEP)
    return chosen


def _clashes(compared: Comparison, views: list[int]) -> np.ndarray:
    colours, clashes = Colours(compared.view.picture), np.zeros(len(views))
    clashes[:COLOURED] = [colours.clash(compared.keyframes[view]) for view in views[:COLOURED]]
    return clashes


def _flanks(around: dict[int, int], fits: dict[int, float]) -> float:
    """Return the mean of the flanks that were compared, drawn towards 0 if they are few."""
    margins = [fits[place] for place in around.keys() & fits.keys() if abs(around[place]) >= FLANK]
    return sum(margins) / (len(margins) + 0.5)
