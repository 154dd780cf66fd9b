"""The work of `xtree run`: from paths to a folder of results."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import asdict
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from xtree_ros.offline.csv_text import path_as_text
from xtree_ros.offline.encoding import Encoding, Options
from xtree_ros.offline.fleet import Fleet, file_versions
from xtree_ros.offline.piece import FORMAT, PieceWriter
from xtree_ros.offline.reading import read_ahead
from xtree_ros.offline.results import MODEL, Results
from xtree_ros.offline.terminal import GentleStop, progress_bar, warn
from xtree_ros.offline.workers import workers
from xtree_ros.sources import SourceError
from xtree_ros.sources.finding import Source, find_sources
from xtree_ros.vision.encoder import ConceptEncoder
from xtree_ros.vision.resume import resume


class Request(NamedTuple):
    """What a user asks for. The fields are the flags of `xtree run`."""

    paths: Sequence[str]
    out: Path
    options: Options
    settings: Mapping[str, Any]
    model: Path | None = None
    overwrite: bool = False
    jobs: int | None = None
    scheduler: str | None = None


class Ending(NamedTuple):
    """How a run ended."""

    folder: Path  # where the results went
    summary: dict[str, Any] | None  # None if it was stopped before there were any
    signal: int  # the one that stopped it, or 0


def run(request: Request) -> Ending:
    """Process the recordings, or raise ValueError or OSError with the cause."""
    encoder = resume(request.model, request.settings, otherwise="leave out --model")
    options = request.options
    choices = options.choices._replace(colour=encoder.uses_colour)
    request = request._replace(options=options._replace(choices=choices))
    sources = find_sources(request.paths, warn)
    if len(sources) == 1:
        return _run_one(sources[0], encoder, request)
    return _run_many(sources, encoder, request)


def _run_one(source: Source, encoder: ConceptEncoder, request: Request) -> Ending:
    """Learn while going, just as the node would."""
    options, first_new_id = request.options, encoder.places.map.next_id
    recording = source.open(options.choices)
    encoding = Encoding(recording, path_as_text(source.path), on_warning=partial(warn, source.path))
    with GentleStop() as stop, _results(request, options.learn or options.remember) as results:
        with (
            closing(read_ahead(encoding.read())) as frames,
            progress_bar(source.path.name, recording.length, frames) as shown,
        ):
            taken = takewhile(lambda _: not stop.signal, shown)
            outcome = encoding.run(taken, encoder, options, PieceWriter(results.work, None))
        signal = stop.signal
        if not outcome.frames:
            if signal:
                return Ending(results.folder, None, signal)
            raise SourceError(outcome.error)
        summary = results.publish([results.work], [outcome], encoder, first_new_id, bool(signal))
    return Ending(results.folder, summary, signal)


def _run_many(sources: list[Source], encoder: ConceptEncoder, request: Request) -> Ending:
    """Learn one vocabulary first, and then encode each recording with it."""
    options = request.options
    model = request.model and file_versions([request.model])
    paths = [source.path for source in sources]
    plan = paths, options, asdict(encoder.settings), model, FORMAT
    with GentleStop() as stop, _results(request, options.learn, plan) as results:
        with workers(request.jobs, request.scheduler, len(sources)) as executor:
            fleet = Fleet(sources, options, results.work, executor, stop)
            try:
                encoder, outcomes, pieces = fleet.run(encoder)
            except InterruptedError:
                return Ending(results.folder, None, stop.signal)
        if not pieces:
            results.give_up()
            raise SourceError(f"none of the {len(sources)} recordings can be read")
        summary = results.publish(pieces, outcomes, encoder, encoder.places.map.next_id)
    return Ending(results.folder, summary, 0)


def _results(request: Request, saves_model: bool, plan: Any = None) -> Results:
    written = request.out / MODEL
    if saves_model and request.model and written.exists() and written.samefile(request.model):
        raise ValueError(
            f"--model is only read, but this run would replace {written}; choose another --out"
        )
    return Results(request.out, request.overwrite, saves_model, plan)
