"""A model's places, with their names, poses and pictures."""

from __future__ import annotations

from collections.abc import Sequence

from xtree_ros.offline.pages.markup import counted, page, place_figure, tag
from xtree_ros.offline.pages.plan import plan
from xtree_ros.vision.places.editing import stretches
from xtree_ros.vision.places.map import Map

UNNAMED = "(no name)"


def id_range(run: Sequence[int]) -> str:
    """Return a stretch's ids as `xtree map` takes them."""
    return f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0])


def map_page(graph: Map, title: str) -> bytes:
    sections = []
    for run in stretches(graph):
        pictures = (place_figure(graph.keyframes.with_id(place)) for place in run)
        heading = tag("h2", f"{graph.places[run[0]].name or UNNAMED}: {id_range(run)}")
        sections += [heading, tag("div", pictures, css="strip")]
    counts = f"{counted(len(graph.places), 'place')}, {graph.lasting_poses} with a pose."
    key = "Below each picture are its id, and its x and y in metres."
    return page(title, tag("p", f"{counts} {key}"), plan(graph), sections)
