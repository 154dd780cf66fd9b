"""The X-tree as a scikit-learn estimator."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from xtree_ros.estimators import categories
from xtree_ros.estimators.base import Clustering
from xtree_ros.estimators.measures import sample, separation
from xtree_ros.learners.base import whole_number
from xtree_ros.learners.xtree.tree import RANGES, RESOLUTION, XTree

TRIAL_LIFETIMES = 4  # of rows, on which the trees that are tried are grown and compared
LONGEST_TRIAL = 100_000  # rows
COLUMNS_CUT = 64, 16, 8, 4, 2, 1  # how many columns of numbers each tree on trial may cut
RESOLUTIONS = 2, 4, 8  # a side is cut until it is less than the column's scale divided by this
CLUSTER_COST = 0.01  # nats; cutting an even spread, such as a row number, neither gains nor loses
MOST_NAMED = 8  # categories in one description of a column


class XTreeClustering(Clustering):
    """Clusters rows into boxes. Columns may be numbers in any units, categories, text or booleans.

    An X-tree prefers trimming a column that holds only noise to cutting between two groups. So
    unless `min_size` is given, several trees are grown on a sample, each allowed to cut other
    columns and to another fineness, and the one with the best `score` is kept.

    Parameters
    ----------
    max_concepts
        The most clusters, or None for no limit.
    lifetime, max_members, split_candidates
        As for `XTree`. A cluster needs about `max_members / 2 / lifetime` of the rows.
    min_size
        A shorter side is not cut: one number or one for each column, in the columns' own units.
        A categorical column ignores it, and is cut down to single categories.
    random_state
        A seed, a RandomState or None, as elsewhere in scikit-learn.

    Attributes
    ----------
    learner_
        The `XTree`. Its bounds are those of the rows so far, and category i lies at i + 0.5.
    labels_
        The cluster of each row of the last call to `fit` or `partial_fit`.
    categories_
        For the index of each categorical column, its values in order. None is a missing value.
    ignored_
        The indices of the categorical columns that go with no other column, such as ids.
    n_clusters_, n_features_in_, feature_names_in_
        The number of clusters, and the number and names of the columns.
    """

    learner_: XTree

    def __init__(
        self,
        max_concepts: int | None = 16,
        *,
        lifetime: int = 250,
        max_members: int = 20,
        split_candidates: int = 3,
        min_size: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.max_concepts = max_concepts
        self.lifetime = lifetime
        self.max_members = max_members
        self.split_candidates = split_candidates
        self.min_size = min_size
        self.random_state = random_state

    def describe(self) -> list[str]:
        """Return each cluster's box in words, such as "0.5 <= speed < 0.75 and floor is tile"."""
        check_is_fitted(self)
        names = getattr(self, "feature_names_in_", [f"x{i}" for i in range(self.n_features_in_)])
        descriptions = []
        for low, high in zip(*self.learner_.concept_bounds(), strict=True):
            sides = [self._describe_side(i, name, low[i], high[i]) for i, name in enumerate(names)]
            descriptions.append(" and ".join(side for side in sides if side) or "anything")
        return descriptions

    def _describe_side(self, column: int, name: str, low: float, high: float) -> str:
        if column in self.ignored_:
            return ""
        if known := self.categories_.get(column):
            inside = categories.between(known, low, high)
            words = ["missing" if value is None else str(value) for value in inside]
            if len(words) > MOST_NAMED:
                words[MOST_NAMED - 1 :] = [f"one of {len(words) - MOST_NAMED + 1} more"]
            return f"{name} is {' or '.join(words)}" if len(inside) < len(known) else ""
        least, most = self.learner_.low[column], self.learner_.high[column]
        if (low, high) == (least, most):
            return ""
        # Three digits of the column's scale are shown, or two of the side's length if that is more.
        magnitude = min(10 * (high - low) or np.inf, self._scale.width[column])
        decimals = 2 - int(np.floor(np.log10(magnitude)))
        start, end = (f"{round(edge, decimals):.{max(0, decimals)}f}" for edge in (low, high))
        if low == least:
            return f"{name} < {end}"
        return f"{name} >= {start}" if high == most else f"{start} <= {name} < {end}"

    def _rows(self, X: Any, reset: bool = False, learning: bool = False) -> np.ndarray:
        if reset and isinstance(X, pd.DataFrame):
            self.categories_ = categories.find(X)
            categories.refuse_missing_numbers(X)
        elif reset:
            self.categories_ = {}
        if not self.categories_:
            return super()._rows(X, reset)
        validate_data(self, X, reset=reset, skip_check_array=True)
        table = categories.encode(pd.DataFrame(X), self.categories_, reset or learning)
        return check_array(table, dtype=np.float64, estimator=self, input_name="X")

    def _is_categorical(self) -> np.ndarray:
        return np.isin(np.arange(self.n_features_in_), list(self.categories_))

    def _for_learner(self, rows: np.ndarray) -> np.ndarray:
        """Give each ignored column one value."""
        if not self.categories_:
            return super()._for_learner(rows)
        rows = np.where(self._is_categorical(), rows, super()._for_learner(rows))
        rows[:, self.ignored_] = 0.5
        return rows

    def _separation(self, rows: np.ndarray, labels: np.ndarray) -> float:
        return separation(self._for_learner(rows), labels, self._scale, self._is_categorical())

    def _bounds(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        low, high = rows.min(axis=0), rows.max(axis=0)
        for column, known in self.categories_.items():
            low[column], high[column] = 0, 1 if column in self.ignored_ else len(known)
        return low, high

    def _new_learner(self, rows: np.ndarray, seed: int) -> XTree:
        """Ignore the unrelated categories, unless the other columns hold no clusters."""
        self.ignored_ = categories.unrelated(sample(rows), self._is_categorical())
        tree = self._best_tree(self._for_learner(rows), seed)
        if tree.n_concepts < 2 and self.ignored_:
            self.ignored_ = []
            return self._best_tree(rows, seed)
        return tree

    def _best_tree(self, rows: np.ndarray, seed: int) -> XTree:
        """Shuffle the rows, repeat them if they are few, and go on with the best tree on trial."""
        lifetime = whole_number("lifetime", self.lifetime, *RANGES["lifetime"])
        rng, length = np.random.default_rng(seed), min(TRIAL_LIFETIMES * lifetime, LONGEST_TRIAL)
        order = np.concatenate([rng.permutation(len(rows)) for _ in range(0, length, len(rows))])
        trial, is_categorical = rows[order[:length]], self._is_categorical()
        low, high = self._bounds(rows)

        def grown(min_size: Any) -> XTree:
            min_size = np.where(is_categorical, 1, XTree(low, high, min_size=min_size).min_size)
            return XTree(
                low,
                high,
                lifetime=lifetime,
                max_members=self.max_members,
                split_candidates=self.split_candidates,
                min_size=min_size,
                max_concepts=self.max_concepts,
                seed=seed,
            ).partial_fit(trial)

        def merit(tree: XTree) -> float:  # rounded, so that the first of equals wins
            score = self._separation(trial, tree.predict(trial))
            return round(score - CLUSTER_COST * tree.n_concepts, 9)

        choices = self._min_sizes(trial, high - low) if self.min_size is None else [self.min_size]
        return max(map(grown, choices), key=merit).partial_fit(rows[order[length : len(rows)]])

    def _min_sizes(self, rows: np.ndarray, ranges: np.ndarray) -> Iterator[np.ndarray]:
        """Yield sizes that leave all but the most telling columns whole.

        A column tells more the more of all the columns' variance it explains.
        """
        is_number = ~self._is_categorical()
        values = self._scale.apply(rows).clip(0, 1) * is_number
        values -= values.mean(axis=0)
        shared = (values * np.linalg.multi_dot([values, values.T, values])).sum(axis=0)
        explained = shared / (values**2).sum(axis=0).clip(1e-30)
        rank = np.argsort(np.argsort(-explained, kind="stable"))
        for count in dict.fromkeys(np.minimum(COLUMNS_CUT, is_number.sum()).tolist()):
            for resolution in RESOLUTIONS if count else RESOLUTIONS[:1]:
                yield np.where(rank < count, self._scale.width / resolution, 2 * ranges)

    def _continue(self, rows: np.ndarray) -> None:
        """Widen the tree's bounds to hold the new rows, and learn them."""
        tree, rows = self.learner_, self._for_learner(rows)
        low, high = self._bounds(np.vstack([tree.low, tree.high, rows]))
        if (low < tree.low).any() or (high > tree.high).any():
            tree.widen(low, high)
            if self.min_size is None:  # a column that was constant has had no size so far
                sizes = np.where(tree.min_size > 0, tree.min_size, (high - low) / RESOLUTION)
                tree.set_parameters(min_size=sizes)
        tree.partial_fit(rows)
