"""A table in front of a learner, so that labelling a code is one look-up.

There are few enough codes to remember the learner's answer for each. The learner's own
methods fill the table as codes turn up, and entries go when learning may have changed them.
"""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial

import numpy as np

from xtree_ros.learners.base import Learner
from xtree_ros.learners.xtree.tree import XTree
from xtree_ros.vision.layers import patches

UNKNOWN = -2  # the label of a code that the learner has not been asked about
UNBEATABLE = 255  # the score of such a code, so that no new concept claims it unasked
CHUNK = 1024  # codes compared with all the concepts at a time
FIRST_BATCH = 4096  # codes that a new tree learns apart: most cuts come early, and cost less on few
MANY_CHANGES = 8  # concepts; if more have changed, it is quicker to forget all the labels


class Vocabulary(ABC):
    """Learns and labels codes, which are the numbers below `n_codes`, with any learner."""

    def __init__(self, learner: Learner, n_codes: int) -> None:
        self.learner = learner
        self._labels = np.full(n_codes, UNKNOWN, np.int16)
        self._revision = learner.revision

    def learn(self, codes: np.ndarray, order: np.ndarray) -> None:
        """Learn the codes at some positions, in that order."""
        self.learner.partial_fit(self._rows(codes.take(order)))

    def label(self, codes: np.ndarray) -> np.ndarray:
        """Return each code's nearest concept."""
        self._catch_up()
        labels = self._labels.take(codes, mode="wrap")  # quicker than checking the bounds
        (unknown,) = (labels == UNKNOWN).nonzero()
        if len(unknown):
            asked = codes.take(unknown)
            new = _distinct(asked)
            self._labels[new] = self._nearest(new)
            labels[unknown] = self._labels.take(asked)
        return labels

    def are_codes(self, numbers: np.ndarray) -> bool:
        return bool(((numbers >= 0) & (numbers < len(self._labels))).all())

    @abstractmethod
    def misfit(self, codes: np.ndarray) -> float:
        """Return how far the codes lie from their concepts on average, from 0 to 1."""

    @abstractmethod
    def _rows(self, codes: np.ndarray) -> np.ndarray:
        """Return the codes as the learner sees them."""

    def _nearest(self, codes: np.ndarray) -> np.ndarray:
        return self.learner.predict(self._rows(codes))

    def _catch_up(self) -> None:
        if self._revision != self.learner.revision:
            self._revision = self.learner.revision
            self._forget()

    def _forget(self) -> None:
        self._labels.fill(UNKNOWN)


class PatchVocabulary(Vocabulary):
    """The table for patch codes."""

    def __init__(self, learner: Learner) -> None:
        super().__init__(learner, patches.N_CODES)

    def mean_similarity(self, codes: np.ndarray) -> Callable[[], np.ndarray]:
        """Return a function for the codes' mean similarity to the concepts as they are now."""
        # SCENT replaces its arrays and never writes to them, so a shallow copy is a snapshot.
        return partial(_mean_similarity, copy.copy(self.learner), codes)

    def misfit(self, codes: np.ndarray) -> float:
        return float(1 - self.learner.transform(self._rows(codes)).max(axis=1, initial=0).mean())

    def _rows(self, codes: np.ndarray) -> np.ndarray:
        return patches.decode(codes)


