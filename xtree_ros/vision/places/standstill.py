"""Tells a camera that stands still while people pass from one that moves."""

from __future__ import annotations

import cv2
import numpy as np

from xtree_ros.vision.places.view import NOISE, View

SAME_CELL = 0.8  # the cosine from which a cell shows what it showed
MOST = 0.55  # the share of the view that must have been seen again
PARKED_SECONDS = 2.0  # after this long, a view that is blocked is waited for,
PATIENCE_SECONDS = 5.0  # but for no longer than this


class Standstill:
    """Watches one view for as long as the camera stays on it.

    Passers-by hide some cells of the view, and then others. So the camera has not moved if most
    cells have been seen again just where they were, even if never all in one frame.

    Attributes:
        view: The view on which the camera came to rest.
        seconds: For how long the camera is known to have stayed on it.
        still: Whether the last frame confirmed that.
        blocked: Whether it did not, so that something is in the way or the camera has moved.
        steady: The last view in which nothing had moved for a while, if there has been one.
    """

    def __init__(self, view: View, now: float) -> None:
        self.view, self._since = view, now
        self.seconds = 0.0
        self.still = self.blocked = False
        self.steady: View | None = None
        self._seen = np.zeros(view.cells.shape[:2], bool)
        self._quiet = view, now, False

    @property
    def parked(self) -> bool:
        return self.seconds >= PARKED_SECONDS

    def holds(self, view: View, now: float) -> bool:
        """Take in the next view, and say whether the camera may still be where it was."""
        cosines = np.einsum("ijk,ijk->ij", view.cells, self.view.cells)
        self._seen |= cv2.blur(cosines, (3, 3)) >= SAME_CELL
        textured = self.view.textured
        seen_again = self._seen[textured].sum() > MOST * textured.sum()
        self.still = bool(seen_again) or not view.sketch.differs(self.view.sketch, NOISE)
        self.blocked = not self.still
        if self.still:
            self.seconds = now - self._since
            self._seen[:] = False
        return self.still or (self.parked and now - self._since - self.seconds < PATIENCE_SECONDS)

    def get_used_to(self, view: View, changed: bool, now: float, wait: float) -> None:
        """Make a view `steady` once it has lasted `wait` seconds."""
        first, since, was_changed = self._quiet
        if changed != was_changed or view.sketch.differs(first.sketch, NOISE):
            self._quiet = view, now, changed
        elif now - since >= wait:
            self.steady, self._quiet = view, (view, now, False)
