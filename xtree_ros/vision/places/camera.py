"""What the place memory learns about its camera, and saves beside the map."""

from __future__ import annotations

import numpy as np

from xtree_ros.storage.state import State, require
from xtree_ros.vision.places.changes.differences import HEIGHT, WIDTH
from xtree_ros.vision.places.levelling import LEVEL, Levelling
from xtree_ros.vision.places.turning import Turning


class Camera:
    """What a turn does to the camera's view, its levelling, and the dirt on its lens.

    Attributes:
        dirt: How unexplained each pixel has been from place to place, as `dirt_after` says.
    """

    def __init__(self) -> None:
        self.turning, self.levelling = Turning(), LEVEL
        self.dirt = np.zeros((HEIGHT, WIDTH), np.float32)
        self.keep()

    def keep(self) -> None:
        """Let the present levelling and dirt outlast this route."""
        self._kept = self.levelling, self.dirt

    def begin_route(self) -> None:
        self.levelling, self.dirt = self._kept

    def add_to(self, state: State) -> None:
        levelling, state.arrays["dirt"] = self._kept
        state.values["levelling"] = list(levelling)
        self.turning.add_to(state)

    def restore(self, state: State) -> None:
        self.turning.restore(state)
        self.levelling = Levelling(*map(float, state.values["levelling"]))
        require(
            abs(self.levelling.roll) <= 45 and abs(self.levelling.tilt) < 1,
            "its levelling is wrong",
        )
        self.dirt = state.array("dirt", np.float32, HEIGHT, WIDTH).clip(0, 1)
        self.keep()
