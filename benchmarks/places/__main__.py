"""What the node publishes on real routes, beside other ways to recognise a place.

python -m benchmarks.places DATA [--peers orb hog dinov2]
"""

from __future__ import annotations

import time
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from benchmarks.common import data_parser, heading, row
from benchmarks.places.peers import PEERS
from benchmarks.places.routes import LATE, ROUTES, Answers, Route
from xtree_ros import ConceptEncoder
from xtree_ros.storage.state import State
from xtree_ros.vision.places.place import Place
from xtree_ros.vision.routes import match_routes

FIGURES = "Recall", "Precision", "Known, called new"
NEW_GROUND = "New ground, sent", "New ground, called new"
PRECISION = {"Nordland": 0.97, "Kitchen": 0.7}  # asked of a peer, where ours is below 0.98
SCORES = [0, 0.1, 0.5, 0.9, 0.99, 1.001]


def play(encoder: ConceptEncoder, frames: Iterable[np.ndarray], learn: bool) -> list[Place]:
    """Show frames at one a second, as `xtree run --fps 1` does."""
    stamped = enumerate(frames)
    return [encoder.step(f, i * 10**9, learn=learn, remember=learn).place for i, f in stamped]


def teach(route: Route, taught: slice) -> tuple[State, int]:
    """Return the model after a first pass, and the false revisits that the pass itself raised."""
    encoder = ConceptEncoder()
    places = play(encoder, route.first[taught], learn=True)
    return encoder.state(), sum(place.revisit for place in places)


def answers_of(route: Route, taught: slice, places: list[Place]) -> Answers:
    """Number each match as a frame of the first pass. One from the second counts as its twin."""
    count = taught.stop - taught.start
    frames = np.array([place.match.frame if place.match else -1 for place in places])
    own = np.minimum(frames - count + LATE, len(route.first) - 1)
    match = np.where(frames < 0, -1, np.where(frames < count, frames + taught.start, own))
    sent, novelty = np.transpose([(place.revisit, place.novelty) for place in places])
    return Answers(match, sent > 0, novelty >= 0.5)


def published(routes: list[Route]) -> None:
    names = *FIGURES, *(f"{name}, learning" for name in FIGURES), *NEW_GROUND
    heading("xtree_ros", *names, "Sent on the first pass", "Recall@1", "CPU ms a frame")
    scored: list[tuple[float, bool]] = []
    for route in routes:
        runs, first_pass, seconds = [], [], []
        for taught in (slice(0, len(route.first)), *route.halves):
            state, sent = teach(route, taught)
            first_pass.append(sent)
            for learn in (False, True) if len(first_pass) == 1 else (False,):
                encoder, began = ConceptEncoder.from_state(state), time.process_time()
                places = play(encoder, route.second[LATE:], learn)
                seconds.append((time.process_time() - began) / len(places))
                runs.append(answers_of(route, taught, places))
                if not learn and route.name != "Kitchen":
                    scored += zip([p.score for p in places], route.right(runs[-1]), strict=True)
        single = match_routes(route.first, route.second, history=1)
        recall = route.recall_at_1(np.array([p.match.frame if p.match else 0 for p in single]))
        figures = *route.whole(runs[0]), *route.whole(runs[1]), *route.new_ground(runs[2:])
        row(route.name, *figures, first_pass[0], recall, 1e3 * seconds[1])

    heading("Score", "Frames", "Mean score", "Right")
    scores, right = np.transpose(scored)
    for low, high in pairwise(SCORES):
        chosen = (scores >= low) & (scores < high)
        row(
            f"{low:g} to {min(high, 1):g}",
            chosen.sum(),
            scores[chosen].mean(),
            right[chosen].mean(),
        )


def peer(name: str, routes: list[Route]) -> None:
    """Give a peer, in hindsight and for each route, its best threshold that is as safe as ours."""
    describe, compare, decide, thresholds = PEERS[name]
    heading(name, *FIGURES, *NEW_GROUND, "Recall@1", "CPU ms a frame")
    describe(routes[0].first[0])  # loads a network
    for route in routes:
        first, began = [describe(frame) for frame in route.first], time.process_time()
        table = compare(first, [describe(frame) for frame in route.second])
        spent = 1e3 * (time.process_time() - began) / len(route.second)
        parts, safe = (slice(0, len(route.first)), *route.halves), [(0.0, *[np.nan] * 4)]
        for threshold in thresholds:
            whole, *halves = (decide(table, taught, threshold) for taught in parts)
            figures = *route.whole(whole), *route.new_ground(halves)
            if figures[1] >= PRECISION.get(route.name, 0.98) and figures[3] <= 0.01:
                safe.append(figures)
        row(route.name, *max(safe), route.recall_at_1(table.argmax(axis=1)), spent)


def main() -> None:
    short = {name.split()[0].split("-")[0].strip(",").lower(): name for name in PEERS}
    parser = data_parser(__doc__)
    parser.add_argument("--peers", nargs="*", choices=short, default=["orb", "hog"])
    args = parser.parse_args()
    routes = [Route(name, args.data / "places") for name in ROUTES]
    published(routes)
    for name in args.peers:
        peer(short[name], routes)


if __name__ == "__main__":
    main()
