"""Patrols of the Gazebo house, each after a restart and with learning on."""

from __future__ import annotations

import cmath
import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from pathlib import Path

import cv2
import numpy as np

from benchmarks.common import heading, row
from benchmarks.gazebo_boxes import Box, record_with
from benchmarks.gazebo_laps import BARRIER, frame_path
from benchmarks.gazebo_starts import free_poses
from benchmarks.places.gazebo import Laps
from benchmarks.surfaces.house_truth import FOCAL_LENGTH, LENS, MOUNT, House
from xtree_ros import ConceptEncoder
from xtree_ros.vision.geometry import Geometry
from xtree_ros.vision.places.changes.event import Event
from xtree_ros.vision.places.poses import Pose

EVERY = 3  # of these frames one is played, which is as often as the map is searched
NEW = (
    Box("suitcase", 8.4, 1.45, 0.3, 0.5, 0.7, "0.15 0.2 0.5"),
    Box("bin", 14.5, 4.2, 0.45, 0.45, 0.8, "0.15 0.5 0.2"),
    Box("carton", 9.6, 5.05, 0.5, 0.5, 0.5, "0.7 0.52 0.3"),
    Box("heater", 5.4, 5.55, 0.25, 0.5, 0.65, "0.2 0.2 0.2"),
    Box("laundry", 1.1, 2.7, 0.55, 0.45, 0.55, "0.9 0.9 0.85"),
)
# The x and y that rooms lie between, and the gains of blue, green and red in them.
LIGHTS = ((12, 17, 0, 7), (0.5, 0.5, 0.5)), ((4, 8, 2.4, 7), (0.65, 0.75, 0.85))
UNCHANGED = 10
DAYS = 30
MOST_BOXES = 8  # with so many in the house, the day's change is that the oldest goes
BESIDE_THE_WAY = 0.55, 0.9  # metres
APART = 2.0  # metres between two boxes
SAME = 1.0  # metres from an event to the change that it is taken to show
Edit = Callable[[np.ndarray, Pose], np.ndarray]


def patrol(
    model: ConceptEncoder,
    laps: Laps,
    lap: int,
    edit: Edit = lambda frame, _: frame,
    localised: bool = True,
    first: int = 0,
) -> tuple[ConceptEncoder, list[Event]]:
    """Restart, drive a lap, and return the encoder and the events."""
    encoder = ConceptEncoder.from_state(model.state())
    events: list[Event] = []
    encoder.geometry = Geometry(LENS, MOUNT)
    for entry in laps[lap][first::EVERY]:
        pose = Pose(entry["x"], entry["y"], entry["yaw"])
        frame = edit(np.asarray(cv2.imread(frame_path(laps.folder, int(entry["frame"])))), pose)
        step = encoder.step(frame, round(entry["seconds"] * 1e9), pose if localised else None)
        events += step.place.events
    return encoder, events + encoder.places.finish_events()


def lit(house: House, frame: np.ndarray, pose: Pose) -> np.ndarray:
    """Change the light on all that lies in two rooms, also where they are seen through a door."""
    x, y = np.reshape([box.corners for box in house.boxes], (-1, 2, 3)).mean(axis=1).T[:2]
    gains = np.ones((len(house.boxes), 3), np.float32)
    for (left, right, bottom, top), gain in LIGHTS:
        gains[(left < x) & (x < right) & (bottom < y) & (y < top)] = gain
    seen = gains[house.seen(*pose[:3], 45, 60)]
    return (frame * cv2.resize(seen, frame.shape[1::-1])).astype(np.uint8)


def patrols(folder: Path) -> None:
    """The house is taught with the barrier in it, which has gone on the patrol."""
    record_with(NEW, folder / "patrol")
    laps, changed = Laps(folder), Laps(folder / "patrol")
    truth = {box.name: (box.x, box.y) for box in NEW} | {"barrier": BARRIER}
    taught, _ = patrol(ConceptEncoder(), laps, -1)
    light = partial(lit, House(box.corners for box in NEW))
    for localised in (True, False):
        heading(f"Events, with{'' if localised else 'out'} a localiser", "Kind", "Metres off")
        for event in patrol(taught, changed, 0, light, localised)[1]:
            off = {name: math.dist(event.position or (99, 99), at) for name, at in truth.items()}
            nearest = min(off, key=off.__getitem__)
            row(*((nearest, event.kind, off[nearest]) if event.position else ("?", event.kind, "")))

    encoder, count = patrol(ConceptEncoder(), laps, 0)[0], 0
    for day in range(UNCHANGED):
        encoder, events = patrol(encoder, laps, _lap_of(day, laps), first=day % EVERY)
        count += len(events)
    print(f"\n{UNCHANGED} unchanged patrols gave {count} events")


