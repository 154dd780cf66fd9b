"""Cuts a stream into SCENT's epochs, and keeps a sliding window over a sample of it.

Epochs lengthen with the stream while each adds the same number of rows to the window. So the window
reaches further and further back in fixed memory, and a row costs less and less.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from xtree_ros.learners.scent.tree import saved_points
from xtree_ros.storage.state import State, require

WINDOW_ROWS = 8192  # that the window keeps, which bounds the cost of an epoch
EPOCH_SAMPLE = 256  # rows that one epoch adds to the window, at most
EPOCHS_PER_LIFE = 8  # an epoch lasts the stream so far, divided by this
LONGEST_EPOCH = 2**18  # rows


@dataclass
class EpochWindow:
    """The arrays are replaced, never written to, so a snapshot can share them."""

    rows: np.ndarray  # from finished epochs, oldest first
    pending: np.ndarray  # from the epoch under way
    start: int = 0  # rows seen before that epoch
    progress: int = 0  # rows seen in it

    def feed(self, rows: np.ndarray, seed: int) -> Iterator[np.random.Generator]:
        """Take rows in, and pause at each epoch's end to yield that epoch's generator."""
        while len(rows):
            length = self._epoch_length()
            rng = np.random.default_rng([seed, self.start])
            picks = np.sort(rng.choice(length, min(length, EPOCH_SAMPLE), replace=False))
            used = min(len(rows), length - self.progress)
            picks = picks[(picks >= self.progress) & (picks < self.progress + used)]
            self.pending = np.concatenate([self.pending, rows[picks - self.progress]])
            self.progress, rows = self.progress + used, rows[used:]
            if self.progress == length:
                self.rows = np.concatenate([self.rows, self.pending])[-WINDOW_ROWS:]
                self.pending, self.start, self.progress = self.rows[:0], self.start + length, 0
                yield rng

    def state(self) -> State:
        """Return what to save."""
        values = {"start": self.start, "progress": self.progress}
        return State("window", values, {"rows": self.rows, "pending": self.pending})

    @classmethod
    def from_state(cls, state: State) -> EpochWindow:
        """Rebuild a window that has seen at least one epoch."""
        rows = saved_points(state, "rows", None, None)
        pending = saved_points(state, "pending", None, rows.shape[1])
        window = cls(rows, pending, state.count("start"), state.count("progress"))
        most_rows = min(WINDOW_ROWS, window.start)
        require(rows.size and len(rows) <= most_rows, "the window's size is wrong")
        require(window.progress < window._epoch_length(), "an epoch is past its end")
        require(len(pending) <= min(EPOCH_SAMPLE, window.progress), "an epoch has too many rows")
        return window

    def _epoch_length(self) -> int:
        shortest = min(self.start, EPOCH_SAMPLE) or 1  # the first epochs double in length
        return min(max(shortest, self.start // EPOCHS_PER_LIFE), LONGEST_EPOCH)
