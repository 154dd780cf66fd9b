"""CamVid: learn from the frames of `learn`, once through, and score those of `test`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import cv2
import numpy as np
from sklearn.cluster import MiniBatchKMeans
from sklearn.linear_model import LogisticRegression

from benchmarks.common import heading, milliseconds, read_frames, row
from benchmarks.state_peers import Describe
from benchmarks.surfaces import scores
from benchmarks.surfaces.peers import PEERS
from benchmarks.surfaces.scores import ROWS, UNLABELLED, encoded, in_cells, mean_iou
from xtree_ros import ConceptEncoder
from xtree_ros.vision.layers.surfaces.layer import SurfaceLayer
from xtree_ros.vision.layers.surfaces.textures import Textures

CLASSES = ("sky", "building", "road", "pavement", "tree", "vehicle or person")
GROUND = (CLASSES.index("road"), CLASSES.index("pavement"))
CLUSTERS = 128
TAUGHT_FRAMES = 8
METRES_A_FRAME = 5  # CamVid has no poses, so the car is taken to drive straight ahead
NEAR = 0.6  # of the way down the picture: what lies lower and is not ground is an obstacle
CELLS_A_FRAME = 100  # from which the peers' clusters are found


class Drive(NamedTuple):
    frames: list[np.ndarray]
    labels: list[np.ndarray]  # at the frames' size
    truth: np.ndarray  # in cells

    @classmethod
    def read(cls, folder: Path) -> Drive:
        labels = read_frames(folder / "labels", cv2.IMREAD_GRAYSCALE)
        return cls(read_frames(folder / "frames"), labels, np.array([in_cells(x) for x in labels]))

    def taught(self) -> np.ndarray:
        return np.linspace(0, len(self.frames) - 1, TAUGHT_FRAMES).astype(int)


def ground_scores(found: np.ndarray, truth: np.ndarray) -> tuple[float, float]:
    """Return the ground's IoU, and the share of the obstacles that is not taken for ground."""
    is_ground, known = np.isin(truth, GROUND), truth != UNLABELLED
    obstacles = known & ~is_ground & (np.arange(ROWS)[:, None] >= NEAR * ROWS)
    return scores.iou(found[known], is_ground[known]), float(1 - found[obstacles].mean())


def learned(learn: Drive, seed: int) -> ConceptEncoder:
    encoder = ConceptEncoder(seed=seed, max_keyframes=0)
    for second, frame in enumerate(learn.frames):
        encoder.step(frame, second * 10**9, (METRES_A_FRAME * second, 0, 0))  # type: ignore[arg-type]
    for index in learn.taught():
        for label, name in enumerate(CLASSES):
            if (mask := learn.labels[index] == label).any():
                encoder.classes.teach(learn.frames[index], mask, name)
    return encoder


def own_scores(encoder: ConceptEncoder, learn: Drive, test: Drive) -> list[float]:
    known = np.array([each.surfaces for each in encoded(encoder, learn.frames)])
    commonest = scores.commonest_classes(known, learn.truth, CLUSTERS)
    results = encoded(encoder, test.frames)
    surfaces, classes, ground = (
        np.array([getattr(each, name) for each in results])
        for name in ("surfaces", "classes", "ground")
    )
    labels = np.array([*map(CLASSES.index, encoder.classes.names), -1])
    return [
        mean_iou(commonest[surfaces], test.truth, len(CLASSES)),
        mean_iou(labels[classes], test.truth, len(CLASSES)),
        *ground_scores(ground > 0.5, test.truth),
    ]


def added_time(encoder: ConceptEncoder, frames: Sequence[np.ndarray]) -> float:
    """Return the CPU time that reading a frame's surfaces takes."""
    return float(milliseconds(lambda each: each.surfaces, encoded(encoder, frames)).mean())


def peer_scores(describe: Describe, learn: Drive, test: Drive) -> list[float]:
    """Cluster with k-means, and teach a logistic regression. The ground gets all the labels."""
    known, new = (np.array([describe(f) for f in drive.frames]) for drive in (learn, test))
    rows = known.reshape(-1, known.shape[-1])
    sample = rows[np.random.default_rng(0).choice(len(rows), CELLS_A_FRAME * len(known))]
    count = min(CLUSTERS, len(np.unique(sample, axis=0)))
    clusters = MiniBatchKMeans(count, n_init=3, random_state=0).fit(sample)
    new = new.reshape(-1, new.shape[-1])
    commonest = scores.commonest_classes(clusters.predict(rows), learn.truth.ravel(), count)
    found = commonest[clusters.predict(new)].reshape(test.truth.shape)

    labels = learn.truth[learn.taught()].ravel()
    examples = known[learn.taught()].reshape(len(labels), -1)[labels != UNLABELLED]
    model = LogisticRegression(max_iter=1000).fit(examples, labels[labels != UNLABELLED])
    return [
        mean_iou(found, test.truth, len(CLASSES)),
        mean_iou(model.predict(new), test.truth.ravel(), len(CLASSES)),
        *ground_scores(np.isin(found, GROUND), test.truth),
        float(milliseconds(describe, test.frames[:20]).mean()),
    ]


def own_row(name: str, learn: Drive, tests: dict[str, Drive], seeds: int) -> None:
    """Print the default seed's figures and, in brackets, the range over several seeds."""
    encoders = [learned(learn, seed) for seed in range(seeds)]
    for condition, test in tests.items():
        table = np.array([own_scores(encoder, learn, test) for encoder in encoders])
        cells = [f"{runs[0]:.2f} ({runs.min():.2f} to {runs.max():.2f})" for runs in table.T]
        row(name + condition, *cells, added_time(encoders[0], test.frames))


def main(data: Path, seeds: int, networks: bool) -> None:
    learn, test = (Drive.read(data / "surfaces" / "camvid" / part) for part in ("learn", "test"))
    names = "Mean IoU, commonest class", "Mean IoU, taught", "Ground IoU", "Obstacles found"
    heading("CamVid", *names, "CPU, ms")
    in_dim_light = test._replace(frames=scores.dimmed(test.frames))
    own_row("Surfaces", learn, {"": test, ", at 40% of the light": in_dim_light}, seeds)
    grey_learn, grey_test = (d._replace(frames=scores.greyed(d.frames)) for d in (learn, test))
    own_row("Surfaces, grey camera", grey_learn, {"": grey_test}, seeds)
    with mock.patch.object(SurfaceLayer, "_follow_patches"):  # each patch then counts as itself
        own_row("Without patch concepts", learn, {"": test}, seeds)
    with mock.patch.object(Textures, "shares", lambda _, image: np.zeros((*image.shape, 4), "u1")):
        own_row("Without patches", learn, {"": test}, seeds)
    for name, peer in PEERS.items():
        if networks or "DINO" not in name:
            row(name, *peer_scores(peer(), learn, test))
