"""A layer that learns from many small codes a frame, and then holds its concepts still."""

from __future__ import annotations

import math
from abc import abstractmethod
from functools import lru_cache

import numpy as np

from xtree_ros.learners.base import Learner
from xtree_ros.storage.state import State, require
from xtree_ros.vision.layers.layer import Layer
from xtree_ros.vision.layers.pooling import Labels, Layouts
from xtree_ros.vision.layers.settling import JUDGE_EVERY, Settling
from xtree_ros.vision.layers.vocabulary import Vocabulary
from xtree_ros.vision.settings import Settings

USAGE_FRAMES = 1000  # about this many learned frames make up `usage`
PHASE_SHARE = 0.8  # the share of the unused budget that one learning phase may spend
JUDGED_CODES = 127  # codes of a frame by which the concepts' fit is judged
PROBES = 2048  # recent codes on which a change of meaning is looked for
PROBES_A_FRAME = 32  # that each judged frame adds to them
SERIAL_STEP = 1_000_000  # added to a serial each time that its concept's meaning changes


class CodeLayer(Layer):
    """Learns for `settle_frames` frames, and then only watches how well its concepts fit.

    If they come to fit badly, another learning phase spends more of the budget, and each
    concept whose meaning then changes gets a new serial.

    Attributes:
        usage: The long-run mean of the layer's vector.
        frames_learned: How many frames have been passed to it for learning.
    """

    _learn_every = 1  # frames

    def __init__(self, settings: Settings, size: int, learner: Learner, per_frame: int) -> None:
        super().__init__(settings, size, learner)
        self.usage = np.zeros(size, np.float32)
        self.frames_learned = 0
        self._per_frame = per_frame  # codes learned from each frame; 0 is all
        self._settling = Settling(settings.settle_frames)
        self._renewals = np.zeros(size, np.int64)  # how often each id's meaning has changed
        self._probes = np.zeros(0, np.int64)
        self._raise_budget()
        self._vocabulary = self._new_vocabulary()

    @property
    def settled(self) -> bool:
        """Whether the concepts are held still."""
        return self._settling.settled

    def serials(self) -> np.ndarray:
        serials = self.learner.serials()
        return serials + SERIAL_STEP * self._renewals[: len(serials)] * (serials > 0)

    def state(self) -> State:
        arrays: dict[str, np.ndarray] = {
            "usage": self.usage.copy(),
            "renewals": self._renewals.copy(),
            "witnesses": self._probes,
        }
        state = State("layer", {"frames_learned": self.frames_learned}, arrays)
        state.add("learner", self.learner.state())
        state.add("settling", self._settling.state())
        return state

    def restore(self, state: State) -> None:
        usage = state.array("usage", np.float32, None)
        kept = min(len(usage), self.size)
        self.usage[:kept] = usage[:kept]
        self._renewals[:kept] = state.array("renewals", np.int64, len(usage))[:kept]
        self.frames_learned = state.count("frames_learned")
        self._settling.restore(state.part("settling"))
        saved = state.part("learner")
        self._restore_learner(saved, min(saved.count("max_concepts"), max(1, self.size)))
        require(self.learner.n_ids <= self.size, "a layer has more concepts than its budget")
        if self.size > len(usage):
            self._settling.unsettle()
        if self.size > len(usage) or not self.settings.settle_frames:
            self._raise_budget()
        self._vocabulary = self._new_vocabulary()
        self._probes = state.array("witnesses", np.int64, None)
        require(self._vocabulary.are_codes(self._probes), "a code is out of range")

    @abstractmethod
    def _new_vocabulary(self) -> Vocabulary:
        """Return an empty table in front of the learner."""

    def _label(self, codes: np.ndarray, layouts: Layouts, learn: bool) -> Labels:
        """Label a frame's codes, after learning from them if that is asked for."""
        if learn:
            self._learn(codes)
        labels = Labels(self._vocabulary.label(codes), layouts, self.size)
        if learn:
            self.frames_learned += 1
            self.usage += (labels.vector - self.usage) / min(self.frames_learned, USAGE_FRAMES)
        return labels

    def _learn(self, codes: np.ndarray) -> None:
        if not self.settled and not self.frames_learned % self._learn_every:
            self._teach(codes)
        if not self.settings.settle_frames:
            return
        if not self.frames_learned % JUDGE_EVERY:
            sample = codes.take(self._next_sample(len(codes), JUDGED_CODES))
            self._probes = np.concatenate([self._probes, sample[:PROBES_A_FRAME]])[-PROBES:]
            self._settling.judge(self._vocabulary.misfit(sample))
        self._settling.count_frame()
        if self._settling.fits_badly and len(self) < self.size:
            self._settling.unsettle()
            self._raise_budget()

    def _teach(self, codes: np.ndarray) -> None:
        """Pass codes to the learner. After the first phase, note whose meaning that changes."""
        order = self._next_sample(len(codes), self._per_frame)
        if not self._settling.has_settled:
            self._vocabulary.learn(codes, order)
            return
        probes = np.concatenate([self._probes, codes.take(order[:PROBES])])
        before = self._vocabulary.label(probes)
        self._vocabulary.learn(codes, order)
        after = self._vocabulary.label(probes)
        changed = np.union1d(before[before != after], after[before != after])
        self._renewals[changed[changed >= 0]] += 1

    def _raise_budget(self) -> None:
        """Give the learner more of the budget, and keep some for surroundings that come later."""
        used, share = self.learner.n_ids, PHASE_SHARE if self.settings.settle_frames else 1
        budget = max(1, used + math.ceil(share * (self.size - used)))
        if budget != self.learner.max_concepts:
            self.learner.set_budget(budget)

    def _next_sample(self, total: int, count: int) -> np.ndarray:
        """Choose codes in a shuffled order; in raster order a learner learns the layout."""
        count = min(count or total, total)
        start = self.frames_learned * count % total
        return _shuffled_twice(total, self.settings.seed)[start : start + count]


@lru_cache(maxsize=4)
def _shuffled_twice(count: int, seed: int) -> np.ndarray:
    return np.tile(np.random.default_rng(seed).permutation(count), 2)
