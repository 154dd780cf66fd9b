"""A route's second pass, after a restart with the map of its first."""

from __future__ import annotations

import time
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.common import heading, row
from benchmarks.places import courses
from benchmarks.places.courses import Course, Robot
from xtree_ros.vision.places.place import Place
from xtree_ros.vision.routes import match_routes

LATE = 3  # the second pass starts this many frames late
FIGURES = "Recall", "Precision", "Known, called new"
NEW_GROUND = "New ground, sent", "New ground, called new"
SCORES = [0, 0.1, 0.5, 0.9, 0.99, 1.001]
START_EVERY, START_FRAMES = 4, 10  # a start is tried at every fourth frame, for ten frames


class Answers(NamedTuple):
    """For each frame of a second pass: whether its match is right, and what was said of it."""

    right: np.ndarray
    sent: np.ndarray
    new: np.ndarray

    @classmethod
    def of(cls, robot: Robot, places: Sequence[Place]) -> Answers:
        sent, novelty = np.transpose([(place.revisit, place.novelty) for place in places])
        return cls(robot.right(places), sent > 0, novelty >= 0.5)


def all_routes(data: Path) -> list[Course]:
    return [*(courses.route(data, name) for name in courses.ROUTES), courses.kitchen(data)]


def halves(route: Course) -> list[np.ndarray]:
    return np.array_split(route.passes[0], 2)


def whole(route: Course, answers: Answers) -> tuple[float, float, float]:
    """Return the recall, the precision, and the share of known frames that are called new."""
    known = route.known(route.passes[1][LATE:], route.passes[0])
    found = answers.right & answers.sent
    precision = found.sum() / answers.sent.sum() if answers.sent.any() else np.nan
    return found[known].mean(), precision, answers.new[known].mean()


def new_ground(route: Course, by_half: Sequence[Answers]) -> tuple[float, float]:
    """Return the shares of the frames off each taught half that are sent, and called new."""
    parts = [
        np.array([answers.sent, answers.new])[:, ~route.known(route.passes[1][LATE:], half)]
        for half, answers in zip(halves(route), by_half, strict=True)
    ]
    sent, new = np.concatenate(parts, axis=1).mean(axis=1)
    return sent, new


def recall_at_1(route: Course, matches: np.ndarray) -> float:
    """Score single frames, which get half a revisit's tolerance on a route with one path."""
    first, second = route.passes
    right = np.array([route.apart(frame, first) for frame in second])
    right = right <= (0.5 if route.name in courses.ROUTES else 1)
    return float(right[np.arange(len(second)), matches][right.any(axis=1)].mean())


def wrong_starts(robot: Robot, frames: np.ndarray) -> list[bool]:
    """Start frozen here and there along some frames, and say if each first revisit is wrong."""
    wrong = []
    for start in range(0, len(frames), START_EVERY):
        robot.encoder.places.begin_route()
        places = (robot.see(frame, remember=False) for frame in frames[start:][:START_FRAMES])
        first = next((place for place in places if place.revisit), None)
        wrong.append(first is not None and not robot.right([first])[0])
    return wrong


def report(data: Path) -> None:
    names = *FIGURES, "Recall, frozen", *NEW_GROUND, "Wrong starts", "Sent on the first pass"
    heading("After a restart", *names, "Recall@1", "CPU ms a frame")
    scored: list[tuple[float, bool]] = []
    for route in all_routes(data):
        (first, second), runs, starts = route.passes, [], []
        for taught in (first, *halves(route)):
            teacher = Robot(route)
            sent = sum(place.revisit for place in teacher.drive(taught))
            robot = teacher.restarted()
            places = robot.drive(second[LATE:], remember=False)
            runs.append(Answers.of(robot, places))
            if route.name in courses.ROUTES:
                scored += zip([place.score for place in places], runs[-1].right, strict=True)
            starts += wrong_starts(robot, second)
            if taught is first:
                robot, began, first_pass = teacher.restarted(), time.process_time(), sent
                learning = Answers.of(robot, robot.drive(second[LATE:]))
                spent = 1e3 * (time.process_time() - began) / len(learning.sent)
        single = match_routes(*([route.frames[i] for i in p] for p in route.passes), history=1)
        recall = recall_at_1(route, np.array([p.match.frame if p.match else 0 for p in single]))
        figures = *whole(route, learning), whole(route, runs[0])[0], *new_ground(route, runs[1:])
        row(route.name, *figures, f"{sum(starts)} of {len(starts)}", first_pass, recall, spent)

    heading("Score", "Frames", "Mean score", "Right")
    scores, right = np.transpose(scored)
    for low, high in pairwise(SCORES):
        chosen = (scores >= low) & (scores < high)
        band = f"{low:g} to {min(high, 1):g}"
        row(band, chosen.sum(), scores[chosen].mean(), right[chosen].mean())
