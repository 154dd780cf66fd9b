"""The map in service, with learning on: lap after lap, day after day, and through real cameras."""

from __future__ import annotations

from itertools import compress
from pathlib import Path

import numpy as np

from benchmarks.common import heading, row
from benchmarks.places import cameras, courses
from benchmarks.places.courses import Edit, Robot
from benchmarks.places.restart import LATE, all_routes

DAYS = 30
OVER_BUDGET = 1.2
MISLABELLED = range(1025, 1130)  # of laps/office: later laps log the same views 0.1 laps earlier


def laps(data: Path) -> None:
    names = "Recall", "Precision", "Second lap", "Last lap", "Keyframes against the first laps'"
    heading("In one run", *names)
    for name in ("hall", "office"):
        course = courses.laps(data, name)
        robot, places, first_laps = Robot(course), [], 0
        known, recalls = np.zeros(len(course.frames), bool), []
        for number, lap in enumerate(course.passes):
            before, answers = len(robot.encoder.places), robot.drive(lap)
            places += answers
            if number and course.known(lap[-1:], course.passes[number - 1])[0]:
                known[lap] = True
                recalls.append(robot.recall_and_precision(answers)[0])
            else:
                first_laps += len(robot.encoder.places) - before
        growth = len(robot.encoder.places) / first_laps
        figures = robot.recall_and_precision(places, known)
        row(course.name, *figures, recalls[0], recalls[-1], growth)
        if name == "office":
            sound = np.array([not (p.match and p.match.frame in MISLABELLED) for p in places])
            figures = robot.recall_and_precision(list(compress(places, sound)), known[sound])
            row("The same, without matches to its mislabelled frames", *figures, "", "", "")


def another_day(rng: np.random.Generator) -> Edit:
    """Give a day its own exposure, and each frame its own noise."""
    gain = rng.uniform(0.8, 1.1)

    def edit(frame: np.ndarray) -> np.ndarray:
        noise = 2 * rng.standard_normal((*frame.shape[:2], 1), np.float32)
        return (frame * np.float32(gain) + noise).clip(0, 255).astype(np.uint8)

    return edit


def days(data: Path) -> None:
    later = "Pose and name, day 1", "Day 30", "Of those, wrong", "Within 2 deviations", "Keyframes"
    heading("Route", "With no restart", "Precision", *later)
    for route in all_routes(data):
        (first, second), robot = route.passes, Robot(route)
        robot.drive(first)
        at_once = robot.recall_and_precision(robot.drive(second), route.known(second, first))

        robot, rng, counts = Robot(route), np.random.default_rng(0), []
        robot.teach(first, "taught")
        taught = len(robot.encoder.places)
        for _ in range(DAYS):
            robot = robot.restarted()
            answers = robot.drive(second, edit=another_day(rng))
            posed = [place for place in answers if place.pose and place.match and place.match.name]
            counts.append(len(posed))
        errors = robot.errors(posed)
        honest = np.mean(errors[:, 0] <= 2 * errors[:, 2])
        wrong = np.sum(errors[:, 0] > route.metres)
        sizes = f"{taught} to {len(robot.encoder.places)}"
        row(route.name, *at_once, counts[0], counts[-1], wrong, honest, sizes)


def small_maps(data: Path) -> None:
    heading("Small maps", "Recall", "Precision")
    months, figures = courses.michigan(data), []
    for taught in months.passes:
        robot = Robot(months)
        robot.drive(taught)
        robot = robot.restarted()
        others = np.concatenate([month for month in months.passes if month is not taught])
        figures.append(robot.recall_and_precision(robot.drive(others)))
    row("Michigan, each month taught in turn", *np.mean(figures, axis=0))

    corridor, gardens = (courses.route(data, name) for name in ("Corridor", "Gardens, night"))
    robot = Robot(corridor)
    robot.teach(corridor.passes[0])
    needed = len(robot.encoder.places) + len(gardens.passes[0])
    robot = Robot(corridor, max_keyframes=round(needed / OVER_BUDGET))
    robot.teach(corridor.passes[0], "corridor")
    elsewhere = iter(gardens.frames)
    robot.drive([0] * len(gardens.passes[0]), edit=lambda _: next(elsewhere))
    robot = robot.restarted()
    answers = robot.drive(corridor.passes[1][LATE:])
    row("Corridor, named, in a map 20% over its budget", *robot.recall_and_precision(answers))


def report(data: Path) -> None:
    laps(data)
    small_maps(data)
    days(data)


def report_cameras(data: Path) -> None:
    """Spoil the second pass, or both, of three routes."""
    deck = cameras.photographed_deck(data)
    troubles = {
        "Nothing": (None, None),
        "A deck over the bottom third": (deck, deck),
        "The deck, added after teaching": (None, deck),
        "Projector dots": (cameras.dots, cameras.dots),
        "Dirt, after teaching": (None, cameras.dirt),
        "Rolled by 25 degrees, after teaching": (None, cameras.rolled(25)),
        "Tilted down by 15 degrees, after teaching": (None, cameras.pitched(15)),
        "Tilted up": (None, cameras.pitched(-15)),
    }
    names = "Corridor", "Gardens, other side", "Gardens, both"
    routes = [courses.route(data, name) for name in names]
    heading("Recall, precision and change", *(route.name for route in routes))
    for name, (first, second) in troubles.items():
        cells = []
        for route in routes:
            robot = Robot(route)
            robot.drive(route.passes[0], edit=first)
            robot = robot.restarted()
            places = robot.drive(route.passes[1][LATE:], edit=second)
            changed = np.mean([place.change >= 0.5 for place in places])
            recall, precision = robot.recall_and_precision(places)
            cells.append(f"{recall:.2f}, {precision:.2f}, {changed:.2f}")
        row(name, *cells)