def _lap_of(day: int, laps: Laps) -> int:
    """Take turns among the plain laps after the first. The last lap has the barrier."""
    return 1 + day % (len(np.unique(laps.table["lap"])) - 2)


def with_boxes(house: House, boxes: Sequence[Box], frame: np.ndarray, pose: Pose) -> np.ndarray:
    """Draw boxes into a frame, the furthest first. One whose middle is hidden is left out."""
    eye = complex(*pose[:2]) + cmath.rect(MOUNT.position[0], pose.yaw)
    for box in sorted(boxes, key=lambda box: -abs(complex(box.x, box.y) - eye)):
        away = complex(box.x, box.y) - eye
        x, y, z = np.transpose(list(product(*np.reshape(box.corners, (2, 3)).T)))
        seen = (x + 1j * y - eye) / cmath.rect(1, pose.yaw)
        hidden = house.ranges(eye.real, eye.imag, np.array([cmath.phase(away)]))[0][0] < abs(away)
        if hidden or seen.real.min() < 0.1:
            continue
        offsets = np.column_stack([-seen.imag, MOUNT.position[2] - z]) / seen.real[:, None]
        rows, columns = frame.shape[:2]
        pixels = np.rint((columns / 2, rows / 2) + FOCAL_LENGTH * columns * offsets).astype(
            np.int32
        )
        bgr = 255 * np.array(box.rgb.split()[::-1], float)
        cv2.fillConvexPoly(frame, cv2.convexHull(pixels), (0.8 * bgr).tolist())
        cv2.fillConvexPoly(frame, cv2.convexHull(pixels[z > 0]), bgr.tolist())
    return frame


def days(folder: Path) -> None:
    """Each day one box comes or goes. They are drawn into the recorded laps."""
    laps, house, rng = Laps(folder), House(), np.random.default_rng(0)
    way = laps[0]["x"] + 1j * laps[0]["y"]
    low, high = BESIDE_THE_WAY
    spots = (at for at in free_poses() if low < abs(way - complex(*at[:2])).min() < high)
    encoder, _ = patrol(ConceptEncoder(), laps, 0)
    taught = len(encoder.places)
    boxes: list[Box] = []
    changes: list[Box] = []
    ages: list[list[int]] = []  # for each day, how old the changes were that its events showed
    for day in range(DAYS):
        if len(boxes) == MOST_BOXES:
            changes.append(boxes.pop(0))
        else:
            others = [*boxes, *changes[-3:]]
            x, y, _ = next(
                a for a in spots if all(math.dist(a[:2], b[1:3]) > APART for b in others)
            )
            rgb = " ".join(map(str, rng.uniform(0.05, 0.95, 3)))
            boxes.append(Box("", x, y, 0.45, 0.45, rng.uniform(0.5, 0.75), rgb))
            changes.append(boxes[-1])
        edit = partial(with_boxes, house, boxes)
        encoder, events = patrol(encoder, laps, _lap_of(day, laps), edit, first=day % EVERY)
        ages.append([_age(event, changes) for event in events])
    heading(f"Over {DAYS} days", "")
    row("Changes that were reported on their first day", sum(0 in day for day in ages))
    row("Events", sum(map(len, ages)))
    row("Of those, for no change of the last three days", sum(a > 2 for day in ages for a in day))
    row(f"The ages of day {DAYS}'s events, in days", str(sorted(ages[-1])))
    row("Keyframes", f"{taught} to {len(encoder.places)}")


def _age(event: Event, changes: Sequence[Box]) -> int:
    near = (math.dist(event.position or (99, 99), box[1:3]) < SAME for box in reversed(changes))
    return next((age for age, is_near in enumerate(near) if is_near), DAYS)
