"""Many recordings: one vocabulary from a sample of all, and then each encoded with it.

The workers share only a folder. Each writes a draft there and renames it when it is whole, so a
worker or a whole run can be killed at any moment. Nothing depends on which worker did what.
"""

from __future__ import annotations

import hashlib
import json
import math
import shutil
import uuid
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Executor, wait
from contextlib import suppress
from dataclasses import asdict
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from xtree_ros.offline.csv_text import path_as_text
from xtree_ros.offline.encoding import Encoding, Options, Outcome
from xtree_ros.offline.piece import PieceWriter
from xtree_ros.offline.search_index import frames_in
from xtree_ros.offline.terminal import GentleStop, describe, progress_bar, warn
from xtree_ros.offline.thumbnails import shrink
from xtree_ros.sources import Recording, SourceError
from xtree_ros.sources.finding import Source
from xtree_ros.sources.recording import Choices
from xtree_ros.vision.encoder import ConceptEncoder

SAMPLE_FRAMES = 600  # in all; each recording gives an equal share, however long it is
UNSTATED_LENGTH = 10_000  # frames, assumed of a video that does not say
POLL_SECONDS = 0.2

# In the folder that the workers share.
VOCABULARY = "vocabulary.npz"
LENGTHS = "lengths.json"  # the number of frames that each recording claims
DRAFTS = "drafts"
OUTCOME = "outcome.json"  # in each finished piece


class Task(NamedTuple):
    """One recording, as a worker is told of it. All paths are absolute."""

    number: int
    name: str
    source: Source
    options: Options
    work: Path
    piece: Path = Path()  # where its rows end up


class Fleet:
    """Processes recordings on an executor, and keeps what is finished in the folder `work`."""

    def __init__(
        self,
        sources: Sequence[Source],
        options: Options,
        work: Path,
        executor: Executor,
        stop: GentleStop,
    ) -> None:
        self._work, self._executor, self._stop = work.absolute(), executor, stop
        self._learns, self._drafts = options.learn, self._work / DRAFTS
        frozen = options._replace(learn=False)
        self._tasks = [
            Task(number, path_as_text(source.path), source.absolute(), frozen, self._work)
            for number, source in enumerate(sources)
        ]

    def run(self, encoder: ConceptEncoder) -> tuple[ConceptEncoder, list[Outcome], list[Path]]:
        """Return the encoder that was used, each recording's outcome, and the pieces with rows.

        Raises InterruptedError when asked to stop.
        """
        shutil.rmtree(self._drafts, ignore_errors=True)
        self._drafts.mkdir(exist_ok=True)
        try:
            with progress_bar("sampling", None) as self._bar:
                if not (self._work / VOCABULARY).exists():
                    self._learn(encoder)
                outcomes, pieces = self._encode(json.loads((self._work / LENGTHS).read_text()))
        finally:
            shutil.rmtree(self._drafts, ignore_errors=True)  # which ends the tasks that still run
        return ConceptEncoder.load(self._work / VOCABULARY), outcomes, pieces

    def _learn(self, encoder: ConceptEncoder) -> None:
        share = math.ceil(SAMPLE_FRAMES / len(self._tasks)) if self._learns else 0
        lengths = [0] * len(self._tasks)
        samples: list[list[str]] = [[] for _ in self._tasks]
        for task, result in self._each(_sample, self._tasks, share, encoder.settings.width):
            if not isinstance(result, Exception):  # it is reported when encoding fails too
                lengths[task.number], samples[task.number] = result
                self._bar.update(len(samples[task.number]))
        # The first frames shape the concepts most, so the recordings take turns from the start.
        rng = np.random.default_rng(encoder.settings.seed)
        shuffled = [rng.permutation(samples[number]) for number in rng.permutation(len(samples))]
        self._bar.set_description("learning")
        for turn in zip_longest(*shuffled):
            for file in filter(None, turn):
                self._check_stop()
                encoder.process(np.load(file))
        (self._work / LENGTHS).write_text(json.dumps(lengths))
        encoder.save(self._work / VOCABULARY)

    def _encode(self, lengths: list[int]) -> tuple[list[Outcome], list[Path]]:
        pieces = {task.number: _piece(task) for task in self._tasks}
        outcomes = {n: _outcome(piece) for n, piece in pieces.items() if piece.exists()}
        if outcomes:
            warn(f"resuming: {len(outcomes)} of {len(pieces)} recordings were finished before")
        left = [task for task in self._tasks if task.number not in outcomes]
        left.sort(key=lambda task: -lengths[task.number])  # so that the workers end together
        done = sum(lengths[number] for number in outcomes)
        self._bar.set_description("encoding", refresh=False)
        self._bar.reset(sum(lengths))

        warned: Counter[str] = Counter()

        def show_progress() -> None:
            drafted = sum(map(frames_in, self._drafts.glob("piece-*")))
            self._bar.update(done + drafted - self._bar.n)

        left = [task._replace(piece=pieces[task.number]) for task in left]
        for task, result in self._each(_encode, left, on_wait=show_progress):
            failed = isinstance(result, Exception)
            outcome = Outcome(task.name, error=describe(result)) if failed else result
            outcomes[task.number], done = outcome, done + lengths[task.number]
            for text in outcome.warnings:
                warned[text] += 1
                if warned[text] == 1:
                    warn(task.name, text)
            if outcome.error:
                what = "read only in part" if outcome.frames else "left out"
                warn(task.name, what, outcome.error)
        for text, count in warned.items():
            if count > 1:
                warn(f"{count} recordings in all, which summary.json names", text)
        ordered = [outcomes[number] for number in pieces]
        return ordered, [pieces[number] for number in pieces if outcomes[number].frames]

    def _each(
        self,
        function: Callable[..., Any],
        tasks: Iterable[Task],
        *arguments: Any,
        on_wait: Callable[[], None] = lambda: None,
    ) -> Iterator[tuple[Task, Any]]:
        """Yield each task as it ends, with its result or the error that its recording caused."""
        futures = {self._executor.submit(function, task, *arguments): task for task in tasks}
        try:
            while futures:
                self._check_stop()
                for future in wait(futures, POLL_SECONDS, FIRST_COMPLETED).done:
                    try:
                        result = future.result()
                    except CancelledError:
                        raise ConnectionError("the Dask scheduler has gone; run again") from None
                    except (OSError, ImportError):  # the results cannot be written, by any task
                        raise
                    except Exception as error:  # also a recording that keeps killing its worker
                        result = error
                    yield futures.pop(future), result
                on_wait()
        finally:
            for future in futures:
                future.cancel()

    def _check_stop(self) -> None:
        if self._stop.signal:
            raise InterruptedError


