"""Poses, change and a small memory on recorded Gazebo laps, judged by the robot's true pose.

python -m benchmarks places.gazebo DATA LAPS
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from benchmarks.common import data_parser, heading, read_frames, row
from benchmarks.gazebo_laps import BARRIER, frame_path
from benchmarks.surfaces.house_truth import LENS, MOUNT
from xtree_ros import ConceptEncoder
from xtree_ros.storage.state import State
from xtree_ros.vision.geometry import Geometry, Lens
from xtree_ros.vision.places.place import Place
from xtree_ros.vision.places.poses import Pose

RESTARTS = 20
RATE = 15  # frames a second
HALF_FIELD = 0.7  # radians
Edit = Callable[[np.ndarray, int], np.ndarray]


@dataclass
class Laps:
    """The recording."""

    folder: Path

    def __post_init__(self) -> None:
        self.table = np.genfromtxt(self.folder / "poses.csv", delimiter=",", names=True)

    def __getitem__(self, lap: int) -> np.ndarray:
        """Return a lap's rows. Lap -1 is the last, which has the barrier."""
        return self.table[self.table["lap"] == np.unique(self.table["lap"])[lap]]

    def play(
        self, encoder: ConceptEncoder, rows: np.ndarray, teach: bool, edit: Edit | None = None
    ) -> list[Place]:
        places = []
        for number, entry in enumerate(rows):
            frame = np.asarray(cv2.imread(frame_path(self.folder, int(entry["frame"]))))
            pose = Pose(entry["x"], entry["y"], entry["yaw"]) if teach else None
            frame = edit(frame, number) if edit else frame
            places.append(
                encoder.step(frame, int(entry["seconds"] * 1e9), pose, teach, teach).place
            )
        return places


def errors(places: list[Place], rows: np.ndarray) -> np.ndarray:
    """Return metres and degrees of error, and the deviations claimed; NaN where nothing is sent."""
    table = np.full((len(places), 4), np.nan)
    for line, place, true in zip(table, places, rows, strict=True):
        if pose := place.pose:
            turn = abs(math.remainder(pose.yaw - true["yaw"], math.tau))
            line[:2] = math.dist(pose[:2], (true["x"], true["y"])), math.degrees(turn)
            line[2:] = pose.position_variance**0.5, math.degrees(pose.yaw_variance**0.5)
    return table


def restarts(laps: Laps, model: State) -> None:
    heading("Restarted frozen on lap 3", "Found in 2 s", "Slowest, s", "Worst, m", "Worst, degrees")
    rows = laps[2]
    starts = np.linspace(0, len(rows) - 2 * RATE, RESTARTS).astype(int)
    for name, offsets in (("driving", np.arange(2 * RATE)), ("standing", np.zeros(2 * RATE, int))):
        waits, worst = [], []
        for start in starts:
            part = rows[start + offsets]
            part["seconds"] = np.arange(len(part)) / RATE
            error = errors(laps.play(ConceptEncoder.from_state(model), part, False), part)
            (good,) = ((error[:, 0] <= 0.5) & (error[:, 1] <= 15)).nonzero()
            waits += list(good[:1] / RATE)
            worst.append(np.nan_to_num(error[:, :2]).max(axis=0))
        row(name, f"{len(waits)} of {RESTARTS}", max(waits), *np.max(worst, axis=0))


def unchanged(laps: Laps, model: State) -> None:
    names = "Sent", "Median, m", "Worst, m", "Median, degrees", "Within 2 deviations", "Change"
    heading("Unchanged lap, frozen", *names)
    for lap in (1, 2):
        places = laps.play(ConceptEncoder.from_state(model), laps[lap], False)
        error = errors(places, laps[lap])
        sent = error[np.isfinite(error[:, 0])]
        honest = (sent[:, :2] <= 2 * sent[:, 2:]).all(axis=1).mean()
        figures = np.median(sent[:, 0]), sent[:, 0].max(), np.median(sent[:, 1]), honest
        row(lap + 1, len(sent) / len(places), *figures, f"{raised(places):.1%}")


def turned(turn: Callable[[np.ndarray], np.ndarray], frame: np.ndarray, _: int) -> np.ndarray:
    return np.ascontiguousarray(turn(frame))


def mounts(laps: Laps) -> None:
    """Turn the recorded frames, as if the camera were mounted so."""
    heading("Median heading error on lap 2, degrees", "Without TF", "With TF and camera_info")
    right, down, ahead = np.array(MOUNT.axes)
    ways: dict[str, Any] = {
        "Upright": (np.asarray, (right, down, ahead)),
        "Upside down": (lambda frame: frame[::-1, ::-1], (-right, -down, ahead)),
        "Mirrored": (np.fliplr, (right, down, ahead)),
        "On its side": (np.rot90, (down, -right, ahead)),
        "Facing the rear": (np.asarray, (-right, down, -ahead)),
    }
    for name, (turn, axes) in ways.items():
        lens = Lens(LENS.fy, LENS.fx) if turn is np.rot90 else LENS
        mount, medians = MOUNT._replace(axes=tuple(map(tuple, axes))), []
        first, second, edit = laps[0], laps[1], partial(turned, turn)
        for rows in (first, second) if axes[2][0] < 0 else ():
            rows["yaw"] += math.pi  # the robot then drives backwards
        for geometry in (Geometry(), Geometry(lens, mount)):
            encoder = ConceptEncoder(max_surfaces=0)
            encoder.geometry = geometry
            laps.play(encoder, first, True, edit)
            encoder.places.begin_route()
            error = errors(laps.play(encoder, second, False, edit), second)[:, 1]
            medians.append(f"{np.nanmedian(error):.1f}, on {np.isfinite(error).mean():.0%}")
        row(name, *medians)


