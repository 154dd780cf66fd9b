"""When a model that is learning is loaded, saved and set aside."""

from __future__ import annotations

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Generic

from xtree_ros.storage.file_lock import InUseError, LockedFile
from xtree_ros.storage.model_file import FilePath
from xtree_ros.storage.saved import SavedT
from xtree_ros.storage.state import State


class Autosave(Generic[SavedT]):
    """Owns a model and its file. Snapshots are taken at once and written on another thread.

    `open_model` is given the path if that file exists, and None if the model is to start empty.
    Without `persist` nothing is ever written. Call every method from one thread.
    """

    def __init__(
        self,
        path: FilePath | None,
        open_model: Callable[[Path | None], SavedT],
        learn: bool = True,
        persist: bool = True,
    ) -> None:
        file = None if path is None else LockedFile(path)
        self._file = file if persist else None
        self._writer = ThreadPoolExecutor(1, "save")
        self._writing: Future[Path] | None = None
        self._changes = self._changes_saved = 0
        self._last_attempt = time.monotonic()
        self.saves = 0
        self.failure = ""  # why the last attempt to write failed, until one succeeds
        self._earlier_conflict = _earlier_conflict(file) if file else ""
        self.set_learning(learn)
        self.resumed = file is not None and file.path.exists()
        try:
            self.model = open_model(file.path if file and self.resumed else None)
        except Exception:
            self.close()
            raise

    @property
    def path(self) -> Path | None:
        """Where the next save goes."""
        return self._file.path if self._file else None

    @property
    def conflict(self) -> str:
        """What to tell the user if another program has written the model's file."""
        if not self._file or self._file.path == self._file.named:
            return self._earlier_conflict
        return (
            f"another program wrote {self._file.named}, so this node now saves to {self.path}. "
            "The next start loads the first: move the second over it to keep this node's instead."
        )

    @property
    def unsaved(self) -> bool:
        """Whether something has been learned that belongs in the file and is not there yet."""
        return self._file is not None and self._changes != self._changes_saved

    def set_learning(self, learn: bool) -> None:
        """Claim the file to learn, or raise InUseError. On freezing, save what was learned."""
        if learn and self._file:
            try:
                self._file.claim()
            except InUseError:
                raise
            except OSError as error:  # a read-only folder; every save tries again
                self._failed(error)
        elif self.unsaved:
            self.save()
        self.learning = learn

    def changed(self) -> None:
        """Note that the model has changed. A frozen one's file is left alone all the same."""
        self._changes += self.learning

    def distrust(self) -> None:
        """Never save again: an error may have left the model half updated."""
        self._writer.shutdown()
        self._file = None

    def save_if_due(self, period: float) -> None:
        """Start a save if one is due. A period of 0 is never."""
        due = 0 < period <= time.monotonic() - self._last_attempt
        if due and self.unsaved and (self._writing is None or self._writing.done()):
            self.save()

    def save(self) -> Future[Path]:
        """Start a save, whose result is the path or an OSError. Raise ValueError if none may be."""
        if not self._file:
            raise ValueError("persist is false, so this node writes no file")
        if not (self.learning or self.unsaved):
            raise ValueError("learn is false, and a frozen node leaves its file alone")
        self._last_attempt = time.monotonic()
        state = self.model.state()
        self._writing = self._writer.submit(self._write, self._file, state, self._changes)
        return self._writing

    def reset(self, empty: SavedT) -> Path | None:
        """Start afresh, and return where the old model is kept. On an error nothing changes."""
        kept = None
        if self._file:
            old = self.model.state()
            kept = self._writer.submit(self._file.write, old, "before-reset").result()
        self.model = empty
        self.changed()
        if self._file:
            self.save()
        return kept

    def flush(self) -> None:
        """Save what is unsaved, and wait for it. If that fails, `unsaved` stays true."""
        if self._writing:
            self._writing.exception()
        if self.unsaved:
            self.save().exception()

    def close(self) -> None:
        """Flush, and give up the file."""
        self.flush()
        self._writer.shutdown()
        if self._file:
            self._file.release()

    def _write(self, file: LockedFile, state: State, changes: int) -> Path:
        try:
            path = file.write(state)
        except Exception as error:
            self._failed(error)
            raise OSError(self.failure) from error
        self._changes_saved = changes
        self.saves += 1
        self.failure = ""
        return path

    def _failed(self, error: Exception) -> None:
        self.failure = f"cannot save {self.path}: {getattr(error, 'strerror', None) or repr(error)}"


def _earlier_conflict(file: LockedFile) -> str:
    if not (kept := " and ".join(map(str, file.set_aside()))):
        return ""
    return (
        f"what was learned while another program wrote {file.named} is in {kept}, and has not "
        "been loaded. Stop the node, and delete that or move it over the first."
    )
