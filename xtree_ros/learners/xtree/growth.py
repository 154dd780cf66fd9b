"""How an X-tree learns: sections II.B to II.E of the paper, to read beside it.

The paper takes observations one at a time. Nearly all of them change nothing, so `Growth.learn`
jumps from one that does to the next, and ends with exactly the same tree.
"""

from __future__ import annotations

import heapq
from typing import NamedTuple

import numpy as np

from xtree_ros.learners.xtree import boxes
from xtree_ros.learners.xtree.partition import Partition, with_room
from xtree_ros.learners.xtree.window import NEVER, Arrivals, LiveLeaves, Rows, Window


class Parameters(NamedTuple):
    """The paper's four parameters, and the project's budget."""

    lifetime: int  # L
    max_members: int  # M
    split_candidates: int  # N
    min_size: np.ndarray  # E: an epsilon for each dimension
    max_concepts: int | None


class Growth:
    """The leaves, their members and the concepts among them, as observations change them."""

    def __init__(
        self, partition: Partition, parameters: Parameters, rng: np.random.Generator
    ) -> None:
        self.partition, self.parameters = partition, parameters
        self.rng = rng
        self.window = Window(parameters.lifetime, len(partition.low))
        self.concept_at: dict[int, int] = {}  # leaf -> id
        self.boxes = np.empty((0, 2, len(partition.low)))  # id -> low, high
        is_split = partition.is_split(np.arange(len(partition)))
        # For each node, the number of members at which it next changes.
        self.need = np.where(is_split, NEVER, self._need_to_be_concept())
        self._live: LiveLeaves | None = None  # made from `need`, and dropped when that changes

    def learn(self, rows: Rows, leaves: np.ndarray) -> int:
        """Observe rows that lie in these leaves, and return how many changes they made."""
        queue: list[tuple[int, int, Arrivals]] = []  # the moments when a leaf is full, by time
        born: dict[int, Arrivals] = {}  # the new leaves
        changes = 0

        def wait_until_full(leaf: int, arrivals: Arrivals, earliest: int) -> None:
            time = arrivals.first_full(self.need.item(leaf), self.parameters.lifetime, earliest)
            if time is not None:
                heapq.heappush(queue, (time, leaf, arrivals))

        # II.A: each observation falls in one leaf, and is a member of it for a lifetime.
        self._live = self._live or LiveLeaves(self.need[: len(self.partition)])
        for leaf, arrivals in self.window.filling(rows, leaves, self._live):
            wait_until_full(leaf, arrivals, len(self.window))
        while queue:
            time, leaf, arrivals = heapq.heappop(queue)
            if leaf in self.concept_at:
                # II.B, when to split: more than M of the last L observations lie in the leaf.
                for child, inherited in self._split(leaf, arrivals, time):
                    wait_until_full(child, inherited, time + 1)
                    born[child] = inherited
                    born.pop(leaf, None)
                    changes += 1
            elif self.need[leaf] != NEVER:  # the budget may have run out since it was queued
                # II.E, clusters: a leaf with more than M/2 members is a concept for good.
                self.add_concept(leaf)
                wait_until_full(leaf, arrivals, time)
                changes += 1
        self.window.extend(rows, leaves, born)
        return changes

    def add_concept(self, leaf: int) -> None:
        """Give a leaf the next id. Once the budget is spent, only concepts can change."""
        concept, need_to_split = len(self.concept_at), self.parameters.max_members + 1
        self.boxes = with_room(self.boxes, concept + 1)
        self.boxes[concept] = self.partition.box(leaf)
        self.concept_at[leaf] = concept
        self.need[leaf], self._live = need_to_split, None
        if len(self.concept_at) == self.parameters.max_concepts:
            self.need[self.need != need_to_split] = NEVER

    def _split(self, leaf: int, arrivals: Arrivals, time: int) -> list[tuple[int, Arrivals]]:
        """Cut a concept in two, and return the children with the observations that they inherit."""
        lifetime, max_members, split_candidates, min_size, _ = self.parameters
        box = self.boxes[self.concept_at[leaf]]
        arrivals = arrivals.since(time - lifetime + 1)
        self.need[leaf], self._live = NEVER, None

        # II.C, where to split: the admissible cut that keeps most of the members together.
        best = boxes.best_cut(arrivals.until(time), box, split_candidates, min_size, self.rng)
        # II.D, when to stop: no cut is admissible once every side is shorter than epsilon.
        if best is None:
            return []
        dim, cut, upper_is_fuller = best
        lower = self.partition.split(leaf, dim, cut)

        # II.E: the fuller child is now the concept, and the other may become one later.
        heir = lower + upper_is_fuller
        box[1 - upper_is_fuller, dim] = cut
        self.concept_at[heir] = self.concept_at.pop(leaf)
        self.need = with_room(self.need, lower + 2)
        self.need[lower] = self.need[lower + 1] = self._need_to_be_concept()
        self.need[heir] = max_members + 1
        return list(enumerate(arrivals.part(dim, cut), lower))

    def _need_to_be_concept(self) -> int:
        spent = len(self.concept_at) == self.parameters.max_concepts
        return NEVER if spent else self.parameters.max_members // 2 + 1
