"""The SCENT paper's seven data sets. Only Iris is published; the others follow its descriptions.

A description leaves much open, so the sizes, spacings and spreads are drawn from a seed: each seed
is another rendering of the set.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

CORNERS = np.array([[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]])


class Data(NamedTuple):
    """Rows, and the large group that each belongs to where the set has such groups."""

    rows: np.ndarray
    groups: np.ndarray | None = None


def gaussian_2d(rng: Generator) -> Data:
    return Data(rng.normal(size=(rng.integers(400, 1500), 2)))


def gaussian_20d(rng: Generator) -> Data:
    return Data(rng.normal(size=(rng.integers(400, 1500), 20)))


def uniform_square(rng: Generator) -> Data:
    return Data(rng.random((rng.integers(400, 1500), 2)))


def even_clusters(rng: Generator) -> Data:
    """Sixteen equal clusters, in four groups of four."""
    spacing = rng.uniform(0.12, 0.38)
    centres = (CORNERS[:, None] + spacing * CORNERS).reshape(16, 2)
    spreads = np.full(16, spacing * rng.uniform(0.08, 0.4))
    return _clusters(rng, centres, spreads, np.full(16, rng.integers(25, 80)), [4] * 4)


def uneven_clusters(rng: Generator) -> Data:
    """Ten clusters of varying density and size, in four groups."""
    counts = rng.permutation([[3, 3, 2, 2], [4, 3, 2, 1]][rng.integers(2)]).tolist()
    groups = CORNERS * [rng.uniform(1, 1.3), 1] + rng.uniform(-0.2, 0.2, (4, 2))
    spacing = rng.uniform(0.15, 0.35)
    centres = np.vstack([g + _ring(rng, n, spacing) for g, n in zip(groups, counts, strict=True)])
    spreads = spacing * rng.uniform(0.1, 0.45, 10)
    return _clusters(rng, centres, spreads, rng.integers(30, 180, 10), counts)


def nested_clusters(rng: Generator) -> Data:
    """Varied clusters on up to three scales."""
    shrink = rng.uniform(0.22, 0.35)
    centres: list[np.ndarray] = []
    spreads: list[float] = []
    for group in _ring(rng, rng.integers(2, 5), 1):
        for part in group + _ring(rng, rng.integers(2, 4), shrink):
            count = rng.integers(1, 4)
            centres.extend(part + _ring(rng, count, shrink**2))
            spreads.extend(shrink**2 * rng.uniform(0.15, 0.45, count) * (2 if count == 1 else 1))
    sizes = rng.integers(25, 100, len(centres))
    return Data(_clusters(rng, np.array(centres), np.array(spreads), sizes, [len(sizes)]).rows)


def iris(_: Generator) -> Data:
    return _bundled("iris")


def _bundled(name: str) -> Data:
    from sklearn import datasets  # the tests use the other sets without scikit-learn

    return Data(getattr(datasets, f"load_{name}")().data)


def _ring(rng: Generator, count: int | np.integer, radius: float) -> np.ndarray:
    """Return points spread roughly evenly around the origin; a single one lies on it."""
    angles = 2 * np.pi * (rng.random() + (np.arange(count) + rng.uniform(0, 0.2, count)) / count)
    return radius * (count > 1) * np.column_stack([np.cos(angles), np.sin(angles)])


def _clusters(
    rng: Generator, centres: np.ndarray, spreads: np.ndarray, sizes: np.ndarray, counts: list[int]
) -> Data:
    """Draw Gaussian clusters, of which each group takes the next `counts`."""
    cluster = np.repeat(np.arange(len(centres)), sizes)
    rows = centres[cluster] + spreads[cluster, None] * rng.normal(size=(len(cluster), 2))
    return Data(rows, np.repeat(np.arange(len(counts)), counts)[cluster])


Maker = Callable[[Generator], Data]

SEVEN: dict[str, Maker] = {
    "1 Gaussian, 2D": gaussian_2d,
    "2 Gaussian, 20D": gaussian_20d,
    "3 uniform square": uniform_square,
    "4 even clusters": even_clusters,
    "5 uneven clusters": uneven_clusters,
    "6 nested clusters": nested_clusters,
    "7 Iris": iris,
}

# Real data that is not in the paper.
FURTHER: dict[str, Maker] = {
    "wine, 13D": lambda _: _bundled("wine"),
    "breast cancer, 30D": lambda _: _bundled("breast_cancer"),
    "digits, 64D": lambda _: _bundled("digits"),
}
