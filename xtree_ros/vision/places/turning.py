"""From how far the scene has shifted in the frame to how far the robot has turned."""

from __future__ import annotations

import math
from collections import deque
from functools import lru_cache
from statistics import median

import numpy as np

from xtree_ros.storage.state import State, require
from xtree_ros.vision.geometry import Geometry, Lens, Mount
from xtree_ros.vision.places.poses import Pose

USUAL_FIELD = 1.2  # radians across a frame, until its calibration or the robot's turns show it
NARROWEST_FIELD = 0.1  # radians across a frame
KEPT_TURNS = 63  # turns, of which the median counts, so that no correction of a localiser's does
ENOUGH_TURNS = 5  # turns, from which they count
LEAST_TURN = 0.04  # radians
LEAST_SHIFT = 0.02  # of the frame
LONGEST_SHIFT = 0.22 + 0.1j  # the matcher cannot measure a longer shift to the right or down


class Turning:
    """Learns from the robot's own turns which way the scene then moves, and how far.

    A shift is a complex number: frame widths to the right, plus i times frame heights down. The
    scene moves along one of those two axes, whichever way up the camera is, and also in a mirror.

    Attributes:
        geometry: What is known of the camera. Its mount serves until the robot has turned.
    """

    def __init__(self) -> None:
        self.geometry = Geometry()
        self._rates: deque[complex] = deque(maxlen=KEPT_TURNS)  # shifts for a radian to the left
        self._measured = 0j  # their median along the axis on which it is larger
        self.begin_route()

    def begin_route(self) -> None:
        self._at_step: Pose | None = None
        self._rate: complex | None = None  # the latest that has been seen since that step

    @property
    def contradicts_mount(self) -> bool:
        """Whether the scene moves another way than the camera's mount says that it should."""
        expected = (self.geometry.mount or Mount()).left_turn
        if not self._measured or abs(expected) < 0.5:
            return False
        return (self._measured / abs(self._measured) / expected).real < 0.5

    def radians(self, shift: complex) -> float:
        """Return how far to the left the robot has turned, if a turn has caused a shift."""
        lens, mount = self.geometry
        rate = self._measured or _along_one_axis((mount or Mount()).left_turn or 1)
        field = 1 / abs(rate) if self._measured else USUAL_FIELD
        if lens:
            field = _field_of_view(lens)[0 if rate.real else 1]
        return (shift / rate).real * abs(rate) * min(max(field, NARROWEST_FIELD), math.tau)

    def follow(self, pose: Pose | None, shift: complex | None, stepped: bool) -> None:
        """Take in a view's pose, and its shift since the last step. A step gives one rate."""
        before = self._at_step
        if before and pose and shift is not None and before.frame == pose.frame:
            turn = math.remainder(pose.yaw - before.yaw, math.tau)
            if abs(turn) >= LEAST_TURN and abs(shift) >= LEAST_SHIFT and in_reach(shift):
                self._rate = shift / turn
        if stepped:
            if self._rate is not None:
                self._add(self._rate)
            self._at_step, self._rate = pose, None

    def add_to(self, state: State) -> None:
        rates = np.array(self._rates, complex)
        state.arrays["turn_rates"] = np.column_stack([rates.real, rates.imag])

    def restore(self, state: State) -> None:
        rates = state.array("turn_rates", np.float64, None, 2)
        require(len(rates) <= KEPT_TURNS and (abs(rates) < 1e3).all(), "its turns are wrong")
        for right, down in rates.tolist():
            self._add(complex(right, down))

    def _add(self, rate: complex) -> None:
        self._rates.append(rate)
        if len(self._rates) >= ENOUGH_TURNS:
            right, down = median(r.real for r in self._rates), median(r.imag for r in self._rates)
            self._measured = _along_one_axis(complex(right, down))


def in_reach(shift: complex) -> bool:
    """Say whether a shift is short enough to have been measured."""
    return abs(shift.real) < LONGEST_SHIFT.real and abs(shift.imag) < LONGEST_SHIFT.imag


def _along_one_axis(shift: complex) -> complex:
    return complex(shift.real, 0) if abs(shift.real) >= abs(shift.imag) else complex(0, shift.imag)


@lru_cache(maxsize=2)
def _field_of_view(lens: Lens) -> tuple[float, float]:
    return lens.field_of_view
