"""What the two estimators share: scikit-learn's methods around a learner."""

from __future__ import annotations

import warnings
from abc import ABC, abstractmethod
from typing import Any, TypeVar

import numpy as np
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from xtree_ros.estimators.measures import Scale, separation
from xtree_ros.learners.base import Learner

ClusteringT = TypeVar("ClusteringT", bound="Clustering")

FIRST_ROWS = 512  # of a stream, from which the columns' scales are taken


class Clustering(
    ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin, BaseEstimator, ABC
):
    """A learner whose bounds or scales come from the data. Its concepts are the clusters."""

    learner_: Learner
    max_concepts: int | None
    random_state: Any

    def fit(self: ClusteringT, X: Any, y: Any = None) -> ClusteringT:
        """Forget everything, and cluster rows that may be in any order. `y` is ignored."""
        rows = self._rows(X, reset=True)
        self._start(rows)
        self._first_rows: np.ndarray | None = None
        self.labels_ = self.learner_.predict(self._for_learner(rows))
        if self.n_clusters_ < 2 and self.max_concepts != 1 and np.ptp(rows, axis=0).any():
            message = f"{self!r} found fewer than two clusters in rows that are not all the same"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def partial_fit(self: ClusteringT, X: Any, y: Any = None) -> ClusteringT:
        """Go on learning from more rows, in arrival order. `y` is ignored.

        A few rows say little about the columns. So until 512 have come, the estimator starts
        afresh on all of them each time that their number has doubled.
        """
        is_new = not hasattr(self, "learner_")
        rows = self._rows(X, reset=is_new, learning=True)
        first = rows[:0] if is_new else self._first_rows
        so_far = None if first is None else np.concatenate([first, rows])
        if so_far is not None and _passes_power_of_two(len(so_far) - len(rows), len(so_far)):
            self._start(so_far)
        else:
            self._continue(rows)
        self._first_rows = so_far if so_far is not None and len(so_far) < FIRST_ROWS else None
        self.labels_ = self.learner_.predict(self._for_learner(rows))
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's most similar cluster."""
        rows = self._for_learner(self._asked(X))
        return self.learner_.predict(rows)

    def transform(self, X: Any) -> np.ndarray:
        """Return similarities from 0 to 1, rows by clusters."""
        rows = self._for_learner(self._asked(X))
        return self.learner_.transform(rows)

    def score(self, X: Any, y: Any = None) -> float:
        """Return what knowing its cluster tells about a row, less the cost of naming the cluster.

        It is in nats, and 0 for a single cluster. More clusters do not raise it by themselves.
        """
        rows = self._asked(X)
        labels = self.learner_.predict(self._for_learner(rows))
        return self._separation(rows, labels)

    @property
    def n_clusters_(self) -> int:
        return self.learner_.n_concepts

    @property
    def _n_features_out(self) -> int:
        return self.learner_.n_ids

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "learner_")

    @abstractmethod
    def _new_learner(self, rows: np.ndarray, seed: int) -> Learner:
        """Return a learner that has learned these rows."""

    def _continue(self, rows: np.ndarray) -> None:
        self.learner_.partial_fit(self._for_learner(rows))

    def _for_learner(self, rows: np.ndarray) -> np.ndarray:
        return self._scale.without_markers(rows)

    def _separation(self, rows: np.ndarray, labels: np.ndarray) -> float:
        return separation(rows, labels, self._scale, np.zeros(self.n_features_in_, bool))

    def _rows(self, X: Any, reset: bool = False, learning: bool = False) -> np.ndarray:
        """Check X against the columns seen so far, or take it as the first, and return numbers."""
        return validate_data(self, X, reset=reset, dtype=np.float64)

    def _asked(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self._rows(X)

    def _start(self, rows: np.ndarray) -> None:
        self._scale = Scale.of(rows)
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        self.learner_ = self._new_learner(rows, seed)


def _passes_power_of_two(before: int, after: int) -> bool:
    return after.bit_length() > before.bit_length()
