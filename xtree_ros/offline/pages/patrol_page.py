"""The report of a patrol: its route, its events, and the places that it left out."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime, timezone
from typing import Any

from xtree_ros.offline.pages.map_page import UNNAMED, id_range
from xtree_ros.offline.pages.markup import (
    Html,
    counted,
    figure,
    page,
    place_figure,
    position_text,
    tag,
)
from xtree_ros.offline.pages.plan import Mark, plan
from xtree_ros.offline.patrol import Patrol
from xtree_ros.vision.places.changes.log import ACCEPTED_ON
from xtree_ros.vision.places.editing import stretches
from xtree_ros.vision.places.map import Map

FIRST_DATE_NS = 946_684_800 * 10**9  # a stamp before the year 2000 counts from some start instead
LAST_DATE_NS = 7_258_118_400 * 10**9  # and so does one after 2200
MOST_STRETCHES = 200  # that were not visited, and are shown with pictures


def patrol_page(patrol: Patrol, graph: Map, title: str) -> bytes:
    events = list(enumerate(patrol.events, 1))
    marks = [
        Mark(number, complex(*at[:2]), event["pose_frame"], _heading(number, event))
        for number, event in events
        if (at := event["position"] or event["pose"])
    ]
    several = len({event["recording"] for event in patrol.events}) > 1
    cards = tag("div", (_card(number, event, several) for number, event in events), css="cards")
    visited = len(patrol.taught) - len(patrol.missed)
    coverage = f"{visited} of the {len(patrol.taught)} taught places were visited."
    if not patrol.taught:
        coverage = "The run began with no map, so only what changed in the course of it can show."
    return page(
        title,
        tag("p", f"{counted(len(events), 'event')}. {coverage}"),
        tag("h2", "Route"),
        plan(graph, patrol.routes, marks, patrol.missed),
        tag("h2", "Events"),
        cards if events else tag("p", "No change was seen."),
        _not_visited(graph, patrol) if patrol.taught else (),
    )


def _heading(number: int, event: dict[str, Any]) -> str:
    what = "Something has appeared" if event["kind"] == "appeared" else "Something has gone"
    return f"{number}. {what}" + (f": {event['place_name']}" if event["place_name"] else "")


def _card(number: int, event: dict[str, Any], several: bool) -> Html:
    where = "The robot had no pose."
    if event["position"]:
        where = f"It is at {position_text(event['position'])}."
    elif event["pose"]:
        where = f"It was seen from {position_text(event['pose'])}."
    history = "It is new." if event["passes"] == 1 else f"Seen on {event['passes']} passes."
    if event["accepted"]:
        history += " It is now taken as normal."
    elif event["passes"] >= ACCEPTED_ON:
        history += " It stays a change, as the map is frozen."
    when = f"{_time_text(event['stamp_ns'])}, frame {event['frame']}"
    if several:
        when += f" of {event['recording']}"
    before = figure(event["before"], "Before", event["outline_before"])
    return tag(
        "section",
        tag("h3", _heading(number, event)),
        tag("p", f"{where} {history}"),
        tag("p", when, css="note"),
        tag("div", before, figure(event["after"], "After", event["outline"]), css="pair"),
        id=f"event{number}",
        css="card",
    )


def _time_text(stamp_ns: int) -> str:
    if not FIRST_DATE_NS <= stamp_ns < LAST_DATE_NS:
        return f"At {stamp_ns / 1e9:.1f} s"
    return f"{datetime.fromtimestamp(stamp_ns // 10**9, timezone.utc):%Y-%m-%d %H:%M:%S} UTC"


def _not_visited(graph: Map, patrol: Patrol) -> list[Html]:
    runs = stretches(graph, patrol.missed)
    cards = [_stretch(graph, run, number < MOST_STRETCHES) for number, run in enumerate(runs)]
    listing = tag("div", cards, css="cards") if runs else tag("p", "None.")
    return [tag("h2", "Taught places that were not visited"), listing]


def _stretch(graph: Map, run: Sequence[int], with_pictures: bool) -> Html:
    shown = sorted({run[0], run[len(run) // 2], run[-1]}) if with_pictures else []
    return tag(
        "section",
        tag("h3", graph.places[run[0]].name or UNNAMED),
        tag("p", f"{counted(len(run), 'place')}: {id_range(run)}", css="note"),
        tag("div", (place_figure(graph.keyframes.with_id(place)) for place in shown), css="strip"),
        css="card",
    )
