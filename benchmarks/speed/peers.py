"""From a 640x480 BGR frame to a vector, with every tile learned: the X-tree and its peers."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import artlib
import cv2
import faiss
import numpy as np
from river.cluster import DBSTREAM
from sklearn.cluster import Birch, MiniBatchKMeans

from benchmarks.common import heading, milliseconds, row
from benchmarks.speed.inputs import EVERY_LAYER, PATCHES_ALONE, TURN, Frames
from xtree_ros import ConceptEncoder
from xtree_ros.vision.layers import patches

CENTRES = 128  # of each peer, which is the X-tree's budget
SAMPLE = 1000  # tiles a frame for the peers that take one row at a time

Step = Callable[[np.ndarray], object]


@dataclass
class Result:
    name: str
    cold: float  # mean milliseconds of CPU a frame
    later: float


def vector(**settings: Any) -> Step:
    encoder = ConceptEncoder(**settings)
    return lambda frame: encoder.process(frame).vector


def tiles(frame: np.ndarray) -> np.ndarray:
    """The same contrast-normalised tiles, as float32 rows. Sums run along the long axis."""
    grey = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)
    rows, columns = grey.shape[0] // 3, grey.shape[1] // 3
    blocks = grey[: 3 * rows, : 3 * columns].reshape(rows, 3, columns, 3)
    pixels = blocks.transpose(1, 3, 0, 2).astype(np.float32, order="C").reshape(9, -1)
    pixels -= np.full(9, 1 / 9, np.float32) @ pixels
    pixels *= 1 / (np.sqrt(np.einsum("ij,ij->j", pixels, pixels) / 9) + 2)
    return cv2.transpose(pixels)


def shares(labels: np.ndarray) -> np.ndarray:
    return np.bincount(labels, minlength=CENTRES) / len(labels)


def kmeans() -> Step:
    model = MiniBatchKMeans(CENTRES, random_state=0, compute_labels=False)

    def step(frame: np.ndarray) -> np.ndarray:
        rows = tiles(frame)
        return shares(model.partial_fit(rows).predict(rows))

    return step


def weighted_kmeans() -> Step:
    """The strongest form of that peer: it gets our codes, and each distinct one only once."""
    model = MiniBatchKMeans(CENTRES, random_state=0, compute_labels=False)

    def step(frame: np.ndarray) -> np.ndarray:
        grey = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)
        codes = patches.encode([grey], 3, True, patches.Margins.relative_to(grey))
        distinct, counts = np.unique(codes.astype(np.int32), return_counts=True)
        rows = patches.decode(distinct).astype(np.float32)
        labels = model.partial_fit(rows, sample_weight=counts).predict(rows)
        return np.bincount(labels, counts, CENTRES) / len(codes)

    return step


def flat_search(frames: Frames) -> Step:
    faiss.omp_set_num_threads(1)
    index = faiss.IndexFlatL2(9)
    index.add(MiniBatchKMeans(CENTRES, random_state=0).fit(tiles(frames[0])).cluster_centers_)
    return lambda frame: shares(index.search(tiles(frame), 1)[1].ravel())


def birch() -> Step:
    model = Birch(threshold=1.3, n_clusters=None)  # about 128 clusters
    return sampled(lambda rows: model.partial_fit(rows).labels_)


def dbstream() -> Step:
    model = DBSTREAM(clustering_threshold=1.5)

    def learn(rows: np.ndarray) -> None:
        for values in rows.tolist():
            model.learn_one(dict(enumerate(values)))

    return sampled(learn)


def fuzzy_art() -> Step:
    model = artlib.FuzzyART(rho=0.7, alpha=0.001, beta=1.0)

    def learn(rows: np.ndarray) -> None:
        scaled = (rows.astype(float) / 6 + 0.5).clip(0, 1)
        model.partial_fit(np.hstack([scaled, 1 - scaled]))

    learn(np.zeros((2, 9)))  # compiles it
    return sampled(learn)


def sampled(learn: Callable[[np.ndarray], object]) -> Step:
    rng = np.random.default_rng(0)
    return lambda frame: learn(rng.choice(tiles(frame), SAMPLE))


def orb() -> Step:
    detector = cv2.ORB.create()
    return lambda frame: detector.detectAndCompute(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY), None)


def compare(cold: Frames, later: Frames) -> list[Result]:
    """Time the quick ones in turns of a few frames, so that a busy moment falls on all alike."""
    quick = {
        "X-tree": vector(**PATCHES_ALONE),
        "X-tree, with every layer": vector(**EVERY_LAYER),
        "SCENT": vector(learner="scent", **PATCHES_ALONE),
        "k-means on weighted distinct codes": weighted_kmeans(),
        "faiss flat search": flat_search(cold),
        "ORB": orb(),
        "MiniBatchKMeans": kmeans(),
        "(preparing the peers' tiles)": tiles,
    }
    frames = cold + later
    turns = [
        [milliseconds(step, frames[start : start + TURN]) for step in quick.values()]
        for start in range(0, len(frames), TURN)
    ]
    times = dict(zip(quick, np.hstack(turns), strict=True))
    results = [Result(n, ms[: len(cold)].mean(), ms[len(cold) :].mean()) for n, ms in times.items()]
    heading("640x480", "Cold, ms", "Against the X-tree", "Later, ms", "Against the X-tree")
    for r in results:
        ratios = f"{r.cold / results[0].cold:.1f}x", f"{r.later / results[0].later:.1f}x"
        row(r.name, r.cold, ratios[0], r.later, ratios[1])
    print(f"\nThe X-tree's slowest of the first 100 frames: {times['X-tree'][:100].max():.1f} ms")
    return [result for result in results if not result.name.startswith("(")]


def one_row_at_a_time(frames: Frames) -> None:
    """These would take many minutes, so they get a sample of some frames' tiles, and are scaled."""
    heading("640x480", "Cold, ms")
    frames = frames[::10]
    scale, preparing = len(tiles(frames[0])) / SAMPLE, milliseconds(tiles, frames).mean()
    for name, step in {"Birch": birch(), "DBSTREAM": dbstream(), "Fuzzy ART": fuzzy_art()}.items():
        row(name, f"{scale * (milliseconds(step, frames).mean() - preparing):,.0f}")
