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


def polished(rows: np.ndarray, centres: np.ndarray, steps: int) -> np.ndarray:
    """Move each centre to the mean of its nearest rows, several times over (Lloyd's algorithm)."""
    centres = centres.astype(np.float32)
    for _ in range(steps):
        labels = nearest(rows, centres)
        counts = np.bincount(labels, minlength=len(centres))[:, None]
        sums = np.column_stack([np.bincount(labels, column, len(centres)) for column in rows.T])
        np.divide(sums, counts, out=centres, where=counts > 0, casting="same_kind")
    return centres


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
