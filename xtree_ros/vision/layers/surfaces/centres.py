"""Rows against a few centres: which is nearest, and where the centres belong."""

from __future__ import annotations

from typing import Literal

import numpy as np

from xtree_ros.learners.scent.tree import squared


def squared_distances(rows: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Return a table of rows by centres."""
    table = _ranking(rows, centres)
    table += squared(rows)[:, None]
    return table


def nearest(rows: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Return the index of each row's nearest centre."""
    return _ranking(rows, centres).argmin(axis=1)


def least_distances(rows: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Return how far each row lies from its nearest centre."""
    least = _ranking(rows, centres, order="F").min(axis=1)
    return np.sqrt(np.abs(least + squared(rows)))


def k_means(
    rows: np.ndarray, start: np.ndarray, steps: int, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Move each centre to the weighted mean of its nearest rows, at least once (Lloyd's algorithm).

    Returns the centres, and for each row the index of the centre whose mean it last went into.
    """
    centres = start.astype(np.float32)
    for _ in range(steps):
        labels = nearest(rows, centres)
        members = np.zeros((len(centres), len(rows)), np.float32)
        members[labels, np.arange(len(rows))] = 1 if weights is None else weights
        sizes = members.sum(axis=1, keepdims=True)
        np.divide(members @ rows, sizes, out=centres, where=sizes > 0)
    return centres, labels


def thinned(labels: np.ndarray, lots: np.ndarray, most: int) -> np.ndarray:
    """Choose at most so many rows. The commonest labels lose those with the highest lots."""
    order = np.lexsort((lots, labels))
    rank = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return np.sort(order[np.argsort(rank, kind="stable")[:most]])


def _ranking(rows: np.ndarray, centres: np.ndarray, order: Literal["C", "F"] = "C") -> np.ndarray:
    """Return the squared distances less each row's own square, as one product of matrices."""
    extended = np.ones((len(rows), rows.shape[1] + 1), rows.dtype, "F")
    extended[:, :-1] = rows
    factors = np.column_stack([-2 * centres, squared(centres)])
    return extended @ factors.T if order == "C" else (factors @ extended.T).T
