"""The folder of a run's results. They are made in a hidden folder, and moved out when complete."""

from __future__ import annotations

import json
import shutil
import time
from collections.abc import Sequence
from dataclasses import asdict
from itertools import count
from pathlib import Path
from typing import Any

from xtree_ros.offline import search_index, tables
from xtree_ros.offline.encoding import Outcome
from xtree_ros.offline.pages.patrol_page import patrol_page
from xtree_ros.offline.patrol import Patrol
from xtree_ros.offline.report import Report
from xtree_ros.sources.codecs import write_png
from xtree_ros.storage.file_lock import InUseError, LockedFile
from xtree_ros.vision.encoder import ConceptEncoder

MODEL = "model.npz"
SUMMARY = "summary.json"
REPORT = "report.png"
PAGE = "report.html"
EVENTS = "events.csv"
RESULTS = (*tables.FILES, EVENTS, REPORT, PAGE, *search_index.FILES, SUMMARY)  # in the order moved


class Results:
    """A context manager that claims a folder for one run.

    Parameters:
        folder: Where the results go.
        overwrite: Whether results that are there may be replaced.
        saves_model: Whether the results include a model.
        plan: All that decides the results of a run that can be resumed. Its finished work stays
            if it ends early, and is there for the next run with the same plan.

    Attributes:
        folder: Where the results go, or went.
        work: The hidden folder for everything that is not yet a result.
    """

    def __init__(self, folder: Path, overwrite: bool, saves_model: bool, plan: Any = None) -> None:
        self.folder, self.work = folder, folder / ".unfinished"
        self._overwrite, self._saves_model = overwrite, saves_model
        self._plan = json.dumps(plan, default=str) if plan else None
        self._plan_file = self.work / "plan.json"
        self._began = time.perf_counter()

    def __enter__(self) -> Results:
        if self.folder.exists() and not self.folder.is_dir():
            raise ValueError(f"--out must be a folder, and {self.folder} is a file")
        planned = self._plan_file.read_text() if self._plan_file.exists() else None
        resumes = planned is not None and planned == self._plan
        if not resumes and not self._overwrite:
            if existing := self._existing():
                raise ValueError(f"{existing[0]} exists; choose another --out, or give --overwrite")
            if planned:
                raise ValueError(
                    f"{self.folder} holds an unfinished run with other recordings or flags. Repeat "
                    "that command to finish it, choose another --out, or give --overwrite"
                )
        self._lock, self._model = LockedFile(self.work / "run"), LockedFile(self.folder / MODEL)
        try:
            self._lock.claim()
        except InUseError:
            raise ValueError(f"another run is writing to {self.folder}") from None
        try:
            if self._saves_model:
                self._model.claim()
        except OSError:
            if not planned:
                shutil.rmtree(self.work)
            self._lock.release()
            raise
        if not resumes:
            for path in self.work.glob("[!.]*"):  # all but the lock
                if path.is_dir():
                    shutil.rmtree(path)
                else:
                    path.unlink()
            if self._plan:
                self._plan_file.write_text(self._plan)
        return self

    def __exit__(self, kind: object, error: BaseException | None, _: object) -> None:
        if not self._plan:
            shutil.rmtree(self.work, ignore_errors=True)
        self._lock.release()
        self._model.release()
        if isinstance(error, OSError) and error.errno and not error.filename:  # as a full disk
            error.filename = str(self.folder)

    def give_up(self) -> None:
        """Keep nothing for a later run."""
        self._plan = None

    def publish(
        self,
        pieces: Sequence[Path],
        outcomes: Sequence[Outcome],
        encoder: ConceptEncoder,
        first_new_id: int,
        interrupted: bool = False,
    ) -> dict[str, Any]:
        """Make all the results, move them into the folder, and return the summary.

        The places from `first_new_id` on were made in this run, and not taught before it.
        An interrupted run's results never replace others: they go into a new folder beside them.
        """
        state = encoder.state() if self._saves_model else None  # before the report uses it
        drafts = self.work / "results"
        shutil.rmtree(drafts, ignore_errors=True)
        drafts.mkdir()
        tables.write_tables(pieces, [outcome.name for outcome in outcomes], drafts)
        search_index.write_index(pieces, drafts)
        report = Report(pieces, search_index.Thumbnails(drafts), several=len(outcomes) > 1)
        write_png(drafts / REPORT, report.draw(encoder))
        patrol = Patrol.read(pieces, encoder.places.map, first_new_id)
        title = Path(outcomes[0].name).name if len(outcomes) == 1 else f"{len(outcomes)} recordings"
        (drafts / PAGE).write_bytes(patrol_page(patrol, encoder.places.map, f"Patrol: {title}"))
        (drafts / EVENTS).write_bytes(patrol.table())
        if interrupted and self._existing():
            folders = (self.folder / f"interrupted-{n}" for n in count(1))
            self.folder = next(folder for folder in folders if not folder.exists())
            self._model.release()
            self._model = LockedFile(self.folder / MODEL)
        summary = {
            **_counts(outcomes, encoder),
            "events": len(patrol.events),
            "places_not_visited": len(patrol.missed),
            "most_novel_frames": [novel.frame for novel in report.most_novel],
            "most_novel_recordings": [novel.recording for novel in report.most_novel],
            "model": str(self._model.write(state)) if state else None,
            "seconds": round(time.perf_counter() - self._began, 3),
            "interrupted": interrupted,
            "error": _error(outcomes),
            "settings": asdict(encoder.settings),
            "recordings": [asdict(outcome) for outcome in outcomes],
        }
        (drafts / SUMMARY).write_text(json.dumps(summary, indent=2) + "\n")
        for name in RESULTS:
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            if (drafts / name).exists():
                (drafts / name).replace(self.folder / name)
            else:
                (self.folder / name).unlink(missing_ok=True)  # an earlier run's
        self.give_up()
        return summary

    def _existing(self) -> list[Path]:
        names = (MODEL, *RESULTS) if self._saves_model else RESULTS
        return [self.folder / name for name in names if (self.folder / name).exists()]


def _counts(outcomes: Sequence[Outcome], encoder: ConceptEncoder) -> dict[str, Any]:
    """Return the first entries of the summary, which say what was read and what was learned."""
    alone = outcomes[0] if len(outcomes) == 1 else None
    return {
        "source": alone and str(Path(alone.name)),
        "topic": alone and alone.topic,
        "frames": sum(outcome.frames for outcome in outcomes),
        "bad_frames": sum(outcome.bad_frames for outcome in outcomes),
        "n_concepts": encoder.n_concepts,
        "n_surfaces": len(encoder.surfaces),
        "classes": encoder.classes.names,
        "ground_problem": _ground_problem(encoder, several=not alone),
        "keyframes": len(encoder.places),
        "places": len(encoder.places.map.places),
        "places_with_pose": encoder.places.map.lasting_poses,
        "posed_frames": sum(outcome.posed_frames for outcome in outcomes),
        "pose_sources": sorted({name for each in outcomes for name in each.pose_sources}),
        "revisits": sum(outcome.revisits for outcome in outcomes),
    }


def _ground_problem(encoder: ConceptEncoder, several: bool) -> str | None:
    if several and encoder.surfaces.size and not encoder.ground.model:
        return "a run of several recordings does not learn it; start from a --model that has it"
    return encoder.ground.problem or None


def _error(outcomes: Sequence[Outcome]) -> str | None:
    if len(outcomes) == 1:
        return outcomes[0].error
    failed = sum(outcome.error is not None for outcome in outcomes)
    return f"{failed} of {len(outcomes)} recordings could not be read in full." if failed else None
