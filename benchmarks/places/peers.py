"""Other ways to recognise a place. Each compares every frame of two passes."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

import cv2
import numpy as np
from skimage.feature import hog

from benchmarks.places.routes import LATE, Answers
from xtree_ros.vision.places.evidence import likelihood_ratios
from xtree_ros.vision.places.filter import NEAR, Belief
from xtree_ros.vision.places.search import APART, SHORTLIST
from xtree_ros.vision.settings import Settings

Describe = Callable[[np.ndarray], Any]
Compare = Callable[[list[Any], Any], np.ndarray]
Decide = Callable[[np.ndarray, slice, float], Answers]
VERIFIED = 5  # frames with the most ORB matches, on which RANSAC is run


def grey(frame: np.ndarray, width: int, height: int) -> np.ndarray:
    small = cv2.resize(frame, (width, height), interpolation=cv2.INTER_AREA)
    return cv2.cvtColor(small, cv2.COLOR_BGR2GRAY)


def describe_hog(frame: np.ndarray) -> np.ndarray:
    return hog(grey(frame, 128, 96), cells_per_block=(2, 2)).astype(np.float32)


def describe_dinov2(frame: np.ndarray) -> np.ndarray:
    """The patch tokens of facebook/dinov2-small at 224x168, averaged in 3x4 cells."""
    import torch

    rgb = cv2.resize(frame, (224, 168), interpolation=cv2.INTER_AREA)[..., ::-1] / 255
    pixels = ((rgb - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]).astype(np.float32)
    with torch.inference_mode():
        tokens = _dinov2()(torch.from_numpy(pixels).permute(2, 0, 1)[None]).last_hidden_state
    return tokens[0, 1:].numpy().reshape(3, 4, 4, 4, -1).mean(axis=(1, 3)).ravel()


@cache
def _dinov2() -> Any:
    import torch
    from transformers import AutoModel

    torch.set_num_threads(1)
    return AutoModel.from_pretrained("facebook/dinov2-small")


def cosines(first: list[np.ndarray], second: list[np.ndarray]) -> np.ndarray:
    """Compare descriptors after taking off the first pass's mean, which helps every one of them."""
    a, b = (np.array(part) - np.mean(first, axis=0) for part in (first, second))
    a, b = (x / (np.linalg.norm(x, axis=1, keepdims=True) + 1e-9) for x in (a, b))
    return b @ a.T


def describe_orb(frame: np.ndarray) -> tuple[np.ndarray, Any]:
    orb = cv2.ORB.create(300, edgeThreshold=19, fastThreshold=7)
    points, descriptors = orb.detectAndCompute(grey(frame, 320, 240), None)
    return np.array([point.pt for point in points], np.float32), descriptors


def inliers(first: list[Any], second: list[Any]) -> np.ndarray:
    """Count the ORB matches that fit one fundamental matrix, for the most promising frames."""
    table = np.zeros((len(second), len(first)))
    for row, (points, descriptors) in zip(table, second, strict=True):
        pairs = [_pairs(descriptors, theirs) for _, theirs in first]
        for index in np.argsort([-len(own) for own, _ in pairs])[:VERIFIED]:
            own, theirs = pairs[index]
            if len(own) >= 8:
                fit = cv2.findFundamentalMat(points[own], first[index][0][theirs], cv2.FM_RANSAC)
                row[index] = 0 if fit[1] is None else np.count_nonzero(fit[1])
    return table


def _pairs(own: Any, theirs: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return the indices of the matches that pass the ratio test."""
    if own is None or theirs is None or len(theirs) < 2:
        return np.empty(0, int), np.empty(0, int)
    distances, nearest = cv2.batchDistance(own, theirs, -1, normType=cv2.NORM_HAMMING, K=2)
    (good,) = (distances[:, 0] < 0.85 * distances[:, 1]).nonzero()
    return good, nearest[good, 0]


def by_threshold(table: np.ndarray, taught: slice, least: float) -> Answers:
    """Send the best frame if it has at least so many inliers."""
    rows = table[LATE:, taught]
    sent = rows.max(axis=1) >= least
    return Answers(rows.argmax(axis=1) + taught.start, sent, ~sent)


def by_filter(table: np.ndarray, taught: slice, even: float) -> Answers:
    """Put similarities through the project's filter, measured against their own near misses."""
    settings, belief, answers = Settings(), Belief(), []
    route = np.arange(taught.stop - taught.start)
    for row in table[LATE:, taught]:
        expected = [index for index in belief.expected(route) if 0 <= index < len(route)]
        at = np.union1d(np.argsort(-row)[:SHORTLIST], expected).astype(int)
        others = row[abs(route - row.argmax()) >= APART]
        spreads = (row[at] - others.mean()) / (others.std() + 1e-9)
        belief = belief.updated(route, at, likelihood_ratios(2 * spreads, even), settings.history)
        best = at[belief.probabilities[:-1].argmax()]
        score = belief.probabilities[:-1][abs(at - best) <= NEAR].sum()
        answers.append((best + taught.start, score >= settings.min_score, belief.probabilities[-1]))
    match, sent, novelty = map(np.array, zip(*answers, strict=True))
    return Answers(match, sent, novelty >= 0.5)


PEERS: dict[str, tuple[Describe, Compare, Decide, np.ndarray]] = {
    "ORB with RANSAC": (describe_orb, inliers, by_threshold, np.arange(10, 150, 2)),
    "HOG, same filter": (describe_hog, cosines, by_filter, np.arange(1, 12, 0.25)),
    "DINOv2-small, same filter": (describe_dinov2, cosines, by_filter, np.arange(1, 12, 0.25)),
}
