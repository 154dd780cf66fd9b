"""The classes that a user names, by clicks, by surfaces or by painted masks."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike

from xtree_ros.storage.state import State, require
from xtree_ros.vision.layers.classes.lessons import Lesson, Taught
from xtree_ros.vision.layers.surfaces.cells import APPEARANCE, Cells, connected_parts, saved_rows
from xtree_ros.vision.layers.surfaces.layer import SurfaceLayer

MOST_CLASSES = 64
MOST_LESSONS = 5000
MAX_NAME = 200  # letters, in the name of a class or of a place
LESSON_CELLS = 96  # that are kept from one lesson as examples
CLICK_CELLS = 2  # a mask that fills no more is a click, and stands for the region around it
ALIKE = 0.5  # the distance from a clicked cell within which its neighbours join that region


class Classes:
    """Names for what the camera sees. Each lesson takes effect on the next frame.

    A class keeps its own examples, and so does not depend on which surfaces exist.

    Parameters:
        surfaces: The encoder's surfaces.
        describe: Turns a frame into its cells, and learns nothing from it.

    Attributes:
        taught: The classes as they are now.
    """

    def __init__(self, surfaces: SurfaceLayer, describe: Callable[[Any], Cells]) -> None:
        self.taught = Taught()
        self._surfaces, self._describe = surfaces, describe

    @property
    def names(self) -> list[str]:
        """The classes, in the order of the indices in `concepts.classes`."""
        return list(self.taught.names)

    def teach(self, frame: ArrayLike, mask: ArrayLike, name: str) -> None:
        """Teach that the pixels of a frame under a boolean mask belong to a class.

        One pixel will do: it stands for the even region around it.
        """
        cells, marked = self._describe(frame), np.asarray(mask)
        if marked.dtype != bool or marked.shape != np.shape(frame)[:2]:
            raise ValueError(
                f"the mask must be booleans of the frame's shape, {np.shape(frame)[:2]}, "
                f"not {marked.dtype} of shape {marked.shape}"
            )
        self.teach_cells(cells, marked, name)

    def teach_cells(self, cells: Cells, mask: np.ndarray, name: str) -> None:
        """Do the same for `concepts.cells`, with a mask of any size that spans the frame."""
        if not mask.any():
            raise ValueError(f"the mask for '{name}' is empty")
        covered = _coverage(mask, cells.shape)
        chosen = covered > covered.max() / 2
        is_click = bool(covered.sum() <= CLICK_CELLS)
        if is_click:
            clicked = np.flatnonzero(chosen).tolist()
            chosen = np.any([_region(cells, cell) for cell in clicked], axis=0)
        self._add(name, cells.rows[chosen.ravel()], is_painted=not is_click)

    def teach_surface(self, surface: int, name: str) -> None:
        """Teach that what is now a surface belongs to a class."""
        self._add(name, self._surfaces.examples(surface), is_painted=False)

    def undo(self) -> str:
        """Take back the last lesson, and return the name that it taught."""
        if not self.taught.lessons:
            raise ValueError("nothing has been taught")
        *earlier, last = self.taught.lessons
        self.taught = Taught(tuple(earlier))
        return last.name

    def forget(self, name: str) -> None:
        """Remove a class. Those after it in `names` move up by one."""
        if (name := _checked(name)) not in self.names:
            known = ", ".join(self.names) or "none"
            raise ValueError(f"there is no class '{name}'; the classes are: {known}")
        self.taught = Taught(tuple(each for each in self.taught.lessons if each.name != name))

    def state(self) -> State:
        lessons = self.taught.lessons
        values = [[each.name, len(each.rows), each.cells, each.is_painted] for each in lessons]
        arrays = {"rows": np.vstack([each.rows for each in lessons])} if lessons else {}
        return State("classes", {"lessons": values}, arrays)

    def restore(self, state: State) -> None:
        rows = saved_rows(state, "rows") if state.values["lessons"] else np.zeros(0)
        lessons = []
        for name, kept, cells, is_painted in state.values["lessons"]:
            most = min(LESSON_CELLS, len(rows), cells)
            require(0 < kept <= most, "a lesson's size is out of range")
            lessons.append(Lesson(_checked(name), rows[:kept], int(cells), bool(is_painted)))
            rows = rows[kept:]
        self.taught = _within_limits(Taught(tuple(lessons)))

    def _add(self, name: str, rows: np.ndarray, is_painted: bool) -> None:
        if not self._surfaces.size:
            raise ValueError("max_surfaces is 0, so no class can be taught")
        kept = np.random.default_rng(0).permutation(rows)[:LESSON_CELLS]
        lesson = Lesson(_checked(name), kept, len(rows), is_painted)
        self.taught = _within_limits(Taught((*self.taught.lessons, lesson)))


def _checked(name: str) -> str:
    if not (isinstance(name, str) and 0 < len(name.strip()) <= MAX_NAME):
        raise ValueError(f"a class needs a name of 1 to {MAX_NAME} letters, not {name!r:.40}")
    return name.strip()


def _within_limits(taught: Taught) -> Taught:
    require(len(taught.names) <= MOST_CLASSES, f"a model holds at most {MOST_CLASSES} classes")
    require(len(taught.lessons) <= MOST_LESSONS, f"a model holds at most {MOST_LESSONS} lessons")
    return taught


def _coverage(mask: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Return the share of each cell that a mask covers."""
    return cv2.resize(mask.astype(np.float32), shape[::-1], interpolation=cv2.INTER_AREA)


def _region(cells: Cells, cell: int) -> np.ndarray:
    """Return the cells that look like one, and are joined to it by others that do."""
    looks = cells.rows[:, APPEARANCE]
    is_alike = np.linalg.norm(looks - looks[cell], axis=1).reshape(cells.shape) < ALIKE
    regions = connected_parts(is_alike)
    return regions == regions.flat[cell]