def file_versions(files: Iterable[Path]) -> str:
    """Return a text that changes when one of these files does."""
    versions = [
        (file.name, (now := file.stat()).st_size, now.st_mtime_ns) for file in sorted(files)
    ]
    return hashlib.sha256(repr(versions).encode(errors="replace")).hexdigest()[:16]


def _piece(task: Task) -> Path:
    """Return the folder for a recording's rows. One that has changed since gets another."""
    version = "unreadable"
    with suppress(OSError):
        version = file_versions(task.source.all_files())
    return task.work / f"{task.number}-{version}"


def _outcome(piece: Path) -> Outcome:
    return Outcome(**json.loads((piece / OUTCOME).read_text()))


def _open(task: Task, choices: Choices) -> Recording:
    cv2.setNumThreads(1)
    if not (task.work / DRAFTS).is_dir():
        raise OSError(
            f"a worker cannot see {task.work.parent}; it must be on a disk that all share"
        )
    try:
        return task.source.open(choices)
    except OSError as error:
        raise SourceError(describe(error)) from None


def _sample(task: Task, share: int, width: int) -> tuple[int, list[str]]:
    """Save up to `share` evenly spread frames. Return the recording's length and their files."""
    recording = _open(task, task.options.choices._replace(pose_topic="", odom_topic=""))
    length = recording.length or UNSTATED_LENGTH
    files: list[str] = []
    for pixels in _spread(recording, math.ceil(length / share)) if share else ():
        files.append(str(task.work / DRAFTS / f"sample-{task.number}-{len(files)}.npy"))
        # Twice the working width leaves the encoder to do the last of the shrinking.
        side = 2 * width * max(pixels.shape[:2]) // pixels.shape[1]
        np.save(files[-1], shrink(pixels, side) if width else pixels)
    return length, files


def _spread(recording: Recording, every: int) -> Iterator[np.ndarray]:
    with suppress(SourceError, OSError):  # reported when the recording is encoded
        yield from (frame.pixels for frame in recording.frames(every) if frame.pixels is not None)


def _encode(task: Task) -> Outcome:
    piece = task.piece
    if not piece.exists():  # Dask runs a task again if the worker that held its result has died
        encoding = Encoding(_open(task, task.options.choices), task.name, task.number)
        encoder = ConceptEncoder.load(task.work / VOCABULARY)
        draft = task.work / DRAFTS / f"piece-{task.number}-{uuid.uuid4().hex}"
        for dead in draft.parent.glob(f"piece-{task.number}-*"):  # of a worker that was killed
            shutil.rmtree(dead, ignore_errors=True)
        draft.mkdir()
        writer = PieceWriter(draft, task.name)
        outcome = encoding.run(encoding.read(), encoder, task.options, writer)
        if outcome.error and not outcome.frames:
            return outcome
        (draft / OUTCOME).write_text(json.dumps(asdict(outcome)))
        draft.rename(piece)
    return _outcome(piece)
