"""One process's claim on the path of a model file."""

from __future__ import annotations

import fcntl
import glob
import os
import shutil
from itertools import count
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from xtree_ros.storage import model_file
from xtree_ros.storage.model_file import FilePath
from xtree_ros.storage.state import State


class InUseError(OSError):
    """Another process has claimed the path."""


class LockedFile:
    """Writes a model again and again, and never over a file that it has not read or written.

    A lock keeps other nodes away, and the kernel releases it however the process ends. Other
    programs take no lock: when one has replaced the file, `path` moves to a new name beside it.
    """

    def __init__(self, path: FilePath) -> None:
        self.named = self.path = Path(path).expanduser().resolve()
        if self.path.exists() and not self.path.is_file():
            raise ValueError(f"{self.path} is not a file. Name one, such as {self.path}/xtree.npz")
        self._drafts = self.path.with_name(f".{self.path.name}.saving")
        self._lock: int | None = None
        self._known_checksums = _checksums(self.path)

    def set_aside(self) -> list[Path]:
        """Return the files beside this one to which earlier writers had to turn."""
        pattern = f"{glob.escape(self.named.stem)}.conflict-*{glob.escape(self.named.suffix)}"
        return sorted(self.named.parent.glob(pattern))

    def claim(self) -> None:
        """Become the path's one writer, and clear away the drafts of one that was killed."""
        if self._lock is not None:
            return
        self.named.parent.mkdir(parents=True, exist_ok=True)
        lock = _open_lock(self._drafts.with_suffix(".lock"))
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            os.close(lock)
            if isinstance(error, BlockingIOError):
                raise InUseError(
                    f"another node is learning into {self.named}. Give each node its own name, "
                    "namespace or model_path, or share the file with learn:=false."
                ) from None
            raise
        self._lock = lock
        shutil.rmtree(self._drafts, ignore_errors=True)

    def release(self) -> None:
        """Let another node have the path."""
        if self._lock is not None:
            os.close(self._lock)
            self._lock = None

    def write(self, state: State, beside: str | None = None) -> Path:
        """Replace the model in one step, or with `beside` add a file that has this in its name."""
        self.claim()
        draft = self._drafts / self.named.name
        try:
            model_file.write(draft, state)
            if beside:
                return draft.replace(self._unused(beside))
            if _checksums(self.path) not in (None, self._known_checksums):
                self.path = self._unused("conflict")
            written = _checksums(draft)
            draft.replace(self.path)
            self._known_checksums = written
            return self.path
        finally:
            shutil.rmtree(self._drafts, ignore_errors=True)

    def copy_beside(self, label: str) -> Path:
        """Keep the file as it is, under a new name that has this in it."""
        return Path(shutil.copy2(self.named, self._unused(label)))

    def _unused(self, label: str) -> Path:
        paths = (self.named.with_stem(f"{self.named.stem}.{label}-{n}") for n in count(1))
        return next(path for path in paths if not path.exists())


def _open_lock(path: Path) -> int:
    """NFS locks only what is open for writing. A local disk also locks another user's file."""
    try:
        return os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    except PermissionError:
        return os.open(path, os.O_RDONLY | os.O_CREAT, 0o666)


def _checksums(path: Path) -> list[tuple[str, int]] | None:
    """Return the checksums of what a model file holds, or None if there is no file.

    Unlike its time, they stay the same when a file is touched, or is copied back from a backup.
    """
    try:
        with ZipFile(path) as file:
            return [(entry.filename, entry.CRC) for entry in file.infolist()]
    except FileNotFoundError:
        return None
    except (OSError, ValueError, NotImplementedError, BadZipFile):
        return []
