"""The X-tree paper's equations: where to cut a box (1 to 5), and how near it is (6 and 7)."""

from __future__ import annotations

import numpy as np


def candidate_cuts(low: np.ndarray, high: np.ndarray, count: int) -> np.ndarray:
    """Equations 3 to 5: evenly spaced cuts in the middle half of each dimension."""
    width = high - low
    first = (low + 0.25 * width)[:, None]
    last = (low + 0.75 * width)[:, None]
    return first + (last - first) * (np.arange(1, count + 1) / (count + 1))


def best_cut(
    members: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    count: int,
    min_size: np.ndarray,
    rng: np.random.Generator,
) -> tuple[int, float] | None:
    """Equations 1 and 2: the dimension and value that part the members most unevenly."""
    cuts = candidate_cuts(low, high, count)
    admissible = (low[:, None] < cuts) & (cuts < high[:, None]) & (high - low >= min_size)[:, None]
    below = (members[:, :, None] < cuts).sum(axis=0)
    quality = np.where(admissible, abs(2 * below - len(members)), -1).ravel()
    best = quality.max()
    if best < 0:
        return None
    (ties,) = (quality == best).nonzero()
    choice = int(ties[rng.integers(len(ties))])
    return choice // count, cuts.item(choice)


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


def _inside(values: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    return ((values[:, None] >= low) & (values[:, None] < high)).view(np.uint8)