class XTreeVocabulary(PatchVocabulary):
    """The same answers, sooner, from three things that hold for an X-tree.

    A leaf's box is one block of a table with an axis for each pixel. A box that tightens can lose
    patches but never win any. And similarity is a sum over the rows of a patch.
    """

    learner: XTree

    def __init__(self, learner: XTree) -> None:
        super().__init__(learner)
        self._leaves = np.full(patches.N_CODES, 0, np.uint16)
        # For each code that has a label: how many of its pixels lie in that concept's box.
        self._scores = np.full(patches.N_CODES, UNBEATABLE, np.uint8)
        self._blocks: list[tuple[slice, ...]] = [(slice(0, 4),) * 9]  # of the table, by node
        self._matches = self._row_matches()

    def learn(self, codes: np.ndarray, order: np.ndarray) -> None:
        if self.learner.n_nodes == 1 and len(order) > 2 * FIRST_BATCH:
            self.learn(codes, order[:FIRST_BATCH])
            order = order[FIRST_BATCH:]
        if len(self._blocks) < self.learner.n_nodes:
            self._follow_splits()
        shuffled = codes.take(order, mode="wrap")
        leaves = self._leaves.take(shuffled, mode="wrap")
        self.learner.learn_placed(patches.Decoded(shuffled), leaves)

    def mean_similarity(self, codes: np.ndarray) -> Callable[[], np.ndarray]:
        self._catch_up()
        return partial(_mean_matches, self._matches, codes)

    def _nearest(self, codes: np.ndarray) -> np.ndarray:
        nearest = np.full(len(codes), -1)
        for start in range(0, len(codes) if self.learner.n_concepts else 0, CHUNK):
            part = slice(start, start + CHUNK)
            scores = self._pixels_inside(codes[part])
            nearest[part] = best = scores.argmax(axis=1)
            self._scores[codes[part]] = scores[np.arange(len(best)), best]
        return nearest

    def misfit(self, codes: np.ndarray) -> float:
        self._catch_up()
        return 1 - int(self._pixels_inside(codes).max(axis=1, initial=0).sum()) / (9 * len(codes))

    def _pixels_inside(self, codes: np.ndarray) -> np.ndarray:
        """Count each code's pixels that lie in each concept's box."""
        top, middle, bottom = (
            m.take(t, axis=0) for m, t in zip(self._matches, patches.thirds(codes), strict=True)
        )
        top += middle
        top += bottom
        return top

    def _forget(self) -> None:
        """Drop the labels that tightened boxes may have lost, and let new concepts win theirs."""
        before, self._matches = self._matches, self._row_matches()
        n_old = before.shape[2]
        tightened = np.flatnonzero((before != self._matches[..., :n_old]).any(axis=(0, 1))).tolist()
        new = range(n_old, self.learner.n_concepts)
        if not n_old or len(tightened) + len(new) > MANY_CHANGES:
            self._labels.fill(UNKNOWN)
            self._scores.fill(UNBEATABLE)
            return
        for concept in tightened:
            (own,) = (self._labels == concept).nonzero()
            lost = own[self._all_scores(concept).take(own) < self._scores.take(own)]
            self._labels[lost], self._scores[lost] = UNKNOWN, UNBEATABLE
        for concept in new:
            scores = self._all_scores(concept)
            (won,) = (scores > self._scores).nonzero()  # the lower id keeps a tie
            self._labels[won], self._scores[won] = concept, scores.take(won)

    def _all_scores(self, concept: int) -> np.ndarray:
        """Count, for every code there is, the pixels that lie in one concept's box."""
        top, middle, bottom = self._matches[..., concept]
        return np.add.outer(bottom, np.add.outer(middle, top).ravel()).ravel()

    def _follow_splits(self) -> None:
        """Write the leaves that are new since the last time into the table."""
        blocks, known = self._blocks, len(self._blocks)
        nodes, pixels, cuts = (part[known // 2 :] for part in self.learner.partition.splits())
        grades = patches.GRADES.searchsorted(cuts)
        for node, axis, grade in zip(
            nodes.tolist(), (8 - pixels).tolist(), grades.tolist(), strict=True
        ):
            before, side, after = blocks[node][:axis], blocks[node][axis], blocks[node][axis + 1 :]
            blocks.append((*before, slice(side.start, grade), *after))
            blocks.append((*before, slice(grade, side.stop), *after))
        if len(blocks) > np.iinfo(self._leaves.dtype).max:
            self._leaves = self._leaves.astype(np.int64)
        table = self._leaves.reshape((4,) * 9)
        for leaf in set(range(known, len(blocks))).difference(nodes.tolist()):
            table[blocks[leaf]] = leaf

    def _row_matches(self) -> np.ndarray:
        """Count the pixels inside each box: a patch's three rows by their six bits by concepts."""
        low, high = (corner.T[:, None] for corner in self.learner.concept_bounds())
        grades = patches.GRADES[:, None]
        inside = ((low <= grades) & (grades < high)).astype(np.uint8)  # pixels, grades, concepts
        left, middle, right = inside[0::3], inside[1::3], inside[2::3]
        counts = right[:, :, None, None] + middle[:, None, :, None] + left[:, None, None, :]
        return np.ascontiguousarray(counts.reshape(3, 64, inside.shape[2]))


def _distinct(codes: np.ndarray) -> np.ndarray:
    """Drop repeats, if there are enough codes for that to save time."""
    if len(codes) < 2 * CHUNK:
        return codes
    seen = np.zeros(patches.N_CODES, bool)
    seen[codes] = True
    return seen.nonzero()[0]


def _mean_matches(matches: np.ndarray, codes: np.ndarray) -> np.ndarray:
    counts = np.concatenate([np.bincount(third, minlength=64) for third in patches.thirds(codes)])
    return counts.astype(float) @ matches.reshape(len(counts), -1) / (9 * len(codes))


def _mean_similarity(learner: Learner, codes: np.ndarray) -> np.ndarray:
    distinct, counts = np.unique(codes, return_counts=True)
    total = np.zeros(learner.n_ids)
    for start in range(0, len(distinct), CHUNK):
        part = slice(start, start + CHUNK)
        total += counts[part] @ learner.transform(patches.decode(distinct[part]))
    return total / len(codes)
