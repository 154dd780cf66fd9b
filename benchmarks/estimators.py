"""Measure the estimators with their defaults: purity on labelled data, and CPU time by size."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.cluster import KMeans
from sklearn.metrics.cluster import contingency_matrix
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.common import heading, milliseconds, row
from xtree_ros.estimators import ScentClustering, XTreeClustering

SEEDS = 10
MODELS: dict[str, Callable[[int], Any]] = {
    "XTreeClustering": lambda seed: XTreeClustering(random_state=seed),
    "ScentClustering": lambda seed: ScentClustering(random_state=seed),
    "Scaled k-means": lambda seed: make_pipeline(StandardScaler(), KMeans(8, random_state=seed)),
}


def aligned_blobs(width: int, count: int = 3000) -> tuple[np.ndarray, np.ndarray]:
    """Three tight blobs that differ only in the first column."""
    centres = np.outer([-0.3, 0, 0.3], np.eye(width)[0])
    return datasets.make_blobs(count, centers=centres, cluster_std=0.02, random_state=0)


def quality() -> None:
    sets = {f"Aligned blobs, {width}D": aligned_blobs(width) for width in (2, 3, 9)}
    for name in "iris", "wine", "breast_cancer", "digits":
        sets[name] = getattr(datasets, f"load_{name}")(return_X_y=True)
    heading("Data", *MODELS, title="Mean purity (the lowest), and mean number of clusters")
    for name, (rows, classes) in sets.items():
        cells = []
        for make in MODELS.values():
            tables = [contingency_matrix(classes, make(s).fit_predict(rows)) for s in range(SEEDS)]
            purity = np.array([table.max(axis=0).sum() / len(rows) for table in tables])
            clusters = np.mean([table.shape[1] for table in tables])
            cells.append(f"{purity.mean():.2f} ({purity.min():.2f}), {clusters:.0f}")
        row(name, *cells)


def speed() -> None:
    heading(
        "Rows",
        "Columns",
        *MODELS,
        "XTreeClustering, half as categories",
        title="fit / predict, in ms",
    )
    for count, width in [*product((10_000, 100_000, 1_000_000), [10]), (10_000, 100)]:
        rows, _ = datasets.make_blobs(count, width, centers=6, random_state=0)
        table = pd.DataFrame(rows)
        mixed = table.apply(lambda c: pd.cut(c, 4) if c.name % 2 else c)
        cells = [_times(make(0), rows) for make in MODELS.values()]
        row(f"{count:,}", width, *cells, _times(XTreeClustering(), mixed))


def _times(model: Any, rows: Any) -> str:
    (fit,), (predict,) = milliseconds(model.fit, [rows]), milliseconds(model.predict, [rows])
    return f"{fit:,.0f} / {predict:,.0f}"


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    quality()
    speed()