def raised(places: list[Place], chosen: np.ndarray | slice = slice(None)) -> float:
    return float(np.array([place.change >= 0.5 for place in places])[chosen].mean())


def changed(laps: Laps, model: State, photos: list[np.ndarray]) -> None:
    heading("Changed lap, frozen", "Frames", "Change raised")
    rows = laps[-1]
    ahead = (complex(*BARRIER) - rows["x"] - 1j * rows["y"]) * np.exp(-1j * rows["yaw"])
    share = 0.9 * 1.5 / (ahead.real**2 * 3 * math.tan(HALF_FIELD) ** 2)
    in_view = (abs(np.angle(ahead)) < 0.8 * HALF_FIELD) & (rows["y"] > 3) & (rows["x"] < 5)
    places = laps.play(ConceptEncoder.from_state(model), rows, False)
    for name, low, high in (("3 to 5%", 0.03, 0.05), ("more", 0.05, 1)):
        chosen = in_view & (share >= low) & (share < high)
        row(f"A barrier that fills {name} of the view", chosen.sum(), raised(places, chosen))

    def pasted(frame: np.ndarray, number: int) -> np.ndarray:
        rng, side = np.random.default_rng(number // RATE), 96  # 3% of 640x480
        top, left = rng.integers(480 - side), rng.integers(640 - side)
        photo = cv2.resize(
            photos[rng.integers(len(photos))], (side, side), None, 0, 0, cv2.INTER_AREA
        )
        frame[top : top + side, left : left + side] = photo
        return frame

    walls = []

    def repainted(frame: np.ndarray, _: int) -> np.ndarray:
        """Turn the library's green wall purple, at the same brightness."""
        wall = cv2.inRange(cv2.cvtColor(frame, cv2.COLOR_BGR2HSV), (45, 35, 60), (75, 110, 200)) > 0
        walls.append(wall.mean() >= 0.1)
        yuv = cv2.cvtColor(frame, cv2.COLOR_BGR2YCrCb)
        yuv[..., 1:][wall] = 255 - yuv[..., 1:][wall]
        return cv2.cvtColor(yuv, cv2.COLOR_YCrCb2BGR)

    places = laps.play(ConceptEncoder.from_state(model), laps[1], False, pasted)
    row("A photograph pasted over 3% of the view", len(places), raised(places))
    rows = laps[1][laps[1]["x"] < 6]
    places = laps.play(ConceptEncoder.from_state(model), rows, False, repainted)
    row("A wall in another colour", sum(walls), raised(places, np.array(walls)))
    places = laps.play(
        ConceptEncoder.from_state(model),
        laps[2],
        False,
        lambda f, _: cv2.convertScaleAbs(f, alpha=1.2),
    )
    row("Nothing but 20% more exposure", len(places), f"{raised(places):.3f}")


def small_memory(laps: Laps, needed: int) -> None:
    heading("Memory", "Lap 3 recognised within 1 m", "Sent and further off")
    for share in (0.8, 0.4):
        encoder = ConceptEncoder(max_keyframes=round(share * needed))
        *_, last = (laps.play(encoder, laps[lap], True) for lap in range(3))
        error = errors(last, laps[2])[:, 0]
        row(f"{share:.0%} of a lap", np.mean(error <= 1), f"{np.mean(error > 1):.3f}")


def new_ground(laps: Laps) -> None:
    heading("Half a lap taught, frozen", "New ground, sent", "Called new")
    first, second = laps[0], laps[2]
    known = first["x"] + 1j * first["y"]
    for name, turn in (("Begun on the map", 0), ("Begun on new ground", 0.6)):
        answers = []
        for half in (0, 0.5):
            encoder = ConceptEncoder()
            taught = slice(int(half * len(first)), int((half + 0.5) * len(first)))
            laps.play(encoder, first[taught], True)
            encoder.places.begin_route()
            start, length = int((half + turn) * len(second)), int((1 - turn) * len(second))
            rows = np.roll(second, -start)[:length]
            away = abs((rows["x"] + 1j * rows["y"])[:, None] - known[taught]).min(axis=1) > 1
            places = laps.play(encoder, rows, False)
            answers += [
                (p.revisit, p.novelty >= 0.5) for p, new in zip(places, away, strict=True) if new
            ]
        row(name, *np.mean(answers, axis=0))


def put_down(folder: Path, model: State) -> None:
    """Start once from each frame of `gazebo_starts`. Its first half was tuned on."""
    starts, encoder, places = Laps(folder / "starts"), ConceptEncoder.from_state(model), []
    for number in range(len(starts.table)):
        encoder.places.begin_route()
        places += starts.play(encoder, starts.table[number : number + 1], False)
    error = errors(places, starts.table)
    sent, wrong = np.isfinite(error[:, 0]).sum(), ((error[:, 0] > 1) | (error[:, 1] > 30)).sum()
    print(f"\nPut down {len(places)} times: {sent} poses, {wrong} over 1 m or 30 degrees off")


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("laps", type=Path, help="a folder from gazebo_laps and gazebo_starts")
    args = parser.parse_args()
    laps, encoder = Laps(args.laps), ConceptEncoder()
    first = errors(laps.play(encoder, laps[0], True), laps[0])
    metres = abs(np.diff(laps[0]["x"] + 1j * laps[0]["y"])).sum()
    count, wrong = len(encoder.places), np.sum(first[:, 0] > 1.5)
    print(f"First lap: {count} keyframes in {metres:.0f} m, {wrong} false revisits")
    model = encoder.state()
    restarts(laps, model)
    put_down(args.laps, model)
    unchanged(laps, model)
    mounts(laps)
    changed(laps, model, read_frames(args.data / "photos"))
    small_memory(laps, count)
    new_ground(laps)


if __name__ == "__main__":
    main()
