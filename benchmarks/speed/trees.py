"""The learners on rows of floats, against the tests' naive tree and river's DBSTREAM."""

from __future__ import annotations

import runpy
from itertools import product
from pathlib import Path

import numpy as np
from river.cluster import DBSTREAM

from benchmarks.common import heading, milliseconds, row
from xtree_ros import Scent, XTree

NAIVE = runpy.run_path(str(Path(__file__).parents[2] / "test/helpers/naive_xtree.py"))["NaiveXTree"]
WIDTHS = (2, 9, 64)


def blobs(count: int, width: int, stay: int = 2000) -> np.ndarray:
    """Rows from four Gaussians in the unit cube, visited for `stay` rows at a time."""
    rng = np.random.default_rng(width)
    centres = rng.uniform(0.2, 0.8, (4, width))
    return rng.normal(centres[np.arange(count) // stay % 4], 0.04).clip(0, 1)


def million() -> None:
    """The naive tree would take minutes, so it is timed on rows 10,000 to 20,000 and scaled."""
    heading("Columns", "XTree, s a million", "Naive tree", "Ratio", "Nodes", "Scent, s a million")
    for width in WIDTHS:
        rows, bounds = blobs(10**6, width), (np.zeros(width), np.ones(width))
        tree = XTree(*bounds, **XTree.PAPER)
        (ours,) = milliseconds(tree.partial_fit, [rows]) / 1e3
        (scent,) = milliseconds(Scent().partial_fit, [rows]) / 1e3
        learn = NAIVE(*(bound.tolist() for bound in bounds), **XTree.PAPER).learn
        naive = 1e3 * milliseconds(learn, rows[:20_000].tolist())[10_000:].mean()
        row(
            width,
            f"{ours:.2f}",
            f"{naive:.0f}",
            f"{naive / ours:.0f}x",
            tree.n_nodes,
            f"{scent:.2f}",
        )


def one_by_one() -> None:
    heading("Columns", "Gaussians", "XTree, µs a row", "DBSTREAM", "Ratio")
    for (order, stay), width in product({"mixed": 1, "in turn": 2000}.items(), WIDTHS):
        rows = blobs(40_000, width, stay)
        tree = XTree(np.zeros(width), np.ones(width), **XTree.PAPER)
        peer = DBSTREAM(clustering_threshold=0.08 * width**0.5)  # about a Gaussian's size
        ours = milliseconds(tree.partial_fit, list(rows[:, None])).mean()
        theirs = milliseconds(peer.learn_one, [dict(enumerate(r)) for r in rows.tolist()]).mean()
        times = f"{1e3 * ours:.1f}", f"{1e3 * theirs:.1f}"
        row(width, order, *times, f"{theirs / ours:.1f}x")
