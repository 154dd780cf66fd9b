"""Rows against a few centres: which is nearest, and where the centres belong."""

from __future__ import annotations

import numpy as np


class Centres:
    """Some points, prepared so that rows are compared with them by one product of matrices.

    The squared distance from a row r to a centre c is r.r + (c.c - 2 r.c). The first term is the
    same for all centres, and the second is linear in r.
    """

    def __init__(self, points: np.ndarray) -> None:
        self._factors = np.empty((len(points), points.shape[1] + 1), points.dtype)
        np.multiply(points, -2, out=self._factors[:, :-1])
        self._factors[:, -1] = squared_lengths(points)

    def nearest(self, rows: np.ndarray) -> np.ndarray:
        """Return the index of each row's nearest centre."""
        return (with_ones(rows) @ self._factors.T).argmin(axis=1)

    def least_distances(self, rows: np.ndarray) -> np.ndarray:
        """Return how far each row lies from its nearest centre."""
        least = (self._factors @ with_ones(rows).T).min(axis=0)
        return np.sqrt(np.abs(least + squared_lengths(rows)))


def squared_lengths(rows: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows)


def squared_distances(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return a table of rows by other rows. Rounding can make an entry slightly negative."""
    table = with_ones(rows) @ np.vstack([-2 * others.T, squared_lengths(others)])
    table += squared_lengths(rows)[:, None]
    return table


def with_ones(rows: np.ndarray) -> np.ndarray:
    """Append a column of ones, so that a product with a matrix also adds its last row."""
    extended = np.empty((len(rows), rows.shape[1] + 1), rows.dtype, order="F")
    extended[:, :-1] = rows
    extended[:, -1] = 1
    return extended


def k_means(
    rows: np.ndarray, start: np.ndarray, steps: int, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Move each centre to the weighted mean of its nearest rows, at least once (Lloyd's algorithm).

    Returns the centres, and for each row the index of the centre whose mean it last went into.
    """
    centres = start.astype(np.float32)
    for _ in range(steps):
        labels = Centres(centres).nearest(rows)
        members = np.zeros((len(centres), len(rows)), np.float32)
        members[labels, np.arange(len(rows))] = 1 if weights is None else weights
        sizes = members.sum(axis=1, keepdims=True)
        np.divide(members @ rows, sizes, out=centres, where=sizes > 0)
    return centres, labels


def balanced_sample(labels: np.ndarray, keys: np.ndarray, most: int) -> np.ndarray:
    """Return at most so many indices. The commonest labels lose the rows with the highest keys."""
    order = np.lexsort((keys, labels))
    rank_in_label = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return np.sort(order[np.argsort(rank_in_label, kind="stable")[:most]])
