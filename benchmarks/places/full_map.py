"""The cost of a full map, and what eight hours among passers-by do to one.

python -m benchmarks places.full_map DATA
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from benchmarks.common import data_parser, heading, milliseconds, read_frames, read_video, row
from xtree_ros import ConceptEncoder
from xtree_ros.vision.settings import Settings

HOURS = 8


def filled(photos: list[np.ndarray], count: int) -> ConceptEncoder:
    """Return an encoder whose map is full of parts of photographs."""
    encoder, rng = ConceptEncoder(max_keyframes=count), np.random.default_rng(0)
    for number in range(count):
        x, y = rng.integers(160, size=2)
        crop = photos[number % len(photos)][y : y + 120, x : x + 160]
        encoder.places.remember(encoder.process(crop, learn=number < 200))
    encoder.places.begin_route()
    return encoder


def times(encoder: ConceptEncoder, frames: list[np.ndarray], rate: int) -> np.ndarray:
    encoder.places.begin_route()
    return milliseconds(lambda i: encoder.step(frames[i], i * 10**9 // rate), range(len(frames)))


def costs(data: Path, counts: list[int]) -> None:
    """Time whole 640x480 colour frames, first on new ground and then on a second pass over it."""
    photos, video = read_frames(data / "photos"), read_video(data)
    passes = (
        "30 Hz",
        "New ground, 15 Hz",
        "Known ground, 15 Hz",
        "Every frame searched",
        "Slowest frame",
    )
    heading("Keyframes", *passes, "Snapshot", "Save", "Load", "File, MB", title="Milliseconds")
    for count in counts:
        encoder = filled(photos, count)
        runs = [times(ConceptEncoder.from_state(encoder.state()), video, 30)]
        runs += [times(encoder, video[::2], 15), times(encoder, video[1::2], 15)]
        runs.append(times(encoder, video[1::2], 1))
        with TemporaryDirectory() as folder:
            paths = [Path(folder, "model.npz")] * 3
            files = (lambda _, e=encoder: e.state()), encoder.save, ConceptEncoder.load
            spent = [f"{np.median(milliseconds(work, paths)):.0f}" for work in files]
            size = paths[0].stat().st_size / 1e6
        row(f"{count:,}", *(run.mean() for run in runs), max(map(max, runs)), *spent, f"{size:.0f}")


def passers_by(scene: np.ndarray, photos: list[np.ndarray]) -> Iterator[np.ndarray]:
    """Yield a frame a second, with sensor noise, in which up to two photographs stand."""
    rng = np.random.default_rng(0)
    people = [cv2.resize(photo, (160, 120)) for photo in photos]
    for _ in range(HOURS * 3600):
        frame = scene.copy()
        for _ in range(rng.integers(3)):
            left = rng.integers(-20, 150)
            columns = slice(max(0, left), left + rng.choice([25, 40, 70]))
            frame[15:, columns] = people[rng.integers(len(people))][15:, columns]
        yield cv2.add(frame, rng.integers(5, size=frame.shape, dtype=np.uint8))


def parked(data: Path) -> None:
    route = read_frames(data / "places/gardens/day_right")
    route = [cv2.resize(frame, (160, 120), interpolation=cv2.INTER_AREA) for frame in route]
    encoder = ConceptEncoder(max_keyframes=len(route) + 10)
    for second, frame in enumerate(route):
        encoder.step(frame, second * 10**9)
    before = {keyframe.id for keyframe in encoder.places.keyframes}
    for second, frame in enumerate(passers_by(route[-1], read_frames(data / "photos")), len(route)):
        encoder.step(frame, second * 10**9)
    after = {keyframe.id for keyframe in encoder.places.keyframes}
    print(
        f"\n{HOURS} hours parked: {len(before - after)} of {len(before)} keyframes lost, ", end=""
    )
    print(f"{len(after - before)} added")


def main() -> None:
    parser, default = data_parser(__doc__), Settings().max_keyframes
    parser.add_argument("--keyframes", nargs="*", type=int, default=[default, 10 * default])
    parser.add_argument("--no-parking", action="store_true")
    args = parser.parse_args()
    costs(args.data, args.keyframes)
    if not args.no_parking:
        parked(args.data)


if __name__ == "__main__":
    main()
