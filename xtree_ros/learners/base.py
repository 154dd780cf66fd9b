"""What every learner offers, and the checks on what it is given."""

from __future__ import annotations

from abc import abstractmethod
from numbers import Real
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from xtree_ros.storage.saved import Saved

LearnerT = TypeVar("LearnerT", bound="Learner")


class Hierarchy(NamedTuple):
    """A learner's tree. Node 0 is the root, and a parent comes before its children."""

    parent: np.ndarray  # per node; -1 for the root
    concept: np.ndarray  # per node: the id of the concept at that leaf, or -1


class Learner(Saved):
    """An online clusterer that names rows by concept ids, counted from 0.

    Attributes
    ----------
    max_concepts
        The most concepts that may exist, or None. Every id is less than this.
    revision
        A number that grows whenever `predict` or `transform` may have changed.
    """

    max_concepts: int | None
    revision: int

    @property
    @abstractmethod
    def n_concepts(self) -> int:
        """The number of concepts that exist."""

    @property
    def n_ids(self) -> int:
        """The number of ids, vacant ones included, which is the width of `transform`."""
        return self.n_concepts

    @property
    @abstractmethod
    def n_nodes(self) -> int:
        """The size of the tree, with its root and inner nodes."""

    @abstractmethod
    def partial_fit(self: LearnerT, X: ArrayLike) -> LearnerT:
        """Learn rows in arrival order. How they are cut into batches does not matter."""

    @abstractmethod
    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the nearest concept for each row, or -1 while there is none."""

    @abstractmethod
    def transform(self, X: ArrayLike) -> np.ndarray:
        """Return similarities from 0 to 1, rows by ids."""

    @abstractmethod
    def prototypes(self) -> np.ndarray:
        """Return the point that stands for each concept, ids by columns."""

    @abstractmethod
    def serials(self) -> np.ndarray:
        """Return, for each id, a number that no other concept has had; 0 if the id is vacant."""

    @abstractmethod
    def hierarchy(self) -> Hierarchy:
        """Return the shape of the tree."""

    def set_budget(self, max_concepts: int | None) -> None:
        """Change `max_concepts`, and keep all that was learned. It cannot go below `n_ids`."""
        self.max_concepts = self._checked_budget(max_concepts)
        self.revision += 1

    @abstractmethod
    def copy_parameters(self: LearnerT, other: LearnerT) -> None:
        """Learn from now on with another learner's parameters, except for its budget."""

    @abstractmethod
    def _checked_budget(self, max_concepts: int | None) -> int | None:
        """Return a budget that has room for the ids in use, or raise ValueError."""


def whole_number(name: str, value: Any, least: int, most: int = 2**63 - 1) -> int:
    """Return a setting as an int, or say what is wrong with it."""
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and least <= value <= most and value == int(value)):
        raise ValueError(f"{name} must be a whole number from {least} to {most}, not {value!r}")
    return int(value)


def as_rows(X: ArrayLike, width: int | None) -> np.ndarray:
    """Return X as a table of floats that is `width` wide, or name the row that is not."""
    try:
        rows = np.asarray(X, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(_unreadable(X, width) or f"expected rows of numbers: {error}") from None
    if rows.ndim == 2 and rows.shape[1] == width:
        return rows
    if rows.shape == (0,):
        return rows.reshape(0, width or 0)
    if rows.ndim != 2 or not rows.shape[1]:
        raise ValueError(
            f"expected rows by columns, got shape {rows.shape}; pass a single row as [row]"
        )
    if width is not None:
        raise ValueError(f"row 0 has {rows.shape[1]} columns, expected {width}")
    return rows


def check_bounds(rows: np.ndarray, low: ArrayLike, high: ArrayLike) -> None:
    """Name the first value that is NaN, or outside bounds given as one number or one a column."""
    good = (rows >= low) & (rows <= high)
    if not good.all():
        row, column = np.unravel_index(good.argmin(), good.shape)
        value = rows[row, column]
        least, most = (np.broadcast_to(bound, rows.shape)[row, column] for bound in (low, high))
        outside = f", outside [{least}, {most}]" if np.isfinite(value) else ""
        problem = "is NaN" if np.isnan(value) else f"is {value}{outside}"
        raise ValueError(f"row {row}, column {column} {problem}")


def _unreadable(X: Any, width: int | None) -> str | None:
    """Find the ragged row, or the cell that is no number."""
    for i, row in enumerate(X if np.iterable(X) else ()):
        if not hasattr(row, "__len__") or isinstance(row, str):
            return None
        width = width or len(row)
        if len(row) != width:
            return f"row {i} has {len(row)} columns, expected {width}"
        for j, value in enumerate(row):
            try:
                float(value)
            except (TypeError, ValueError):
                return f"row {i}, column {j} is {value!r}, not a number; give categories codes"
    return None
