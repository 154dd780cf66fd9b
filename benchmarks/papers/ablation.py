"""Take each rule of SCENT's variant out in turn, and print what is lost without it."""

from __future__ import annotations

import argparse
from functools import cache
from typing import Any
from unittest import mock

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from benchmarks import common
from benchmarks.papers.data_sets import SEVEN, Data
from benchmarks.papers.scent_paper import tree_error
from xtree_ros import Scent
from xtree_ros.learners.scent import learner, variant
from xtree_ros.learners.scent.tree import Tree

BUDGET = 32  # of the streams
SHORT, LONG = 6000, 400_000  # rows of a stream

# What is taken out -> where, under which name, and what stands in for it.
CHANGES: dict[str, tuple[Any, str, Any]] = {
    "Nothing": (variant, "DETAIL", variant.DETAIL),
    "The least gain for growth": (variant, "DETAIL", np.inf),
    "Pruning": (Tree, "heirs", lambda *_: {}),
    "Making room in a full tree": (variant, "SWAP", 1e100),
    "Settling a new pair": (variant, "SETTLING_STEPS", 1),
    "The pace of growth": (variant, "PACE", BUDGET),
    "Siblings": (variant, "APART", 1e9),
    "Children": (variant, "APART", 0),
    "Waiting for 64 rows": (learner, "FEWEST_ROWS", 2),
    "Cooling": (variant, "COOLING", 1.0),
    "Freezing": (variant, "FROZEN", 0),
    "Thawing": (variant, "MISFIT", np.inf),
}


@cache
def data(name: str, rendering: int) -> Data:
    return SEVEN[name](np.random.default_rng(rendering))


@cache
def kmeans_error(name: str, rendering: int, units: int) -> float:
    return KMeans(units, n_init=3, random_state=0).fit(data(name, rendering).rows).inertia_


def measure(renderings: range) -> list[object]:
    """Return a row of the table: three figures for `fit`, and four for streams."""
    errors, leaves, rand, stream_errors, serials = [], [], [], [], []
    for name, rendering in ((name, rendering) for name in SEVEN for rendering in renderings):
        rows, groups = data(name, rendering)
        scent = Scent(rendering).fit(rows)
        errors.append(tree_error(scent, rows) / kmeans_error(name, rendering, scent.n_concepts))
        leaves.append(scent.n_concepts)
        if groups is not None:
            rand.append(adjusted_rand_score(groups, scent.predict(rows, depth=1)))
        scent = Scent(rendering, BUDGET).partial_fit(np.random.default_rng(0).choice(rows, SHORT))
        stream_errors.append(tree_error(scent, rows) / kmeans_error(name, rendering, BUDGET))
        serials.append(scent.serials().max())

    old, new = np.random.default_rng(0).normal(size=(2, LONG, 2))
    scent = Scent(0, BUDGET).partial_fit(old)
    revision = scent.revision
    changes = scent.partial_fit(new).revision - revision
    new = new * 3 + 12
    for _ in range(5):
        scent.partial_fit(new)
    probes = new[:5000]
    adapted = tree_error(scent, probes) / tree_error(Scent(0, BUDGET).fit(probes), probes)
    fits = np.mean(errors), f"{np.mean(leaves):.0f}", np.mean(rand)
    return [*fits, np.mean(stream_errors), f"{np.mean(serials):.0f}", changes, adapted]


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks papers.ablation", description=__doc__
    )
    parser.add_argument("--renderings", type=int, default=3, help="of each data set")
    renderings = range(10, 10 + max(1, parser.parse_args().renderings))
    fits = "Error", "Leaves", "Rand"
    common.heading(
        "Taken out", *fits, "Stream error", "Serials", "Late changes", "Error after a move"
    )
    for name, change in CHANGES.items():
        with mock.patch.object(*change):
            common.row(name, *measure(renderings))


if __name__ == "__main__":
    main()
