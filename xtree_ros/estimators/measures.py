"""The scale of each column, and how well labels separate rows."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

SAMPLE = 10_000  # rows, at most, on which anything is measured
OUTLYING = 0.01  # of the rows at each end of a column do not count towards its scale
BULK = 0.1, 0.9  # the quantiles between which most of a column lies
FAR = 10  # widths of the bulk; a value further from it, such as -9999, does not count either
FINEST = 0.01  # of a column's scale: no cluster gets credit for being tighter than this


class Scale(NamedTuple):
    """The range of each column, without its outliers."""

    low: np.ndarray
    width: np.ndarray
    markers: list[tuple[int, float]]  # columns, and the values that stand for "no reading" in them

    @classmethod
    def of(cls, rows: np.ndarray) -> Scale:
        """Measure the rows. A column that is nearly constant keeps its outliers."""
        some = sample(rows)
        bulk_low, bulk_high = np.quantile(some, BULK, axis=0)
        reach = np.where(bulk_high > bulk_low, FAR * (bulk_high - bulk_low), np.inf)
        floor, ceiling = bulk_low - reach, bulk_high + reach
        near = np.where((floor <= some) & (some <= ceiling), some, np.nan)
        least, low, high, most = np.nanquantile(near, [0, OUTLYING, 1 - OUTLYING, 1], axis=0)
        low, high = np.where(high > low, [low, high], [least, most])
        markers = _markers(rows, rows < floor) + _markers(rows, rows > ceiling)
        return cls(low, np.where(high > low, high - low, 1), markers)

    def without_markers(self, rows: np.ndarray) -> np.ndarray:
        """Return the rows with each marker moved to the nearer end of its column's range."""
        rows = rows.copy() if self.markers else rows
        for column, marker in self.markers:
            low, values = self.low[column], rows[:, column]
            values[values == marker] = np.clip(marker, low, low + self.width[column])
        return rows

    def apply(self, rows: np.ndarray) -> np.ndarray:
        """Return the rows with each column's range moved to 0 to 1."""
        return (rows - self.low) / self.width


def _markers(rows: np.ndarray, is_far: np.ndarray) -> list[tuple[int, float]]:
    """Return the far values that are the only one in their column. A real group has a spread."""
    columns = np.flatnonzero(is_far.any(axis=0)).tolist()
    far = {column: np.unique(rows[is_far[:, column], column]) for column in columns}
    return [(column, values.item()) for column, values in far.items() if len(values) == 1]


def sample(rows: np.ndarray) -> np.ndarray:
    """Return enough of the rows to measure on, always the same ones."""
    if len(rows) <= SAMPLE:
        return rows
    return rows[np.random.default_rng(0).choice(len(rows), SAMPLE, replace=False)]


def separation(
    rows: np.ndarray, labels: np.ndarray, scale: Scale, is_categorical: np.ndarray
) -> float:
    """Return the log-likelihood that a row gains from its label, less the entropy of the labels.

    Within a cluster, each column of numbers is taken as Gaussian, with one variance for all the
    clusters, and each column of categories by its frequencies.
    """
    _, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    cost, gain = _entropy(labels), 0.0
    for codes in rows.T[is_categorical]:
        gain += _entropy(codes) + cost - _entropy(codes * len(sizes) + labels)
    for values in scale.apply(rows).clip(0, 1).T[~is_categorical]:
        within = values - (np.bincount(labels, values) / sizes)[labels]
        gain += np.log((values.var() + FINEST**2) / (within.var() + FINEST**2)) / 2
    return float(gain - cost)


def _entropy(values: np.ndarray) -> float:
    shares = np.unique(values, return_counts=True)[1] / len(values)
    return float(-shares @ np.log(shares))
