"""Gives the values of a table's categorical columns codes, which an X-tree can cut between."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

UNKNOWN = -1.0  # outside the tree's bounds, so it matches no concept

Categories = dict[int, list[Any]]  # column index -> values in the order of their codes


def find(table: pd.DataFrame) -> Categories:
    """Return an empty list for each column of categories, text or booleans."""
    found: Categories = {}
    for index, (name, kind) in enumerate(table.infer_objects().dtypes.items()):
        if kind.kind in "mM":
            raise ValueError(f"column {name!r} holds times; turn them into numbers, or drop it")
        if types.is_bool_dtype(kind) or not types.is_numeric_dtype(kind):
            found[index] = []
        elif table.iloc[:, index].isna().any():
            raise ValueError(
                f"column {name!r} has missing values (NaN); fill them in, or drop those rows"
            )
    return found


def encode(table: pd.DataFrame, categories: Categories, learning: bool) -> pd.DataFrame:
    """Put category i at i + 0.5. A missing value is the category None. Learning adds new ones."""
    table = table.copy(deep=False)
    for index, known in categories.items():
        codes, distinct = pd.factorize(table.iloc[:, index], sort=True)
        values = [*distinct.tolist(), None] if codes.min(initial=0) < 0 else distinct.tolist()
        if learning:
            known[:] = dict.fromkeys([*known, *values])
        position = {value: code + 0.5 for code, value in enumerate(known)}
        table.isetitem(index, np.array([position.get(value, UNKNOWN) for value in values])[codes])
    return table


def between(known: list[Any], low: float, high: float) -> list[Any]:
    """Return the categories that lie on one side of a box."""
    return [value for code, value in enumerate(known) if low <= code + 0.5 < high]
