"""For each frame of one recording, name the frame of another that shows the same place.

Prints CSV: query,match,score,novelty. Frames are numbered from 0.
"""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from functools import partial

import numpy as np

from xtree_ros.cli.options import add_settings, given_settings
from xtree_ros.offline.reading import GoodFrames, read_ahead
from xtree_ros.offline.terminal import progress_bar, warn
from xtree_ros.sources.finding import one_source
from xtree_ros.sources.recording import Choices
from xtree_ros.vision.routes import match_routes


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("ref", metavar="REF", help="the route to remember: a bag, a video or an image folder")
    add("query", metavar="QUERY", help="the route to look up in it")
    add("--topic", metavar="T", help="which image topic to read, if the bags have several")
    add("--query-topic", metavar="T", help="the topic in QUERY, if that is another")
    add_settings(parser)


def run(args: argparse.Namespace) -> int:
    colour = args.max_colours != 0
    ref = _open(args.ref, args.topic, colour)
    query = _open(args.query, args.query_topic or args.topic, colour)
    places = match_routes(_pixels(ref), _pixels(query), **given_settings(args))
    printed = 0

    def print_row(match: int = -1, score: float = np.nan, novelty: float = np.nan) -> None:
        nonlocal printed
        if not printed:
            print("query,match,score,novelty")
        print(f"{printed},{match},{score:.6f},{novelty:.6f}")
        printed += 1

    for index, place in enumerate(places):
        while printed < query.number(index):
            print_row()  # a bad frame
        match = -1 if place.match is None else ref.number(place.match.frame)
        print_row(match, place.score, place.novelty)
    while printed < query.good + query.bad:
        print_row()
    return 0


def _open(path: str, topic: str | None, colour: bool) -> GoodFrames:
    recording = one_source(path).open(Choices(topic, colour=colour, needs_times=False))
    return GoodFrames(recording, partial(warn, path))


def _pixels(frames: GoodFrames) -> Iterator[np.ndarray]:
    recording = frames.recording
    for _, pixels in progress_bar(recording.path.name, recording.length, read_ahead(iter(frames))):
        yield pixels
