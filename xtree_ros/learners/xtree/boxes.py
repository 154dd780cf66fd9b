"""The X-tree paper's equations: where to cut a box (1 to 5), and how near it is (6 and 7)."""

from __future__ import annotations

from functools import lru_cache

import numpy as np


def candidate_cuts(low: np.ndarray, high: np.ndarray, count: int) -> np.ndarray:
    """Equations 3 to 5: evenly spaced cuts in the middle half of each side, given as a column."""
    width = high - low
    first, last = low + 0.25 * width, low + 0.75 * width
    return first + (last - first) * _steps(count)


def best_cut(
    members: np.ndarray, box: np.ndarray, count: int, min_size: np.ndarray, rng: np.random.Generator
) -> tuple[int, float, bool] | None:
    """Equations 1 and 2: the cut that parts the members, dimensions by rows, most unevenly.

    Returns its dimension, its value and whether more members lie above it than below.
    """
    low, high = box[0, :, None], box[1, :, None]
    cuts = candidate_cuts(low, high, count)
    admissible = (low < cuts) & (cuts < high) & (high - low >= min_size[:, None])
    below = (members[:, None] < cuts[:, :, None]).sum(axis=2).ravel()
    (choices,) = admissible.ravel().nonzero()
    if not len(choices):
        return None
    quality = abs(2 * below.take(choices) - members.shape[1])
    ties = choices[quality == quality.item(quality.argmax())]
    best = ties.item(rng.integers(len(ties)) if len(ties) > 1 else 0)
    return best // count, cuts.item(best), 2 * below.item(best) < members.shape[1]


def matches(rows: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Equation 7, summed: in how many dimensions each row lies in each box, rows by boxes."""
    total = np.zeros((len(rows), len(low)), np.min_scalar_type(rows.shape[1]))
    for values, starts, ends in zip(rows.T, low.T.copy(), high.T.copy(), strict=True):
        if len(rows) <= 2 * len(low) + 64:
            total += _inside(values, starts, ends)
        else:  # All the values between two neighbouring box edges have one answer.
            edges = np.unique(np.concatenate([[-np.inf], starts, ends]))
            total += _inside(edges, starts, ends).take(edges.searchsorted(values, "right") - 1, 0)
    return total


@lru_cache(maxsize=8)
def _steps(count: int) -> np.ndarray:
    return np.arange(1, count + 1) / (count + 1)


def _inside(values: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    return ((values[:, None] >= low) & (values[:, None] < high)).view(np.uint8)
