"""Lines, spheres and text as markers. Lengths are in metres, and colours are RGB bytes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import starmap

import numpy as np
from geometry_msgs.msg import Point, Vector3
from numpy.typing import ArrayLike
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

Colour = Sequence[int]
Colours = Colour | np.ndarray  # one for the whole marker, or an array with a row for each item

INK = (225, 228, 235)
GREY = (125, 130, 145)
DARK = (70, 74, 86)
SPACE = 0.45  # the width of a space, as a share of the text's height


def marker_array(*groups: tuple[str, list[Marker]]) -> MarkerArray:
    """Join (TF frame, markers) groups in an array that replaces the one before it."""
    markers = [Marker(action=Marker.DELETEALL)]
    markers[0].header.frame_id = groups[0][0]
    for frame, group in groups:
        for marker in group:
            if marker.points or marker.text:
                # A stamp of 0 asks for the latest transform, whatever the clocks are doing.
                marker.header.frame_id, marker.id = frame, len(markers)
                markers.append(marker)
    return MarkerArray(markers=markers)


def lines(name: str, ends: ArrayLike, width: float, colours: Colours) -> Marker:
    """Draw separate lines, each from one end to the other."""
    if isinstance(colours, np.ndarray):
        colours = colours.repeat(2, axis=0)
    return _points(name, Marker.LINE_LIST, ends, width, colours)


def ribbon(name: str, points: np.ndarray, width: float, colours: np.ndarray) -> Marker:
    """Draw one line through the points. RViz refuses a line through one point, so that is empty."""
    return _points(name, Marker.LINE_STRIP, points if len(points) > 1 else [], width, colours)


def spheres(name: str, centres: ArrayLike, size: float, colours: Colours) -> Marker:
    """Draw a sphere of this diameter at each centre."""
    return _points(name, Marker.SPHERE_LIST, centres, size, colours)


def text(name: str, words: str, at: Iterable[float], height: float, colour: Colour = INK) -> Marker:
    """Centre words on a point, facing the viewer."""
    marker = Marker(ns=name, type=Marker.TEXT_VIEW_FACING, text=words, color=_rgba(*colour))
    marker.scale.x, marker.scale.z = SPACE * height, height
    position = marker.pose.position
    position.x, position.y, position.z = map(float, at)
    return marker


def _points(name: str, kind: int, points: ArrayLike, size: float, colours: Colours) -> Marker:
    marker = Marker(ns=name, type=kind, scale=Vector3(x=float(size), y=float(size), z=float(size)))
    rows = np.asarray(points, float).reshape(-1, 3).tolist()
    marker.points.extend(starmap(_point, rows))
    if isinstance(colours, np.ndarray):
        marker.colors.extend(_rgba(*each) for each in colours.tolist())
        colours = INK
    marker.color = _rgba(*colours)
    return marker


@lru_cache(maxsize=2**14)
def _point(x: float, y: float, z: float) -> Point:
    """Making messages is most of a marker's cost, and most points stay where they were."""
    return Point(x=x, y=y, z=z)


@cache
def _rgba(red: int, green: int, blue: int) -> ColorRGBA:
    return ColorRGBA(r=red / 255, g=green / 255, b=blue / 255, a=1.0)
