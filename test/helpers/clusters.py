"""Rows with known groups, and how well a clustering keeps the groups apart."""

import numpy as np


def aligned_blobs(width, count=2000):
    """Three tight blobs in the unit cube that differ only in the first column."""
    rng = np.random.default_rng(width)
    groups = rng.integers(3, size=count)
    rows = rng.normal(0.5, 0.02, (count, width))
    rows[:, 0] += 0.3 * (groups - 1)
    return rows, groups


def purity(groups, labels):
    """The share of rows that belong to their cluster's most common group."""
    return sum(np.bincount(groups[labels == label]).max() for label in set(labels)) / len(groups)
