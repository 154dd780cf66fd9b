"""Learn from bags, videos or image folders, without ROS.

Writes a table with a row for each frame (vectors.npz, .csv and .parquet), model.npz, report.png and
summary.json. Several recordings get one vocabulary, and are encoded in parallel.
"""

from __future__ import annotations

import argparse
from signal import SIGHUP
from typing import Any

from xtree_ros.cli.options import add_settings, given_settings, user_path
from xtree_ros.cli.ranges import between
from xtree_ros.offline import run as offline
from xtree_ros.offline.encoding import Options
from xtree_ros.offline.pages.markup import counted
from xtree_ros.offline.results import PAGE, REPORT, SUMMARY
from xtree_ros.sources import SourceError
from xtree_ros.sources.recording import Choices


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "sources",
        metavar="SOURCE",
        nargs="+",
        help="a bag, a video, or a folder of images or those",
    )
    add("--out", metavar="DIR", type=user_path, required=True, help="the folder for the results")
    add("--overwrite", action="store_true", help="replace the model and results that are in DIR")
    add("--grid", action="store_true", help="also record each frame's concept and colour grids")
    add("--masks", action="store_true", help="also record its surfaces, classes and ground")

    add = parser.add_argument_group("reading").add_argument
    add("--topic", metavar="T", help="which image topic to read, if a bag has several")
    add("--pose-topic", metavar="T", help="which topic has the robot's pose; '' for none")
    add("--odom-topic", metavar="T", help="which topic has its odometry; '' for none")
    add("--pictures", metavar="PATTERN", help="which of a folder's pictures, such as 'left_*'")
    add("--fps", type=between(0.001, 10_000), help="stamp the frames at this rate, from 0")

    add = parser.add_argument_group("learning").add_argument
    add("--model", metavar="FILE", type=user_path, help="start from this model, which is only read")
    add("--frozen", action="store_true", help="only apply --model: learn nothing, write no model")
    add(
        "--remember",
        type=str.lower,
        choices=("true", "false"),
        nargs="?",
        const="true",
        help="whether places are added to the map; by default they are, unless --frozen",
    )

    several = parser.add_argument_group("several recordings")
    add = several.add_mutually_exclusive_group().add_argument
    add("--jobs", metavar="N", type=between(1, 1024), help="workers; by default one for each core")
    add("--scheduler", metavar="ADDRESS", help="use this Dask cluster, such as tcp://head:8786")
    add_settings(parser)


def run(args: argparse.Namespace) -> int:
    if args.frozen and args.model is None:
        raise ValueError("--frozen needs a --model to apply")
    folder, summary, signal = offline.run(_request(args))
    if signal == SIGHUP:  # nobody is left to print for
        return 128 + signal
    if summary is None:
        print("Stopped. Repeat the command to go on; no finished recording will be done again.")
        return 128 + signal
    count = len(summary["recordings"])
    recordings = f"{count} recordings, " if count > 1 else ""
    counts = (
        "{frames} frames, {bad_frames} skipped; "
        "{n_concepts} concepts, {n_surfaces} surfaces, {revisits} revisits."
    )
    print(f"{recordings}{counts.format_map(summary)} See {folder / REPORT}")
    print(_about_poses(summary))
    if args.model or summary["events"]:
        missed = counted(summary["places_not_visited"], "taught place")
        print(
            f"{counted(summary['events'], 'event')}, and {missed} not visited. See {folder / PAGE}"
        )
    if summary["ground_problem"] and summary["n_surfaces"]:
        print(f"The ground is not learned, as {summary['ground_problem']}.")
    if summary["error"] and count > 1:
        raise SourceError(f"{summary['error']} {folder / SUMMARY} has the causes.")
    if summary["error"]:
        raise SourceError(f"{summary['error']} The frames before that are in {folder}.")
    return 128 + signal if signal else 0


def _about_poses(summary: dict[str, Any]) -> str:
    frames = "No frame came with a pose."
    if sources := " and ".join(summary["pose_sources"]):
        frames = f"{summary['posed_frames']} frames came with a pose, from {sources}."
    places = f"{summary['places_with_pose']} of the model's {summary['places']} places"
    return f"{frames} {places} have a localiser's pose."


def _request(args: argparse.Namespace) -> offline.Request:
    choices = Choices(
        topic=args.topic,
        fps=args.fps,
        pictures=args.pictures,
        pose_topic=args.pose_topic,
        odom_topic=args.odom_topic,
    )
    remember = not args.frozen if args.remember is None else args.remember == "true"
    return offline.Request(
        paths=args.sources,
        out=args.out,
        options=Options(
            choices, learn=not args.frozen, remember=remember, grid=args.grid, masks=args.masks
        ),
        settings=given_settings(args),
        model=args.model,
        overwrite=args.overwrite,
        jobs=args.jobs,
        scheduler=args.scheduler,
    )
