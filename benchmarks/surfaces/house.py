"""The Gazebo house: learn and teach in the first lap, and score the second."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from benchmarks.common import heading, row
from benchmarks.gazebo_laps import frame_path
from benchmarks.surfaces.house_truth import House
from benchmarks.surfaces.scores import COLUMNS, ROWS, UNLABELLED, dimmed, encoded, mean_iou
from xtree_ros import ConceptEncoder
from xtree_ros.vision.layers.concepts import Concepts
from xtree_ros.vision.places.poses import Pose

EVERY = 10  # of these frames, one is clicked on or scored
CLASSES = 3
CLICKS = 5  # for each class
WORTH_A_CLICK = 0.08  # the share of a frame that a class must fill
INSIDE = 2  # cells from the edge of its region, at least, where a class is clicked
DRAWS = 5  # of the clicks
# Each class is a kind of box, or a pattern that is painted on walls, floors or bookcases.
CLASS_SETS = (
    ("bricks", "books", "planks"),
    ("chequer", "stripes", "ceiling"),
    ("rug", "tiles", "panelled"),
    ("floor", "wall", "ceiling"),
)


class Lap(NamedTuple):
    frames: list[np.ndarray]
    boxes: np.ndarray  # frames by rows by columns: the box of the house that each cell shows

    @classmethod
    def read(cls, folder: Path, poses: np.ndarray, house: House) -> Lap:
        frames = [cv2.imread(frame_path(folder, int(number))) for number in poses[::EVERY, 0]]
        boxes = [house.seen(x, y, yaw, ROWS, COLUMNS) for x, y, yaw in poses[::EVERY, 3:]]
        return cls(frames, np.array(boxes))  # type: ignore[arg-type]


User = Callable[[ConceptEncoder, Lap, np.ndarray, int], None]  # clicks, given the truth and a seed


def drive(encoder: ConceptEncoder, folder: Path, poses: np.ndarray) -> float:
    """Take the frames along the whole path, and return the share on which surfaces had settled."""
    settled = []
    for number, _, seconds, x, y, yaw in poses:
        frame = cv2.imread(frame_path(folder, int(number)))
        encoder.step(frame, round(seconds * 1e9), Pose(x, y, yaw))  # type: ignore[arg-type]
        settled.append(encoder.surfaces.settled)
    return float(np.mean(settled))


def floor_accuracy(encoder: ConceptEncoder, lap: Lap, house: House) -> float:
    """Return the mean of the shares of floor and of all else that are right, below the horizon."""
    is_floor = np.array([box.kind == "floor" for box in house.boxes])[lap.boxes[:, ROWS // 2 :]]
    found = np.array([each.ground[ROWS // 2 :] > 0.5 for each in encoded(encoder, lap.frames)])
    return float(found[is_floor].mean() + 1 - found[~is_floor].mean()) / 2


def box_classes(house: House, names: Sequence[str]) -> np.ndarray:
    """Return each box's index in the names, or their number if it is none of them."""
    labels = np.full(len(house.boxes), len(names))
    for index, box in enumerate(house.boxes):
        pattern = box.pattern if box.kind != "thing" or box.pattern == "books" else ""
        for label, name in enumerate(names):
            if name in (box.kind, pattern):
                labels[index] = label
    return labels


