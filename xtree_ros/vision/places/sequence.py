"""Match the last few views against runs of keyframes, at several speeds."""

from __future__ import annotations

import numpy as np

SPEEDS = (1.0, 0.0, 0.5, 0.7, 1.4, 2.0, 3.0)  # keyframes passed per view
OTHER_SPEED = 0.02  # what it costs to differ from the speed at which the keyframes were made
LIKENESS = 0.55  # how much of a keyframe's likeness to all the recent views is discounted
EVEN_ODDS = 0.1  # the score of a run of ten views that is as likely right as wrong
LEAST_AGREEMENT = 0.06  # with less, even the best run is more likely wrong than right
ALIKE = 0.3  # views of different places hardly ever agree more than this


def sequence_scores(rows: np.ndarray) -> np.ndarray:
    """Score each keyframe as the end of a run. `rows` is views, newest first, by keyframes.

    A keyframe that resembles all the views alike says little about where the robot is, so part of
    that likeness is taken off. Not all of it, or a robot that stands still would match nothing.
    """
    views, count = rows.shape
    reach = int(max(SPEEDS) * views)
    padded = np.zeros((views, reach + count), np.float32)
    centred = np.subtract(rows, rows.mean(axis=1, keepdims=True), out=padded[:, reach:])
    centred -= np.float32(LIKENESS * min(1, (views - 1) / 9)) * centred.mean(axis=0)
    runs = np.lib.stride_tricks.sliding_window_view(padded, count, axis=1)
    ago = np.arange(views)
    starts = reach - (np.outer(SPEEDS, ago) + 0.5).astype(int)
    scores = runs[ago, starts].sum(axis=1) / np.float32(views)
    scores[1:] -= OTHER_SPEED
    return scores.max(axis=0)


def confidence(run: float, agreement: float, views: int) -> float:
    """Return how sure a match is, from 0 to 1.

    `run` is the match's sequence score over so many views, and `agreement` is the present view's
    own with it. Both compare concepts, not pixels, so one scale serves every camera.
    """
    chance = EVEN_ODDS * (10 / min(views, 10)) ** 0.5  # short runs fit more easily by luck
    evidence = (run + 0.1 * agreement) / chance + max(0.0, agreement - ALIKE) / EVEN_ODDS
    evidence = min(evidence, agreement / LEAST_AGREEMENT)  # a good run ends when the route is left
    return 1 - 1 / (1 + max(0.0, evidence) ** 3)
