"""What a recording says as a patrol: its events, its route and the places that it passed."""

from __future__ import annotations

import json
import math
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from xtree_ros.offline.csv_text import as_text, csv_line
from xtree_ros.offline.thumbnails import data_address
from xtree_ros.vision.places.changes.event import Event
from xtree_ros.vision.places.map import Map
from xtree_ros.vision.places.place import Place
from xtree_ros.vision.places.poses import Pose

EVENTS = "events.jsonl"  # in a piece
ROUTE = "route.json"  # likewise
SPACING = 0.1  # metres between two points of a route
COLUMNS = (
    "event id kind passes accepted recording frame stamp_ns place_name "
    "pose_frame x y yaw object_x object_y left top right bottom"
)


class PatrolWriter:
    """Adds one recording's patrol to its piece. Call `finish` at the end."""

    def __init__(self, folder: Path, recording: str) -> None:
        self._folder, self._recording = folder, recording
        self._passed: set[int] = set()
        self._routes: dict[str, list[tuple[float, float]]] = {}

    def add(self, place: Place, pose: Pose | None) -> None:
        if place.revisit and place.match:
            self._passed.add(place.match.place)
        if pose:
            route = self._routes.setdefault(pose.frame, [pose[:2]])
            if math.dist(route[-1], pose[:2]) >= SPACING:
                route.append(pose[:2])

    def add_event(self, event: Event, frame: int) -> None:
        """`frame` is the recording's own number for the event's frame."""
        entry = event.facts() | {
            "recording": self._recording,
            "frame": frame,
            "outline_before": event.outline_before.round(3).tolist(),
            "before": data_address(event.before),
            "after": data_address(event.after),
        }
        with (self._folder / EVENTS).open("a") as file:
            print(json.dumps(entry), file=file)

    def finish(self) -> None:
        (self._folder / EVENTS).touch()
        travelled = {"passed": list(self._passed), "routes": self._routes}
        (self._folder / ROUTE).write_text(json.dumps(travelled))


class Patrol(NamedTuple):
    """The patrol of a whole run.

    Attributes:
        events: Each one's facts and pictures, in the order of the frames that show them.
        routes: TF frames, each with positions as x + iy.
        taught: The ids of the places that the run began with.
        missed: Those that it did not come near.
    """

    events: list[dict[str, Any]]
    routes: list[tuple[str, np.ndarray]]
    taught: Collection[int]
    missed: Collection[int]

    @classmethod
    def read(cls, pieces: Sequence[Path], graph: Map, first_new_id: int) -> Patrol:
        events: list[dict[str, Any]] = []
        routes: list[tuple[str, np.ndarray]] = []
        visited: set[int] = set()
        for piece in pieces:
            lines = (piece / EVENTS).read_text().splitlines()
            events += sorted(map(json.loads, lines), key=lambda event: event["frame"])
            travelled = json.loads((piece / ROUTE).read_text())
            routes += [(frame, np.array(xy) @ [1, 1j]) for frame, xy in travelled["routes"].items()]
            for place in travelled["passed"]:
                visited.update(graph.around(place).near)
        taught = {place for place in graph.places if place < first_new_id}
        return cls(events, routes, taught, taught - visited)

    def table(self) -> bytes:
        """Return the events as CSV."""
        lines = (csv_line(number, *_cells(event)) for number, event in enumerate(self.events, 1))
        return f"{COLUMNS.replace(' ', ',')}\n{''.join(lines)}".encode(errors="replace")


def _cells(event: dict[str, Any]) -> Iterable[object]:
    outline = np.array(event["outline"])
    return (
        *(event[name] for name in ("id", "kind", "passes")),
        int(event["accepted"]),
        *(event[name] for name in ("recording", "frame", "stamp_ns")),
        *(as_text(event[name]) for name in ("place_name", "pose_frame")),
        *(event["pose"] or [math.nan] * 3),
        *(event["position"] or [math.nan] * 2),
        *outline.min(axis=0).tolist(),
        *outline.max(axis=0).tolist(),
    )
