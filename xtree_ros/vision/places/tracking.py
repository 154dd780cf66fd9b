"""Follows the robot over the map, from one view to the next."""

from __future__ import annotations

from typing import NamedTuple

from xtree_ros.vision.places.evidence import Experience, Margins, likelihood_ratios
from xtree_ros.vision.places.filter import Belief
from xtree_ros.vision.places.keyframes import Keyframes
from xtree_ros.vision.places.recent import RecentKeyframes
from xtree_ros.vision.places.search import SHORTLIST, Search
from xtree_ros.vision.places.standstill import Standstill
from xtree_ros.vision.places.view import View
from xtree_ros.vision.settings import Settings

UNSURE = 0.1  # with this probability of new ground or more, a view is worth a keyframe


class Sighting(NamedTuple):
    """What one view says about where the robot is."""

    view: View
    search: Search
    belief: Belief
    stepped: bool = False  # whether the view has moved on from the last step's
    twin: int | None = None  # the index of a keyframe that is less than a step away

    @property
    def is_new(self) -> bool:
        """Whether the map lacks this view."""
        return self.twin is None and self.belief.probabilities[-1] >= UNSURE


class Track(NamedTuple):
    """The robot's last step: its view, the belief before and after it, and its number."""

    view: View | None = None
    before: Belief = Belief()
    after: Belief = Belief()
    steps: int = 0


class Tracker:
    """Where the robot is on one route. Nothing of it is saved.

    Attributes:
        standstill: For how long the camera has not moved, once it has seen something.
    """

    def __init__(self, keyframes: Keyframes, settings: Settings) -> None:
        self.standstill: Standstill | None = None
        self._keyframes, self._history = keyframes, settings.history
        self._recent = RecentKeyframes(settings.recent_seconds)
        self._experience = Experience()
        self._track = Track()
        self._at_rest = Track(), 0  # the track and the next keyframe's id when the camera was still

    def locate(self, view: View, now: float) -> Sighting:
        """Search for a live view, weigh the evidence, and update the filter.

        A view that is no step takes the place of the last step's, so it is not counted twice.
        """
        still = self._stands_still(view, now)
        track, keyframes = self._track, self._keyframes
        older, left = self._recent.counts(keyframes, now, track.steps)
        search = Search(
            view, keyframes, older, left, track.after.expected(keyframes.ids), track.view
        )
        stepped = not still and search.stepped()

        margins = Margins.of(search)
        ratios = self._experience.ratios(search, margins, stepped)
        prior = track.after if stepped else track.before
        belief = prior.updated(keyframes.ids, search.at[: search.candidates], ratios, self._history)
        if stepped:
            self._track = Track(view, prior, belief, track.steps + 1)
            self._experience.add_step(search, margins, belief.probabilities[-1] < UNSURE)
            self._experience.keep_only(keyframes.ids)

        twin = search.twin()
        if twin is not None:
            self._recent.in_view(keyframes[twin].id, self._track.steps)
        return Sighting(view, search, belief, stepped, twin)

    def match(self, view: View) -> Sighting:
        """Take a view as a step, by nothing but it and the steps within `history`."""
        keyframes, count = self._keyframes, len(self._keyframes)
        search = Search(view, keyframes, count, count, shortlist=3 * SHORTLIST)
        ratios = likelihood_ratios(Margins.of(search).spreads())
        belief = self._track.after.updated(
            keyframes.ids, search.at, ratios, self._history, carry=False
        )
        self._track = Track(after=belief)
        return Sighting(view, search, belief)

    def made(self, keyframe_id: int, now: float) -> None:
        """Note that the present view has become a keyframe."""
        self._recent.add(keyframe_id, now, self._track.steps)

    def _stands_still(self, view: View, now: float) -> bool:
        """If the camera turns out not to have moved, take back the steps that passers-by caused."""
        standstill = self.standstill
        if standstill and not standstill.blocked:
            self._at_rest = self._track, self._keyframes.next_id
        if not (standstill and standstill.holds(view, now)):
            self.standstill = standstill = Standstill(view, now)
        elif standstill.still:
            self._track, first_id = self._at_rest
            self._keyframes.remove_from(first_id)
            self._recent.remove_from(first_id)
        return standstill.still
