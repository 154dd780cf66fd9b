"""Learn from a bag, a video or an image folder, without ROS.

Writes vectors.npz, vectors.csv, model.npz, report.png and summary.json. Ctrl-C keeps what was done.
"""

from __future__ import annotations

import argparse
import json
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from xtree_ros.cli.options import add_settings, given_settings
from xtree_ros.offline.reading import GoodFrames, frame_rate
from xtree_ros.offline.report import Report
from xtree_ros.offline.tables import Row, Tables
from xtree_ros.sources import SourceError, open_recording
from xtree_ros.sources.codecs import write_png
from xtree_ros.storage.file_lock import LockedFile
from xtree_ros.vision.encoder import ConceptEncoder
from xtree_ros.vision.resume import resume

MODEL = "model.npz"
RESULTS = ("vectors.npz", "vectors.csv", "report.png", "summary.json")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", metavar="SOURCE", help="a rosbag2, a ROS 1 bag, a video or an image folder")
    add("--out", metavar="DIR", type=Path, required=True, help="the folder for the results")
    add("--topic", metavar="T", help="which image topic to read, if the bag has several")
    add("--fps", type=frame_rate, help="the rate of a folder or video, in place of its own")
    add("--model", metavar="FILE", help="start from this model, instead of from nothing")
    add("--frozen", action="store_true", help="only apply --model: learn nothing, write no model")
    add("--overwrite", action="store_true", help="replace the model and results that are in DIR")
    add_settings(parser)


def run(args: argparse.Namespace) -> int:
    out, learn = args.out.expanduser(), not args.frozen
    encoder = _encoder(args)
    frames = GoodFrames(open_recording(args.source, args.topic, args.fps))
    _check_vacant(out, (MODEL, *RESULTS) if learn else RESULTS, args.overwrite)
    out.mkdir(parents=True, exist_ok=True)
    file = LockedFile(out / MODEL)
    if learn:
        file.claim()
    try:
        with _stopping(frames), TemporaryDirectory(prefix=".unfinished-", dir=out) as name:
            drafts = Path(name)
            summary = _process(frames, encoder, learn, drafts)
            summary["model"] = str(file.write(encoder.state())) if learn else None
            (drafts / "summary.json").write_text(json.dumps(summary, indent=2) + "\n")
            for result in RESULTS:
                (drafts / result).replace(out / result)
    except OSError as error:  # a full disk names no file
        raise OSError(error.errno, error.strerror, error.filename or str(out)) from error
    finally:
        file.release()
    print(
        f"{summary['frames']} frames, {summary['bad_frames']} skipped; {encoder.n_concepts} "
        f"concepts, {summary['revisits']} revisits. See {out / 'report.png'}"
    )
    if summary["error"]:
        raise SourceError(f"{summary['error']} The frames before that are in {out}.")
    return 128 + frames.stopped_by if frames.stopped_by else 0


def _encoder(args: argparse.Namespace) -> ConceptEncoder:
    given = given_settings(args)
    if args.model is None:
        if args.frozen:
            raise ValueError("--frozen needs a --model to apply")
        return ConceptEncoder(**given)
    return resume(args.model, given, otherwise="leave out --model")


def _check_vacant(out: Path, names: tuple[str, ...], overwrite: bool) -> None:
    if out.exists() and not out.is_dir():
        raise ValueError(f"--out must be a folder, and {out} is a file")
    for path in (out / name for name in names):
        if path.exists() and not overwrite:
            raise ValueError(f"{path} exists; choose another --out, or give --overwrite")


@contextmanager
def _stopping(frames: GoodFrames) -> Iterator[None]:
    """Let Ctrl-C and SIGTERM end the frames, instead of interrupting the learning."""

    def stop(number: int, _: object) -> None:
        frames.stopped_by = number

    numbers = (signal.SIGINT, signal.SIGTERM)
    before = [signal.signal(number, stop) for number in numbers]
    try:
        yield
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)


def _process(
    frames: GoodFrames, encoder: ConceptEncoder, learn: bool, folder: Path
) -> dict[str, Any]:
    """Write the tables and the report into a folder, and return the summary."""
    began, revisits, error = time.perf_counter(), 0, None
    report = Report(encoder.settings.max_concepts, frames.recording.length)
    encoder.places.begin_route()
    with Tables(folder, encoder.settings.max_concepts) as tables:
        try:
            for index, (stamp_ns, pixels) in enumerate(frames):
                concepts, place = encoder.step(pixels, stamp_ns, learn=learn, remember=learn)
                match, match_stamp_ns = -1, -1
                if place.match is not None:
                    earlier = index - (place.frame - place.match.frame)
                    match = frames.number(earlier) if earlier >= 0 else -1
                    match_stamp_ns = place.match.stamp_ns
                answer = match, match_stamp_ns, place.score, place.revisit
                row = Row(frames.number(index), stamp_ns, place.novelty, *answer, concepts.vector)
                tables.add(row)
                report.add(row, concepts)
                revisits += bool(place.revisit)
        except SourceError as problem:
            if not frames.good:
                raise
            error = str(problem)
    write_png(folder / "report.png", report.draw(encoder))
    return {
        "source": str(frames.recording.path),
        "topic": frames.recording.topic,
        "frames": frames.good,
        "bad_frames": frames.bad,
        "n_concepts": encoder.n_concepts,
        "keyframes": len(encoder.places),
        "revisits": revisits,
        "most_novel_frames": report.most_novel(),
        "seconds": round(time.perf_counter() - began, 3),
        "interrupted": bool(frames.stopped_by),
        "error": error,
        "settings": asdict(encoder.settings),
    }
