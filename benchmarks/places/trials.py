"""Short drives of every kind through a course, recorded step by step for `fit`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from benchmarks.places.courses import Course, Robot
from xtree_ros.vision.places.tracking import FilterStep

REPEATS = 5  # of each kind of drive
LONGEST = 110  # places that a stretch of a course has, at most
DRIVE = 50  # places that are passed after a restart
START = 6  # the same in a drive that tests only the first answers
DROPPED = 0.2  # the share of frames that an uneven drive leaves out


class Turn(NamedTuple):
    """One turn of the filter, and the truth about it."""

    step: FilterStep
    apart: np.ndarray  # how far the robot was from each of the step's places; up to 1 is right
    nearest: float  # the same for the nearest place on the map


class Trial(NamedTuple):
    course: str
    kind: str
    turns: list[Turn]


def record(robot: Robot, kind: str, frames: np.ndarray, remember: bool = False) -> Trial:
    """Drive on from a start, with no poses."""
    turns: list[Turn] = []
    places, apart = robot.encoder.places, robot.course.apart
    for frame in frames:
        keyframes = {keyframe.id: robot.shown[keyframe.frame] for keyframe in places.keyframes}
        robot.see(frame, remember)
        steps = places.route.tracker.progress.steps
        if not steps or (turns and turns[-1].step is steps[-1]):
            continue
        if any(turn.step is steps[-1] for turn in turns[-40:]):  # steps were taken back
            while turns[-1].step is not steps[-1]:
                turns.pop()
            continue
        compared = steps[-1].evidence.places
        left = [seen for number, seen in keyframes.items() if number <= max(compared, default=-1)]
        to_compared = apart(frame, np.array([keyframes[place] for place in compared], int))
        turns.append(Turn(steps[-1], to_compared, apart(frame, np.array(left, int)).min(initial=9)))
    return Trial(robot.course.name, kind, turns)


def trials(course: Course, first: np.ndarray, second: np.ndarray) -> Iterator[Trial]:
    """Yield drives along the frames `second`, on maps that are taught from parts of `first`."""
    rng = np.random.default_rng(0)

    def taught(frames: np.ndarray) -> Robot:
        robot = Robot(course, learn=False)
        robot.teach(frames)
        return robot

    def part(frames: np.ndarray, places: int, around: int | None = None) -> np.ndarray:
        length = min(len(frames), round(places * pace))
        if around is None:
            middle = int(rng.integers(len(frames)))
        else:
            middle = int(course.apart(around, frames).argmin())
        return frames[np.clip(middle - length // 2, 0, len(frames) - length) :][:length]

    def uneven(frames: np.ndarray) -> np.ndarray:
        return frames[rng.random(len(frames)) > DROPPED]

    whole = taught(first)
    pace = len(first) / len(whole.encoder.places)  # frames to a place
    for late in range(0, 6, 2):
        yield record(whole.restarted(), "restart", second[late:][: round(DRIVE * pace)], late > 0)
    robot = whole.restarted()
    for kind in ("first day", "next day"):
        robot = robot.restarted()
        yield record(robot, kind, second[: round(LONGEST * pace)], remember=True)
    for repeat in range(REPEATS):
        drive = part(second, DRIVE)
        yield record(
            whole.restarted(), "restart", uneven(drive) if repeat % 2 else drive, repeat < 3
        )
        carried = np.r_[part(second, DRIVE // 4), part(second, DRIVE // 2)]
        if repeat % 2:
            yield record(whole.restarted(), "carried", carried)

        known = part(first, int(rng.integers(20, DRIVE)))
        half = taught(known)
        for end in (known[0], known[-1]):
            yield record(half.restarted(), "half", part(second, DRIVE, around=end), repeat % 2 == 1)
        yield record(half.restarted(), "half", part(second, DRIVE))
        turning_off = np.r_[part(second, START, known[len(known) // 3]), part(second, DRIVE // 3)]
        yield record(half.restarted(), "turning off", turning_off)
        for _ in range(8):
            yield record(half.restarted(), "start", part(second, START))

        for frame in rng.choice(second, 3):
            yield record(whole.restarted(), "standing", np.array([frame]))

        few = rng.choice(first, 5, replace=False)
        seen = np.array([second[course.apart(frame, second).argmin()] for frame in few])
        yield record(
            taught(few).restarted(), "five places", np.r_[seen, seen, rng.choice(second, 3)]
        )

    for known in np.array_split(first, 2):
        robot = taught(known)
        for end in (known[len(known) // 2], known[-1], *rng.choice(first, 2)):
            onwards = np.roll(second, -course.apart(end, second).argmin())
            yield record(robot.restarted(), "half", onwards[: round(1.5 * DRIVE * pace)])
        yield record(Robot(course, learn=False), "first pass", known, remember=True)

    for _ in range(2):
        known = part(first, LONGEST)
        again = part(second, LONGEST, around=known[len(known) // 2])
        yield record(Robot(course, learn=False), "no restart", np.r_[known, again], remember=True)
        robot = taught(known).restarted()
        yield record(robot, "new ground", np.r_[part(second, DRIVE)], remember=True)
        yield record(
            robot.restarted(), "next day", part(second, DRIVE, around=known[len(known) // 2])
        )
