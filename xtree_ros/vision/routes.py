"""Match one recorded route against another, frame for frame."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from xtree_ros.vision.encoder import ConceptEncoder
from xtree_ros.vision.places.place import Place
from xtree_ros.vision.settings import SPECS


def match_routes(
    reference: Iterable[np.ndarray], query: Iterable[np.ndarray], **settings: Any
) -> Iterator[Place]:
    """Learn and remember all of `reference`, then answer each frame of `query` from it alone.

    `place.match.frame` counts the reference's frames from 0. Nothing is learned from the query,
    so an answer depends on its last `history` frames and on no others.
    """
    encoder = ConceptEncoder(**{"max_keyframes": SPECS["max_keyframes"].high, **settings})
    return follow_route(encoder, reference, query)


def follow_route(
    encoder: ConceptEncoder, reference: Iterable[np.ndarray], query: Iterable[np.ndarray]
) -> Iterator[Place]:
    """Do the same with an encoder that may already have learned something."""
    for number, frame in enumerate(reference):
        if number == encoder.settings.max_keyframes:
            raise ValueError(f"the reference has more than max_keyframes ({number}) frames")
        encoder.places.remember(encoder.process(frame))
    for frame in query:
        yield encoder.places.match(encoder.process(frame, learn=False))
