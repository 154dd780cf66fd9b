"""When a layer stops learning, and when it should start again."""

from __future__ import annotations

from xtree_ros.storage.state import State, require

JUDGE_EVERY = 5  # frames from one measurement of the misfit to the next
RECENT_FRAMES = 10  # about this many judged frames make up the recent misfit
MISFIT_MARGIN = 0.04  # by which it must pass the misfit at the end of learning


class Settling:
    """Counts the frames of a learning phase, and follows the concepts' misfit after it."""

    def __init__(self, frames: int) -> None:
        self._frames = frames  # in a phase; 0 for one that never ends
        self._learned = 0  # in this phase
        self._phases = 0  # that have ended
        self._misfit = self._accepted = 0.0  # recently, and the worst with which a phase ended

    @property
    def settled(self) -> bool:
        return 0 < self._frames <= self._learned

    @property
    def has_settled(self) -> bool:
        """Whether the concepts' meaning has ever been promised to hold."""
        return self._phases > 0

    @property
    def fits_badly(self) -> bool:
        """Whether recent frames fit much worse than those from which the concepts were learned."""
        return self.settled and self._misfit > self._accepted + MISFIT_MARGIN

    def judge(self, misfit: float) -> None:
        """Take in how far a frame's codes lie from their concepts, from 0 to 1."""
        so_far = 1 + self._learned // JUDGE_EVERY
        judged = RECENT_FRAMES if self.settled else min(RECENT_FRAMES, so_far)
        self._misfit += (misfit - self._misfit) / judged

    def count_frame(self) -> None:
        if not self.settled:
            self._learned += 1
            if self.settled:
                self._phases += 1
                self._accepted = max(self._accepted, self._misfit)

    def unsettle(self) -> None:
        """Begin another phase."""
        self._learned = 0

    def state(self) -> State:
        counts = {"learned": self._learned, "spells": self._phases}
        return State("settling", {**counts, "misfit": self._misfit, "accepted": self._accepted})

    def restore(self, state: State) -> None:
        self._learned, self._phases = state.count("learned"), state.count("spells")
        self._phases = max(self._phases, int(self.settled))
        self._misfit, self._accepted = state.values["misfit"], state.values["accepted"]
        require(0 <= self._misfit <= 1 and 0 <= self._accepted <= 1, "a misfit is out of range")
