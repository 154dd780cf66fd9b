"""The real routes, and how answers on them are scored."""

from __future__ import annotations

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.common import read_frames

LATE = 3  # the second pass starts this many frames late
# The two passes, the frames by which a revisit may be off, and the same for recall from one frame.
ROUTES = {
    "Corridor": ("corridor/ref", "corridor/query", 4, 2),
    "Gardens, other side": ("gardens/day_right", "gardens/day_left", 4, 2),
    "Gardens, night": ("gardens/day_right", "gardens/night_right", 4, 2),
    "Gardens, both": ("gardens/day_left", "gardens/night_right", 4, 2),
    "Nordland": ("nordland_moving/ref", "nordland_moving/query", 2, 1),
    "Kitchen": ("kitchen/ref", "kitchen/query", 0, 0),
}


class Answers(NamedTuple):
    """For each frame of a second pass: the first pass's frame or -1, and what was said of it."""

    match: np.ndarray
    sent: np.ndarray
    new: np.ndarray


@dataclass
class Route:
    """Two passes along one route."""

    name: str
    folder: Path

    @cached_property
    def first(self) -> list[np.ndarray]:
        return read_frames(self.folder / ROUTES[self.name][0])

    @cached_property
    def second(self) -> list[np.ndarray]:
        return read_frames(self.folder / ROUTES[self.name][1])

    @property
    def halves(self) -> tuple[slice, slice]:
        middle = len(self.first) // 2
        return slice(0, middle), slice(middle, len(self.first))

    def same_place(self, one_frame: bool = False) -> np.ndarray:
        """Say which frames of the first pass are a right answer for each of the second."""
        second, first = np.indices((len(self.second), len(self.first)))
        if self.name != "Kitchen":
            _, _, revisit, single = ROUTES[self.name]
            return abs(second - first) <= (single if one_frame else revisit)
        truth = json.loads((self.folder / "kitchen/ground_truth.json").read_text())
        return np.array([np.isin(first[0], truth[str(i)]) for i in range(len(second))])

    def recall_at_1(self, matches: np.ndarray) -> float:
        same = self.same_place(one_frame=True)
        return float(same[np.arange(len(same)), matches][same.any(axis=1)].mean())

    def right(self, answers: Answers) -> np.ndarray:
        same = self.same_place()[LATE:]
        return same[np.arange(len(same)), answers.match] & (answers.match >= 0)

    def known(self, taught: slice = slice(None)) -> np.ndarray:
        return self.same_place()[LATE:, taught].sum(axis=1) > 0

    def whole(self, answers: Answers) -> tuple[float, float, float]:
        """Return the recall, the precision, and the share of known frames that are called new."""
        known, found = self.known(), self.right(answers) & answers.sent
        precision = found.sum() / answers.sent.sum() if answers.sent.any() else np.nan
        return found[known].mean(), precision, answers.new[known].mean()

    def new_ground(self, by_half: list[Answers]) -> tuple[float, float]:
        """Return the shares of the frames off each taught half that are sent, and called new."""
        parts = [
            np.array([answers.sent, answers.new])[:, ~self.known(half)]
            for half, answers in zip(self.halves, by_half, strict=True)
        ]
        sent, new = np.concatenate(parts, axis=1).mean(axis=1)
        return sent, new
