"""The scale of each column, and how well labels separate rows."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

SAMPLE = 10_000  # rows, at most, on which anything is measured
OUTLYING = 0.01  # of the rows at each end of a column do not count towards its scale
FINEST = 0.01  # of a column's scale: no cluster gets credit for being tighter than this


class Scale(NamedTuple):
    """The range of each column, without its outliers."""

    low: np.ndarray
    width: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray) -> Scale:
        """Measure the rows. A column that is nearly constant keeps its outliers."""
        least, low, high, most = np.quantile(sample(rows), [0, OUTLYING, 1 - OUTLYING, 1], axis=0)
        low, high = np.where(high > low, [low, high], [least, most])
        return cls(low, np.where(high > low, high - low, 1))

    def apply(self, rows: np.ndarray) -> np.ndarray:
        """Return the rows with each column's range moved to 0 to 1."""
        return (rows - self.low) / self.width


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
