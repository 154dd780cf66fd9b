"""What all layers have in common: a learner with a budget, serials, and a saved state."""

from __future__ import annotations

from abc import ABC, abstractmethod

import numpy as np

from xtree_ros.learners.base import Hierarchy, Learner
from xtree_ros.storage.state import State, require
from xtree_ros.vision.settings import Settings


class Layer(ABC):
    """A coder in front of a learner. The coder turns a frame into rows, which the learner names.

    Attributes:
        settings: The encoder's settings.
        size: The layer's budget of concepts, which is the length of its vectors. 0 turns it off.
        learner: What forms the concepts.
    """

    def __init__(self, settings: Settings, size: int, learner: Learner) -> None:
        self.settings, self.size, self.learner = settings, size, learner

    def __len__(self) -> int:
        """Count the concepts that exist."""
        return self.learner.n_concepts

    @property
    def revision(self) -> int:
        """A number that grows whenever a label or a serial may have changed."""
        return self.learner.revision

    def serials(self) -> np.ndarray:
        """Return, for each id, a number that changes with its meaning; 0 if the id is vacant."""
        return self.learner.serials()

    def hierarchy(self) -> Hierarchy:
        """Return the tree above the concepts."""
        return self.learner.hierarchy()

    @abstractmethod
    def state(self) -> State:
        """Take a snapshot that later learning does not change."""

    @abstractmethod
    def restore(self, state: State) -> None:
        """Fill a new layer from a snapshot. The layer's own settings win over the snapshot's."""

    def _restore_learner(self, saved: State, budget: int) -> None:
        """Go on from what a learner had learned, with the present one's parameters and a budget."""
        require(saved.kind == self.learner.kind, "a layer has another kind of learner")
        loaded = type(self.learner).from_state(saved)
        loaded.copy_parameters(self.learner)
        loaded.set_budget(budget)
        self.learner = loaded