def depth(region: np.ndarray) -> np.ndarray:
    """Return how far inside a region each cell lies."""
    return cv2.distanceTransform(np.pad(region, 1).astype(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]


def click(encoder: ConceptEncoder, frame: np.ndarray, cell: np.ndarray, name: str) -> None:
    mask = np.zeros(frame.shape[:2], bool)
    mask[tuple(((cell + 0.5) * len(frame) / ROWS).astype(int))] = True
    encoder.classes.teach(frame, mask, name)


def click_blindly(encoder: ConceptEncoder, lap: Lap, truth: np.ndarray, seed: int) -> None:
    """Click at random inside each class, once in each fifth of the frames that show it well."""
    rng = np.random.default_rng(seed)
    for label in range(CLASSES):
        shown = np.flatnonzero((truth == label).mean(axis=(1, 2)) > WORTH_A_CLICK)
        for index in map(rng.choice, np.array_split(shown, CLICKS)):
            depths = depth(truth[index] == label)
            cells = np.argwhere(depths >= min(INSIDE, depths.max()))
            click(encoder, lap.frames[index], cells[rng.choice(len(cells))], str(label))


def click_on_errors(encoder: ConceptEncoder, lap: Lap, truth: np.ndarray, seed: int) -> None:
    """Click as someone who watches the view: in the middle of a large part that is still missed."""
    rng, results = np.random.default_rng(seed), encoded(encoder, lap.frames)
    for label in [*range(CLASSES)] * CLICKS:
        missed = (truth == label) & (found_classes(encoder, results) != label)
        sizes = missed.sum(axis=(1, 2)) ** 2.0
        index = rng.choice(len(sizes), p=sizes / sizes.sum())
        depths = depth(missed[index])
        click(encoder, lap.frames[index], np.argwhere(depths == depths.max())[0], str(label))


def found_classes(encoder: ConceptEncoder, results: list[Concepts]) -> np.ndarray:
    """Return what `concepts.classes` would now be for frames that were encoded earlier."""
    return np.array([encoder.classes.taught.label(each.cells) for each in results])


def click_scores(
    encoder: ConceptEncoder, user: User, first: Lap, tests: list[Lap], labels: np.ndarray
) -> np.ndarray:
    """Return, for each test, the mean IoU on the three classes' own cells and on all cells."""
    results = [encoded(encoder, lap.frames) for lap in tests]
    table = []
    for seed in range(DRAWS):
        user(encoder, first, labels[first.boxes], seed)
        for lap, frames in zip(tests, results, strict=True):
            found, truth = found_classes(encoder, frames), labels[lap.boxes]
            own = np.where(truth < CLASSES, truth, UNLABELLED)
            table.append([mean_iou(found, each, CLASSES) for each in (own, truth)])
        for name in encoder.classes.names:
            encoder.classes.forget(name)
    return np.reshape(table, (DRAWS, len(tests), 2)).mean(axis=0)


def main(folder: Path) -> None:
    poses, house = np.loadtxt(folder / "poses.csv", delimiter=",", skiprows=1), House()
    laps = [poses[poses[:, 1] == lap] for lap in range(int(poses[-1, 1]))]  # the last has a barrier
    first, second = (Lap.read(folder, lap, house) for lap in laps[:2])
    tests = [second, second._replace(frames=dimmed(second.frames))]
    encoder = ConceptEncoder(max_keyframes=0)
    settled = [drive(encoder, folder, laps[0])]

    heading("The house, in the second lap", "Full light", "At 40% of the light")
    row("Floor, balanced accuracy", *(f"{floor_accuracy(encoder, t, house):.3f}" for t in tests))
    for names in CLASS_SETS:
        for how, user in (("on errors", click_on_errors), ("at random", click_blindly)):
            table = click_scores(encoder, user, first, tests, box_classes(house, names))
            cells = (f"{own:.2f} ({whole:.2f})" for own, whole in table)
            row(f"{', '.join(names).capitalize()}; clicks {how}", *cells)

    serials = encoder.surfaces.serials()
    settled += [drive(encoder, folder, lap) for lap in laps[1:]]
    heading(f"After {len(laps)} laps, learning throughout", "")
    row("Floor, balanced accuracy", f"{floor_accuracy(encoder, second, house):.3f}")
    row("Frames with settled surfaces, in the first lap", settled[0])
    row("The same in the later laps", float(np.mean(settled[1:])))
    kept = np.isin(serials, encoder.surfaces.serials()).mean()
    row("Surfaces that have kept their serials since the first lap", float(kept))
