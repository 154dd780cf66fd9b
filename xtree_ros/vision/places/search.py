"""Finds the keyframes that a view may show, and compares it with them in detail."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from xtree_ros.vision.places.alignment import UNIT, Alignment
from xtree_ros.vision.places.descriptor import COLUMNS, ROWS, signatures
from xtree_ros.vision.places.keyframes import Keyframes
from xtree_ros.vision.places.view import NOISE, View

SHORTLIST = 20  # keyframes that are compared in detail because their signatures are the most alike
FEWEST, BEHIND = 10, 2  # and at least these from the present light, and from just behind
STEP = 0.66  # a view that keeps less than this share of its similarity to itself is another view,
TURN = 0.1  # and so is one that has shifted by this much of the frame
APART = 4  # keyframes this far apart along the route show different places


class Search:
    """One view, compared in detail with its shortlist and with the view at the last step.

    Parameters:
        view: The present view.
        keyframes: The map.
        older: How many keyframes, from the first, may have been made in another light.
        count: How many, from the first, may be an answer. The rest are just behind the robot.
        wanted: Indices to compare whatever their signatures say.
        previous: The view at the last step, if there was one.
        shortlist: How many keyframes the signatures choose.

    Attributes:
        at: The indices of the keyframes that were compared, in ascending order.
        ids: Their ids.
        candidates: How many of them, from the first, may be an answer.
        same_light: Which of them were made in the present light.
        missed: Which of them are near misses: away from both the best candidate and the robot.
        alignment: How the view fits each of them, and then `previous`.
        likeness: For each of those, the similarity as a share of the view's own to itself.
        overlap: The likeness of `previous`.
    """

    def __init__(
        self,
        view: View,
        keyframes: Keyframes,
        older: int,
        count: int,
        wanted: Sequence[int] = (),
        previous: View | None = None,
        shortlist: int = SHORTLIST,
    ) -> None:
        self.view, self._previous = view, previous
        cells = keyframes.distinctive(view.cells)
        turns = signatures(cells)
        # Keyframes made in the present light are all more alike, and would crowd out the others.
        share = max(FEWEST, shortlist - older)
        behind = max(BEHIND, share - (count - older))  # a young map has no other near misses
        parts = (0, older, shortlist), (older, count, share), (count, len(keyframes), behind)
        chosen = {index for part in parts for index in keyframes.most_alike(turns, *part)}
        chosen.update(index for index in wanted if 0 <= index < count)
        self.at = np.array(sorted(chosen), np.int64)
        self.ids = keyframes.ids[self.at]
        self.same_light = self.at >= older
        self.candidates = int(self.at.searchsorted(count))

        others = [keyframes[index].descriptor for index in self.at.tolist()]
        self.alignment = Alignment(cells, others + ([previous.stored] if previous else []))
        own = float(np.vdot(cells, view.cells)) / (ROWS * COLUMNS)
        self.likeness = self.alignment.similarity / max(own, 1 / UNIT)
        self.overlap = float(self.likeness[-1]) if previous else 0.0
        self.missed = self.at < max(count, len(keyframes) - APART)
        if self.candidates:
            best = self.at[self.likeness[: self.candidates].argmax()]
            self.missed &= abs(self.at - best) >= APART

    def stepped(self) -> bool:
        """Say whether the view has moved on from the last step's."""
        if self._previous is None:
            return True
        return self.view.sketch.differs(self._previous.sketch, NOISE) and not self._same_view(-1)

    def turn(self) -> float | None:
        """Return the offset from the last step's view, if the two are alike enough to tell."""
        return self.alignment.shift(-1)[0] if self.overlap >= 0.75 * STEP else None

    def twin(self) -> int | None:
        """Return the index of a keyframe that is less than a step from the view, if any is."""
        ranked = np.argsort(-self.likeness[: len(self.at)])[:3].tolist()
        return next((int(self.at[which]) for which in ranked if self._same_view(which)), None)

    def nearest(self, choices: Sequence[int], otherwise: int) -> int:
        """Of some compared keyframes, choose the one seen from closest by, if any is much alike."""

        def closeness(which: int) -> float:
            return self.likeness[which] - (1 - STEP) / TURN * abs(self.alignment.shift(which)[0])

        alike = [which for which in choices if self.likeness[which] >= STEP]
        return max(alike, key=closeness, default=otherwise)

    def _same_view(self, which: int) -> bool:
        return self.likeness[which] >= STEP and max(map(abs, self.alignment.shift(which))) < TURN
