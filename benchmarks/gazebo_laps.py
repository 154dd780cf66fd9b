"""Place recognition and novelty on the Gazebo robot, judged by its true pose.

    python -m benchmarks.gazebo_laps record FOLDER
    python -m benchmarks.gazebo_laps score FOLDER

`record` drives three laps, and puts a barrier in the library before the last. `score` learns the
first lap, then plays each of the other two as the second: one plain, one with the barrier.
"""

from __future__ import annotations

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cv2
import numpy as np
from tqdm import tqdm

from xtree_ros import ConceptEncoder
from xtree_ros.cli.options import add_settings, given_settings
from xtree_ros.share import share_folder
from xtree_ros.simulation import gazebo
from xtree_ros.simulation.ground_truth import GroundTruth
from xtree_ros.simulation.session import private_session, seconds
from xtree_ros.sources.codecs import unpack

COLUMNS = "frame,lap,seconds,x,y,yaw"
PLAIN_LAPS = 10
BARRIER = (0.12, 5.7)
SAME_PLACE = 1.0  # metres
IN_VIEW = (2.5, 0.55)  # the barrier counts as seen within these metres, and radians off the axis


def frame_path(folder: Path, number: int) -> str:
    return str(folder / "frames" / f"{number:05d}.jpg")


def record(folder: Path) -> None:
    """Write frames/*.jpg, and poses.csv with one row for each."""
    install = gazebo.find_gazebo()
    (folder / "frames").mkdir(parents=True)
    truth = GroundTruth()
    rows: list[tuple[int, int, float]] = []

    def keep(image: Any) -> None:
        pixels = np.asarray(image.data).reshape(image.height, image.width, 3)
        cv2.imwrite(frame_path(folder, len(rows)), pixels[..., ::-1])
        rows.append((len(rows), truth.laps, seconds(image)))

    def write_poses() -> None:
        table, (times, x, y, yaw) = np.array(rows), np.transpose(truth.poses)
        poses = [np.interp(table[:, 2], times, values) for values in (x, y, np.unwrap(yaw))]
        table = np.column_stack([table, *poses])
        np.savetxt(folder / "poses.csv", table, "%.7g", ",", header=COLUMNS, comments="")

    with private_session(folder / "logs", gazebo.NAMESPACE) as session, tqdm(unit=" m") as bar:
        truth.follow(session.listener)
        session.listener.subscribe("sensor_msgs/msg/Image", "image", keep)
        gazebo.start_world(session, install)
        session.wait_for(lambda: rows, "the first frame")
        gazebo.start_driving(session)
        for lap in range(PLAIN_LAPS + 1):
            if lap == PLAIN_LAPS:
                gazebo.spawn(session, install, share_folder() / "sim" / "barrier.sdf", *BARRIER)
            while truth.laps <= lap and not session.interrupted:
                session.turn()
                bar.update(int(truth.distance) - bar.n)
            write_poses()
    print(f"{len(rows)} frames, {truth.summary()}")


def play(encoder: ConceptEncoder, folder: Path, lap: np.ndarray, began: float) -> np.ndarray:
    """Return each frame's novelty, and the stamp of its match or NaN, as if begun at `began`."""
    answers = []
    for row in tqdm(lap, leave=False, disable=None):
        frame = unpack(Path(frame_path(folder, int(row["frame"]))).read_bytes())
        stamp = row["seconds"] - lap["seconds"][0] + began
        place = encoder.places.observe(encoder.process(frame), round(stamp * 1e9))
        matched = place.match.stamp_ns / 1e9 if place.revisit and place.match else np.nan
        answers.append((place.novelty, matched))
    return np.transpose(answers)


def sees_barrier(lap: np.ndarray) -> np.ndarray:
    """Tell the frames in which the barrier stands, or would stand, near and ahead."""
    ahead = (complex(*BARRIER) - lap["x"] - 1j * lap["y"]) * np.exp(-1j * lap["yaw"])
    return (np.abs(ahead) < IN_VIEW[0]) & (np.abs(np.angle(ahead)) < IN_VIEW[1])


def score(folder: Path, settings: dict[str, Any]) -> None:
    """Print one line for each second lap."""
    table = np.genfromtxt(folder / "poses.csv", delimiter=",", names=True)
    first, plain, changed = (table[table["lap"] == lap] for lap in range(3))
    encoder = ConceptEncoder(**settings)
    _, matched = play(encoder, folder, first, first["seconds"][0])
    print(f"first lap: {len(first)} frames, {np.isfinite(matched).sum()} matched")
    with TemporaryDirectory() as scratch:
        encoder.save(Path(scratch, "first.npz"))
        for name, lap in (("plain", plain), ("with the barrier", changed)):
            encoder = ConceptEncoder.load(Path(scratch, "first.npz"))
            novelty, matched = play(encoder, folder, lap, plain["seconds"][0])
            retimed = lap["seconds"] - lap["seconds"][0] + plain["seconds"][0]
            times = np.concatenate([first["seconds"], retimed])
            where = np.concatenate([part["x"] + 1j * part["y"] for part in (first, lap)])
            error = np.abs(np.interp(matched, times, where) - where[len(first) :])
            error, seen = error[np.isfinite(matched)], sees_barrier(lap)
            print(
                f"second lap, {name}: {len(error) / len(lap):.1%} of {len(lap)} frames matched, "
                f"{np.mean(error <= SAME_PLACE):.1%} of them within {SAME_PLACE:g} m; mean novelty "
                f"{np.nanmean(novelty[seen]):.2f} on the {seen.sum()} frames that face the "
                f"barrier's place, {np.nanmean(novelty[~seen]):.2f} on the rest"
            )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("step", choices=("record", "score"))
    parser.add_argument("folder", type=lambda text: Path(text).expanduser())
    add_settings(parser)
    args = parser.parse_args()
    if args.step == "record":
        record(args.folder)
    else:
        score(args.folder, given_settings(args))


if __name__ == "__main__":
    main()
