"""SCENT as a scikit-learn estimator."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from xtree_ros.estimators import categories
from xtree_ros.estimators.base import Clustering
from xtree_ros.estimators.measures import sample
from xtree_ros.learners.scent.learner import Scent


class ScentClustering(Clustering):
    """Clusters rows of numbers around the leaves of a tree of prototypes.

    Parameters
    ----------
    max_concepts
        The most clusters. With None the tree finds its own size, up to 32.
    rules
        "variant" or "paper", as for `Scent`.
    rescale
        Whether to divide each column by its range first. That helps with mixed units, and harms
        when the narrow columns are only noise. With None, both are tried and the better `score`
        decides.
    random_state
        A seed, a RandomState or None, as elsewhere in scikit-learn.

    Attributes
    ----------
    learner_
        The `Scent`, which sees the columns as `rescaled_` says.
    rescaled_
        Whether the columns are divided by their ranges.
    labels_
        The cluster of each row of the last call to `fit` or `partial_fit`.
    cluster_centers_
        Each cluster's prototype, in the columns' own units.
    n_clusters_, n_features_in_, feature_names_in_
        The number of clusters, and the number and names of the columns.
    """

    def __init__(
        self,
        max_concepts: int | None = 8,
        *,
        rules: str = "variant",
        rescale: bool | None = None,
        random_state: Any = 0,
    ) -> None:
        self.max_concepts = max_concepts
        self.rules = rules
        self.rescale = rescale
        self.random_state = random_state

    @property
    def cluster_centers_(self) -> np.ndarray:
        centres = self.learner_.prototypes()
        return self._scale.low + centres * self._scale.width if self.rescaled_ else centres

    def _rows(self, X: Any, reset: bool = False, learning: bool = False) -> np.ndarray:
        for index in categories.find(X) if isinstance(X, pd.DataFrame) else ():
            if not pd.api.types.is_bool_dtype(X.iloc[:, index].infer_objects()):
                raise ValueError(
                    f"column {X.columns[index]!r} holds categories or text, which have no "
                    "distances; use XTreeClustering, or encode it as numbers"
                )
        return super()._rows(X, reset)

    def _new_learner(self, rows: np.ndarray, seed: int) -> Scent:
        if self.rescale not in (None, True, False):
            raise ValueError(f"rescale must be True, False or None, not {self.rescale!r}")
        trial, tried = sample(rows), []
        for rescaled in (True, False) if self.rescale is None else (bool(self.rescale),):
            self.rescaled_ = rescaled
            scent = Scent(seed, self.max_concepts, self.rules).fit(self._for_learner(rows))
            labels = scent.predict(self._for_learner(trial))
            tried.append((self._separation(trial, labels), rescaled, scent))
        _, self.rescaled_, scent = max(tried)
        return scent

    def _for_learner(self, rows: np.ndarray) -> np.ndarray:
        rows = super()._for_learner(rows)
        return self._scale.apply(rows) if self.rescaled_ else rows
