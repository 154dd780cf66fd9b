"""Real passers-by: before two fixed cameras, and beside a model car's track."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from benchmarks.common import heading, row
from benchmarks.places import courses
from benchmarks.places.courses import Robot
from xtree_ros import ConceptEncoder
from xtree_ros.sources import open_recording
from xtree_ros.vision.places.changes.event import Event

PERIOD_NS = 40_000_000
QUIET_FRAMES = 150  # of the empty scene, before and after the passers-by
SIZES = (0.02, 0.1), (0.1, 0.3), (0.3, 1)  # shares of the view
ZOOMS = 1, 2, 4, 6  # the middle of the passers-by's way is enlarged, to make larger intruders
SHEET = Path("out/hall-events.png")


def zoomed(pictures: Sequence[np.ndarray], centre: np.ndarray, zoom: int) -> list[np.ndarray]:
    size = np.array(pictures[0].shape[:2])
    top, left = np.clip(centre * size - size / zoom / 2, 0, size - size // zoom).astype(int)
    return [each[top:, left:][: size[0] // zoom, : size[1] // zoom] for each in pictures]


def raised(encoder: ConceptEncoder, frames: Sequence[np.ndarray], remember: bool) -> np.ndarray:
    steps = (encoder.step(f, n * PERIOD_NS, None, remember, remember) for n, f in enumerate(frames))
    return np.array([step.place.change >= 0.5 for step in steps])


def watch(frames: list[np.ndarray]) -> dict[str, np.ndarray]:
    """Return which frames raise change in each way of starting, and which empty ones then do."""
    rng, scene = np.random.default_rng(0), np.median(frames[::5], axis=0)
    noisy = (scene + rng.normal(0, 2, scene.shape) for _ in range(QUIET_FRAMES))
    empty, teacher = [each.clip(0, 255).astype(np.uint8) for each in noisy], ConceptEncoder()
    waited = raised(teacher, [*empty, *frames, *empty], True)
    frozen = ConceptEncoder()
    raised(frozen, empty, True)
    frozen.places.begin_route()
    return {
        "From a cold start": raised(ConceptEncoder(), frames, True),
        "After 6 s of the empty scene": waited[QUIET_FRAMES:-QUIET_FRAMES],
        "Taught the empty scene, frozen": raised(frozen, [*empty, *frames], False)[QUIET_FRAMES:],
        "empty": np.r_[waited[:QUIET_FRAMES], waited[10 - QUIET_FRAMES :]],
    }


def fixed_cameras(data: Path) -> None:
    sizes = (f"{low:.0%} to {high:.0%} of the view" for low, high in SIZES)
    heading("Frames that raise change", *sizes)
    for name in ("hall", "caviar"):
        folder = data / "change" / name
        video = open_recording(folder / "frames.mp4", colour=True)
        frames = [np.asarray(frame.pixels) for frame in video.frames()]
        masks = [np.asarray(cv2.imread(str(p), 0)) > 127 for p in sorted(folder.glob("masks/*"))]
        busy = cv2.blur(np.mean(masks, axis=0), (15, 15))
        centre = np.array(np.unravel_index(busy.argmax(), busy.shape)) / busy.shape
        runs = [watch(zoomed(frames, centre, zoom)) for zoom in ZOOMS]
        shares = np.concatenate([np.mean(zoomed(masks, centre, z), axis=(1, 2)) for z in ZOOMS])
        for start in list(runs[0])[:-1]:
            caught = np.concatenate([run[start] for run in runs])
            bands = (caught[(shares > low) & (shares <= high)] for low, high in SIZES)
            cells = [f"{band.mean():.2f} of {len(band)}" if len(band) else "" for band in bands]
            whole = caught[: len(frames)][shares[: len(frames)] > SIZES[0][0]].mean()
            row(f"{name}: {start.lower()} ({whole:.2f} with no zoom)", *cells)
        row(f"{name}: the empty scene", float(np.mean([run["empty"] for run in runs])), "", "")


def hall(data: Path) -> None:
    """There is no truth for these, so they are drawn to be looked at."""
    course = courses.laps(data, "hall")
    robot = Robot(course)
    places = robot.drive(range(len(course.frames)))
    events = [event for place in places for event in place.events]
    events += robot.encoder.places.finish_events()
    alarms = np.mean([place.change >= 0.5 for place in places])
    print(f"\nlaps/hall: {alarms:.1%} of frames raise change; {len(events)} events in {SHEET}")
    draw(events, SHEET)


def draw(events: Sequence[Event], path: Path) -> None:
    def outlined(picture: np.ndarray, outline: np.ndarray, text: str) -> np.ndarray:
        corners = np.rint(outline * (240, 180)).astype(np.int32)
        drawn = cv2.polylines(cv2.resize(picture, (240, 180)), [corners], True, (255, 0, 255))
        return cv2.putText(drawn, text, (4, 172), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (0, 255, 255))

    cards = [
        np.hstack(
            [
                outlined(e.before, e.outline_before, f"#{e.id} {e.kind}, pass {e.passes}"),
                outlined(e.after, e.outline, f"frame {e.frame}"),
            ]
        )
        for e in events
    ]
    cards += [np.zeros((180, 480, 3), np.uint8)] * (4 - len(cards) % 4)
    path.parent.mkdir(exist_ok=True)
    cv2.imwrite(
        str(path), np.vstack([np.hstack(cards[i : i + 4]) for i in range(0, len(cards), 4)])
    )
