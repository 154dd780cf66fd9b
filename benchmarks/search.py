"""How often `xtree search` shows the right place, for pictures that are not among its frames."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.common import data_parser, heading, read_frames, row
from benchmarks.recordings import XTREE, timed
from xtree_ros.offline.search import FrameSearch
from xtree_ros.sources.codecs import unpack

ROUTES = ("corridor/ref", "gardens/day_right", "kitchen/ref", "nordland_moving/ref")
QUERIES = {"corridor/query": 0, "gardens/day_left": 1, "gardens/night_right": 1}
NEAR_FRAMES = 4  # from the true one, within which an answer on a real route is right
NEAR_METRES = 1.0  # the same in Gazebo
LAPS = 3  # so many are searched for the frames of the next
EVERY = 2  # one in so many of their frames is kept


def searchable(sources: Iterable[Path], out: Path, fps: float) -> FrameSearch:
    timed(*XTREE, "run", *sources, "--out", out, "--fps", str(fps), "--max-keyframes", "0")
    return FrameSearch(out)


def real_routes(places: Path, out: Path, pictures: int) -> None:
    search = searchable((places / route for route in ROUTES), out, fps=1)
    heading("Pictures from", "The route that shows them", "The first is right", "One of five is")
    for query, route in QUERIES.items():
        frames, right = read_frames(places / query), []
        for number in _spread(range(len(frames)), pictures):
            moments = search.find(frames[number])
            on_route = np.array([moment.recording.endswith(ROUTES[route]) for moment in moments])
            right.append(on_route & [abs(one.frame - number) <= NEAR_FRAMES for one in moments])
        row(query, ROUTES[route], np.mean(right, axis=0)[0], np.any(right, axis=1).mean())


def gazebo_laps(laps: Path, folder: Path, pictures: int) -> None:
    poses = np.genfromtxt(laps / "poses.csv", delimiter=",", names=True)
    files = np.array(sorted((laps / "frames").absolute().iterdir()))[poses["frame"].astype(int)]
    where, indexes = poses["x"] + 1j * poses["y"], {}
    for lap in range(LAPS):
        (folder / str(lap)).mkdir()
        indexes[str(folder / str(lap))] = kept = np.flatnonzero(poses["lap"] == lap)[::EVERY]
        for file in files[kept]:
            (folder / str(lap) / file.name).symlink_to(file)
    fps = len(poses) / poses["seconds"][-1] / EVERY
    search, near = searchable(map(Path, indexes), folder / "out", fps), []
    for index in _spread(np.flatnonzero(poses["lap"] == LAPS).tolist(), pictures):
        for moment in search.find(unpack(files[index].read_bytes(), colour=True)):
            found = where[indexes[moment.recording][moment.frame]]
            near.append(abs(found - where[index]) < NEAR_METRES)
    print(f"\nGazebo: {np.mean(near):.1%} of the top five are within {NEAR_METRES:g} m.")


def _spread(numbers: Sequence[int], count: int) -> Sequence[int]:
    return numbers[:: max(1, len(numbers) // count)]


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--laps", type=Path, help="a folder from `benchmarks.gazebo_laps`")
    parser.add_argument("--pictures", type=int, default=50, help="about so many of each kind")
    args = parser.parse_args()
    with TemporaryDirectory() as folder:
        real_routes(args.data / "places", Path(folder) / "routes", args.pictures)
        if args.laps:
            gazebo_laps(args.laps, Path(folder), args.pictures)


if __name__ == "__main__":
    main()
