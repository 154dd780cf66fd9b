"""Other ways to recognise a place. Each compares every frame of two passes."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from skimage.feature import hog

from benchmarks.common import heading, row
from benchmarks.places import restart
from benchmarks.places.restart import LATE, Answers
from xtree_ros.vision.places import filter as bayes
from xtree_ros.vision.places.matcher import SHORTLIST
from xtree_ros.vision.places.neighbourhood import MOVES, NEAR
from xtree_ros.vision.places.tuning import FITTED
from xtree_ros.vision.settings import Settings

Describe = Callable[[np.ndarray], Any]
Compare = Callable[[list[Any], Any], np.ndarray]
Decide = Callable[[np.ndarray, float], np.ndarray]  # gives each frame's match, and if sent or new
PRECISION = {"Nordland": 0.97, "Kitchen": 0.7}  # asked of a peer, in place of 0.98
GAIN = 1.6  # each deviation by which a frame stands out multiplies its odds by e to this power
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
    for counts, (points, descriptors) in zip(table, second, strict=True):
        pairs = [_pairs(descriptors, theirs) for _, theirs in first]
        for index in np.argsort([-len(own) for own, _ in pairs])[:VERIFIED]:
            own, theirs = pairs[index]
            if len(own) >= 8:
                fit = cv2.findFundamentalMat(points[own], first[index][0][theirs], cv2.FM_RANSAC)
                counts[index] = 0 if fit[1] is None else np.count_nonzero(fit[1])
    return table


def _pairs(own: Any, theirs: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return the indices of the matches that pass the ratio test."""
    if own is None or theirs is None or len(theirs) < 2:
        return np.empty(0, int), np.empty(0, int)
    distances, nearest = cv2.batchDistance(own, theirs, -1, normType=cv2.NORM_HAMMING, K=2)
    (good,) = (distances[:, 0] < 0.85 * distances[:, 1]).nonzero()
    return good, nearest[good, 0]


def by_threshold(table: np.ndarray, least: float) -> np.ndarray:
    """Send the best frame if it has at least so many inliers."""
    sent = table.max(axis=1) >= least
    return np.array([table.argmax(axis=1), sent, ~sent])


def by_filter(table: np.ndarray, threshold: float) -> np.ndarray:
    """Put similarities through the project's filter, measured against those of the other frames."""
    count, belief, answers = table.shape[1], None, []
    driven = sum(share * np.eye(count, k=links) for links, share in MOVES.items())
    for similarities in table:
        entered = (similarities >= np.sort(similarities)[-SHORTLIST]) / SHORTLIST
        others = similarities[abs(np.arange(count) - similarities.argmax()) > NEAR + 1]
        scores = (similarities - others.mean()) / (others.std() + 1e-9)
        if belief is None:
            prior = bayes.begun(entered, FITTED)
        else:
            prior = bayes.predicted(belief, bayes.Motion(np.asarray(driven), entered), FITTED)
        belief = bayes.corrected(prior, (GAIN * (scores - threshold)).clip(FITTED.floor, 50))
        where = belief.sum(axis=0)
        best = where[:-1].argmax()
        score = where[:-1][abs(np.arange(count) - best) <= NEAR].sum()
        answers.append((best, score >= Settings().min_score, where[-1] >= 0.5))
    return np.transpose(answers)


PEERS: dict[str, tuple[Describe, Compare, Decide, np.ndarray]] = {
    "orb": (describe_orb, inliers, by_threshold, np.arange(10, 150, 2)),
    "hog": (describe_hog, cosines, by_filter, np.arange(0.5, 6, 0.125)),
    "dinov2": (describe_dinov2, cosines, by_filter, np.arange(0.5, 6, 0.125)),
}


def report(data: Path, name: str) -> None:
    """Give a peer, in hindsight and for each route, its best threshold that is safe."""
    describe, compare, decide, thresholds = PEERS[name]
    heading(name, *restart.FIGURES, *restart.NEW_GROUND, "Recall@1", "CPU ms a frame")
    for route in restart.all_routes(data):
        first, second = route.passes
        described, began = [describe(route.frames[i]) for i in first], time.process_time()
        table = compare(described, [describe(route.frames[i]) for i in second])
        spent = 1e3 * (time.process_time() - began) / len(second)
        right = np.array([route.apart(frame, first) <= 1 for frame in second[LATE:]])
        safe = [(0.0, *[np.nan] * 4)]
        for threshold in thresholds:
            runs = []
            for taught in (first, *restart.halves(route)):
                match, sent, new = decide(table[LATE:, taught], threshold)
                runs.append(Answers(right[np.arange(len(match)), taught[match]], sent > 0, new > 0))
            figures = *restart.whole(route, runs[0]), *restart.new_ground(route, runs[1:])
            if figures[1] >= PRECISION.get(route.name, 0.98) and figures[3] <= 0.01:
                safe.append(figures)
        row(route.name, *max(safe), restart.recall_at_1(route, table.argmax(axis=1)), spent)
