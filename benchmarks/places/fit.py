"""Fit `xtree_ros/vision/places/tuning.py`, and show how well the fit carries over to other routes.

python -m benchmarks places.fit DATA LAPS [--leave-out] [--ablate]

It records many short drives under the present tuning, and then fits to them. `places/michigan` is
never used.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.common import data_parser, heading, row
from benchmarks.places import cameras, courses
from benchmarks.places.loss import Replay
from benchmarks.places.trials import Trial, record, trials
from xtree_ros.vision.places.tuning import FITTED, Tuning

ROUNDS = 6  # of the optimiser
CUES = Tuning._fields[: Tuning._fields.index("slope")]
SITES = (
    "Corridor",
    "Gardens",
    "Nordland",
    "Kitchen",
    "laps/hall",
    "laps/office",
    "Gazebo",
    "Warehouse",
)


def recorded(data: Path, laps: Path) -> Iterator[Trial]:
    """Yield the trials of every course. Videos are played at about five frames a second."""
    for name in courses.ROUTES:
        route = courses.route(data, name)
        yield from trials(route, *route.passes)
    corridor, deck = courses.route(data, "Corridor"), cameras.photographed_deck(data)
    corridor = replace(corridor, name="Corridor, deck", frames=list(map(deck, corridor.frames)))
    yield from trials(corridor, *corridor.passes)
    for course in (courses.kitchen(data), courses.aisles()):
        yield from trials(course, *(frames[::2] for frames in course.passes))
    hall = courses.laps(data, "hall")
    first, second = (np.r_[hall.passes[lap], hall.passes[lap + 5]][::4] for lap in (0, 3))
    yield from trials(hall, first, second)
    office = courses.laps(data, "office")
    first, second = (np.r_[office.passes[a], office.passes[b]][::3] for a, b in ((0, 3), (1, 5)))
    yield from trials(office, first, second)
    house = courses.house(laps, every=3)
    yield from trials(house, house.passes[0], house.passes[2])
    robot = courses.Robot(house, learn=False)
    robot.teach(house.passes[0])
    for frame in np.array_split(house.passes[-1], 2)[0]:
        yield record(robot.restarted(), "put down", np.array([frame]))


def leave_out(everything: list[Trial], tuning: Tuning) -> None:
    """Fit on without each site. This is no held-out test, since `tuning` has seen every site."""
    names = "Found", "Wrong", "Found, fitted without it", "Wrong, fitted without it"
    heading("Site", *names, title="Shares of the trials' steps")
    for site in SITES:
        own = Replay([trial for trial in everything if trial.course.startswith(site)])
        rest = Replay([trial for trial in everything if not trial.course.startswith(site)])
        figures = *own.found_and_misled(tuning), *own.found_and_misled(rest.fitted(tuning, ROUNDS))
        row(site, *(f"{figure:.3f}" for figure in figures))


def ablate(replay: Replay, tuning: Tuning) -> None:
    heading("Fitted again without", "Loss")
    row("nothing", f"{replay.loss(tuning):.3f}")
    for cue in CUES:
        row(cue, f"{replay.loss(replay.fitted(tuning, ROUNDS, [cue])):.3f}")


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("laps", type=Path, help="a folder from gazebo_laps and gazebo_starts")
    parser.add_argument("--leave-out", action="store_true", help="fit without each site in turn")
    parser.add_argument("--ablate", action="store_true", help="fit without each cue in turn")
    args = parser.parse_args()
    everything = list(recorded(args.data, args.laps))
    replay = Replay(everything)
    tuning = replay.fitted(FITTED, ROUNDS)
    print(f"Loss: {replay.loss(FITTED):.3f} as it is, and {replay.loss(tuning):.3f} with")
    for name, value in tuning._asdict().items():
        print(f"    {name}: float = {value:.2f}")
    if args.leave_out:
        leave_out(everything, tuning)
    if args.ablate:
        ablate(replay, tuning)


if __name__ == "__main__":
    main()
