"""A table's categorical columns: which they are, their codes, and which tell nothing."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types
from scipy.stats import chi2

UNKNOWN = -1.0  # outside the tree's bounds, so it matches no concept
MOSTLY = 0.5  # of a text column's distinct values; if more are numbers, all were meant to be
MOST_NUMBERED = 32  # whole numbers in a text column that are still the names of categories
CHANCE = 1e-3  # with which an unrelated column passes for a related one
QUARTILES = 0.25, 0.5, 0.75

Categories = dict[int, list[Any]]  # column index -> values in the order of their codes


def find(table: pd.DataFrame) -> Categories:
    """Return an empty list for each column of categories, text or booleans."""
    found: Categories = {}
    for index, (name, kind) in enumerate(table.infer_objects().dtypes.items()):
        if kind.kind in "mM":
            raise ValueError(f"column {name!r} holds times; turn them into numbers, or drop it")
        is_text = not (types.is_numeric_dtype(kind) or isinstance(kind, pd.CategoricalDtype))
        if is_text and _holds_measurements(name, table.iloc[:, index]):
            continue
        if types.is_bool_dtype(kind) or not types.is_numeric_dtype(kind):
            found[index] = []
    return found


def refuse_missing_numbers(table: pd.DataFrame) -> None:
    for name, column in table.infer_objects().select_dtypes("number").items():
        if column.isna().any():
            raise ValueError(
                f"column {name!r} has missing values (NaN); fill them in, or drop those rows"
            )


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


def unrelated(rows: np.ndarray, is_categorical: np.ndarray) -> list[int]:
    """Return the categorical columns that vary, but with no other column: ids, for example.

    Each is tested against each other column by Pearson's chi-squared test, numbers by quartile.
    """
    if not is_categorical.any():
        return []
    columns = [
        np.unique(values if categorical else _quartile(values), return_inverse=True)[1]
        for values, categorical in zip(rows.T, is_categorical, strict=True)
    ]
    return [
        index
        for index in np.flatnonzero(is_categorical).tolist()
        if columns[index].any()
        and all(
            _p_value(columns[index], other) > CHANCE / len(columns)
            for other in columns[:index] + columns[index + 1 :]
        )
    ]


def _quartile(values: np.ndarray) -> np.ndarray:
    return np.searchsorted(np.quantile(values, QUARTILES), values)


def _p_value(first: np.ndarray, second: np.ndarray) -> float:
    """Test two columns of codes for independence, from only the pairs that occur."""
    totals, other_totals = np.bincount(first), np.bincount(second)
    freedom = (len(totals) - 1) * (len(other_totals) - 1)
    pairs, counts = np.unique(first * len(other_totals) + second, return_counts=True)
    row, column = np.divmod(pairs, len(other_totals))
    statistic = len(first) * ((counts**2 / totals[row] / other_totals[column]).sum() - 1)
    return float(chi2.sf(statistic, freedom)) if freedom else 1.0


def _holds_measurements(name: Any, text: pd.Series) -> bool:
    """Say whether text is numbers that are no mere names. Refuse it if it has stray values."""
    values = pd.Series(text.dropna().unique()).astype(str)
    if not pd.to_numeric(values.str.replace(",", "."), errors="coerce").notna().mean() > MOSTLY:
        return False
    numbers = pd.to_numeric(values, errors="coerce")
    if numbers.isna().any():
        raise ValueError(
            f"column {name!r} holds numbers, but also {values[numbers.isna()].iloc[0]!r}; correct "
            "or drop such rows, or use astype('category') if the values are names"
        )
    return len(numbers) > MOST_NUMBERED or bool((numbers % 1).any())
