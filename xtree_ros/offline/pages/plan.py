"""A plan of the floor, as SVG: the map's places, a route, and numbered marks."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from xtree_ros.offline.pages.markup import Html, tag
from xtree_ros.vision.places.editing import stretches
from xtree_ros.vision.places.map import Map

WIDTH = 1000  # of the drawing, in its own units
MOST_HEIGHT = 620
BORDER = 60
LEAST_METRES = 2.0  # that the drawing spans
MOST_LABELS = 60  # with more, marks are small dots, and stretches are not named
LONGEST_LABEL = 30  # letters
JUMP = 3.0  # metres between two poses of a route, which are then not joined
GREY = "#b4bcc8"
BLUE = "#2563c9"
ORANGE = "#e08a00"
PINK = "#d6246e"


class Mark(NamedTuple):
    """A numbered point, which links to the element whose id is "event" and its number."""

    number: int
    at: complex
    frame: str
    title: str


class _Projection:
    """From metres to the drawing's units."""

    def __init__(self, points: np.ndarray) -> None:
        low, high = (complex(f(points.real), f(points.imag)) for f in (np.min, np.max))
        size = high - low
        self._middle = (low + high) / 2
        rooms = (WIDTH - 2 * BORDER, size.real), (MOST_HEIGHT - 2 * BORDER, size.imag)
        self.scale = min(room / max(metres, LEAST_METRES) for room, metres in rooms)
        self.height = round(size.imag * self.scale) + 2 * BORDER

    def __call__(self, at: complex) -> tuple[int, int]:
        offset = (at - self._middle) * self.scale
        return round(WIDTH / 2 + offset.real), round(self.height / 2 - offset.imag)


def plan(
    graph: Map,
    routes: Sequence[tuple[str, np.ndarray]] = (),
    marks: Sequence[Mark] = (),
    missed: Collection[int] = (),
) -> Html:
    """Draw what lies in the commonest frame. A route is a frame and positions, as x + iy."""
    poses = {number: place.pose for number, place in graph.places.items() if place.pose}
    frames = Counter(pose.frame for pose in poses.values())
    for name, points in routes:
        frames[name] += len(points)
    if not frames:
        return tag("p", "There is no plan, since no place and no frame has a pose.", css="note")
    ((frame, _),) = frames.most_common(1)
    places = {n: complex(pose.x, pose.y) for n, pose in poses.items() if pose.frame == frame}
    shown_routes = [points for name, points in routes if name == frame]
    marks = [mark for mark in marks if mark.frame == frame]
    all_points = np.concatenate([list(places.values()), *shown_routes, [mark.at for mark in marks]])
    project = _Projection(all_points)
    drawn = [
        _dots(project, (at for n, at in places.items() if n not in missed), GREY),
        _dots(project, (at for n, at in places.items() if n in missed), ORANGE),
        *(_route(project, points) for points in shown_routes),
        *_names(project, graph, places),
        *(_mark(project, mark, small=len(marks) > MOST_LABELS) for mark in marks),
        *_ruler(project),
    ]
    key = [f"The frame is {frame}, with x to the right. Grey dots are the map's places."]
    if missed:
        key.append("Orange ones were not visited.")
    if shown_routes:
        key.append("The route is blue.")
    if marks:
        key.append("Click on a pink mark for its event.")
    picture = tag("svg", drawn, viewBox=f"0 0 {WIDTH} {project.height}", css="plan", role="img")
    return tag("figure", picture, tag("figcaption", " ".join(key)))


def _line(path: str, colour: str, width: float) -> Html:
    style = {"stroke_linecap": "round", "stroke_linejoin": "round", "fill": "none"}
    return tag("path", d=path, stroke=colour, stroke_width=width, **style)


def _dots(project: _Projection, points: Iterable[complex], colour: str) -> Html:
    return _line("".join("M{} {}h0".format(*project(at)) for at in points), colour, 9)


def _route(project: _Projection, points: np.ndarray) -> Html:
    jumps = abs(np.diff(points, prepend=np.inf)) > JUMP
    moves = (
        "{}{} {}".format("M" if jump else "L", *project(at))
        for at, jump in zip(points, jumps, strict=True)
    )
    return _line("".join(moves), BLUE, 2.5)


def _names(project: _Projection, graph: Map, places: dict[int, complex]) -> list[Html]:
    runs = [run for run in stretches(graph, places) if graph.places[run[0]].name]
    texts = []
    for run in runs if len(runs) <= MOST_LABELS else ():
        x, y = project(places[run[len(run) // 2]])
        texts.append(
            tag("text", graph.places[run[0]].name[:LONGEST_LABEL], x=x, y=y - 18, css="name")
        )
    return texts


def _mark(project: _Projection, mark: Mark, small: bool) -> Html:
    x, y = project(mark.at)
    dot = tag("circle", cx=x, cy=y, r=5 if small else 13, fill=PINK, stroke="#fff")
    number = [] if small else [tag("text", str(mark.number), x=x, y=y, fill="#fff")]
    return tag("a", tag("title", mark.title), dot, number, href=f"#event{mark.number}")


def _ruler(project: _Projection) -> list[Html]:
    metres = 10.0 ** math.floor(math.log10(WIDTH / 4 / project.scale))
    length, y = round(metres * project.scale), project.height - 14
    return [
        _line(f"M14 {y}h{length}", "#1c2129", 2),
        tag("text", f"{metres:g} m", x=length + 44, y=y),
    ]
