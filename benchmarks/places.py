"""How well places are recognised, beside HOG and a k-means bag of the same patches."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike
from skimage.feature import hog
from sklearn.cluster import MiniBatchKMeans
from sklearn.metrics import roc_auc_score
from xtree_ros.vision.places.sequence import sequence_scores

from benchmarks.common import data_parser, heading, read_frames, row
from xtree_ros import ConceptEncoder
from xtree_ros.vision.layers.vocabulary import PatchVocabulary
from xtree_ros.vision.routes import follow_route

SEEDS = (0, 1, 2)
TOLERANCE = {"corridor": 2, "nordland": 0}  # frames by which a right answer may be off
TEN_MINUTES = 18_000  # frames

Frames = list[np.ndarray]
Answers = Iterable[tuple[int, float]]  # each query frame's match and novelty
Method = Callable[[Frames, Frames, int, int], Answers]  # reference, query, history, seed


@dataclass
class Route:
    reference: Frames
    query: Frames
    tolerance: int

    @classmethod
    def read(cls, data: Path, name: str) -> Route:
        folder = data / "places" / name
        reference, query = (
            read_frames(folder / part, cv2.IMREAD_GRAYSCALE) for part in ("ref", "query")
        )
        return cls(reference, query, TOLERANCE[name])

    def recall(self, method: Method, history: int, every: int = 1) -> float:
        """The share of query frames whose best match is right."""
        runs = (method(self.reference, self.query[::every], history, seed) for seed in SEEDS)
        errors = [abs(match - i * every) for run in runs for i, (match, _) in enumerate(run)]
        return float(np.mean(np.array(errors) <= self.tolerance))

    def novelty_auc(self, method: Method) -> float:
        """How well novelty tells the second half of the route from the first, which is known."""
        half = len(self.reference) // 2
        is_new = np.arange(len(self.query)) >= half
        runs = (method(self.reference[:half], self.query, 10, seed) for seed in SEEDS)
        return float(np.mean([roc_auc_score(is_new, [n for _, n in run]) for run in runs]))


class OnlineKMeans:
    """MiniBatchKMeans, with as much of a learner's interface as encoding needs."""

    def __init__(self, centres: int, seed: int) -> None:
        self.model = MiniBatchKMeans(centres, random_state=seed, compute_labels=False)
        self.revision = 0

    def partial_fit(self, X: ArrayLike) -> None:
        self.model.partial_fit(X)
        self.revision += 1

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.model.predict(X) if self.revision else np.full(len(X), -1)


class KMeansEncoder(ConceptEncoder):
    """The same patches, pooling and matching, with k-means centres for concepts."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        learner: Any = OnlineKMeans(self.settings.max_concepts, self.settings.seed)
        self.patches.learner, self.patches._vocabulary = learner, PatchVocabulary(learner)


def encoded(make: Callable[..., ConceptEncoder]) -> Method:
    def method(reference: Frames, query: Frames, history: int, seed: int) -> Answers:
        places = follow_route(make(history=history, seed=seed), reference, query)
        return [(place.match.frame if place.match else -1, place.novelty) for place in places]

    return method


def by_hog(reference: Frames, query: Frames, history: int, seed: int) -> Answers:
    """Compare HOG descriptors by cosine, under the same sequence matching. There is no seed."""

    def describe(frames: Frames) -> np.ndarray:
        small = (cv2.resize(frame, (128, 96), interpolation=cv2.INTER_AREA) for frame in frames)
        rows = np.array([hog(image, cells_per_block=(2, 2)) for image in small])
        return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9)

    cosines = describe(query) @ describe(reference).T
    for i in range(len(query)):
        rows = cosines[max(0, i + 1 - history) : i + 1][::-1]
        scores = sequence_scores(rows)
        yield int(scores.argmax()), -scores.max()


METHODS: dict[str, Method] = {
    "`robot` preset": encoded(ConceptEncoder),
    "`robot` with SCENT": encoded(partial(ConceptEncoder, learner="scent")),
    "`paper` preset": encoded(partial(ConceptEncoder, preset="paper")),
    "k-means bag": encoded(KMeansEncoder),
    "HOG": by_hog,
}


def dark_noise() -> Iterator[np.ndarray]:
    rng = np.random.default_rng(0)
    while True:
        yield (8 + 5 * rng.standard_normal((120, 160), np.float32)).clip(0).astype(np.uint8)


def bad_starts(data: Path) -> None:
    """Ten minutes of a start that shows nothing new, and then Corridor."""
    corridor = Route.read(data, "corridor")
    parked = read_frames(data / "sequences" / "parked", cv2.IMREAD_GRAYSCALE)
    heading("Start", "Concepts", "Keyframes", "Highest novelty", "Corridor, 1 frame", "10 frames")
    for name, frames in {"parked": cycle(parked), "dark noise": dark_noise()}.items():
        states, novelty = {}, []
        for seed in SEEDS:
            encoder = ConceptEncoder(seed=seed)
            for i, frame in enumerate(islice(frames, TEN_MINUTES)):
                novelty.append(
                    encoder.places.observe(encoder.process(frame), i * 10**9 // 30).novelty
                )
            states[seed] = encoder.state()

        def method(
            reference: Frames, query: Frames, history: int, seed: int, states: Any = states
        ) -> Answers:
            states[seed].values["settings"]["history"] = history
            places = follow_route(ConceptEncoder.from_state(states[seed]), reference, query)
            return [(p.match.frame - TEN_MINUTES if p.match else -1, p.novelty) for p in places]

        recalls = (f"{corridor.recall(method, history):.3f}" for history in (1, 10))
        highest = f"{np.fmax.reduce(novelty):.2f}"
        row(name, encoder.n_concepts, len(encoder.places), highest, *recalls)


def main() -> None:
    data = data_parser(__doc__).parse_args().data
    for name in TOLERANCE:
        route = Route.read(data, name)
        heading(name.title(), "1 frame", "10 frames", "10, double speed", "Novelty AUC")
        for label, method in METHODS.items():
            figures = route.recall(method, 1), route.recall(method, 10), route.recall(method, 10, 2)
            row(label, *(f"{figure:.3f}" for figure in (*figures, route.novelty_auc(method))))
    bad_starts(data)


if __name__ == "__main__":
    main()
