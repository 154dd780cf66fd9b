"""Finds every process that a command started, even after the command has died."""

import os
from contextlib import suppress
from pathlib import Path

from helpers.harness import Process, executable


class Family(Process):
    """Runs `xtree ...` with a mark in its environment, which all its descendants inherit."""

    def __init__(self, *arguments, **variables):
        self._mark = os.urandom(8).hex()
        env = {**os.environ, "XTREE_TEST_FAMILY": self._mark, **variables}
        super().__init__([executable("xtree"), *arguments], env=env)

    def members(self):
        """Return the environment of each living member, by process id."""
        found = {}
        for folder in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                text = (folder / "environ").read_text(errors="replace")
                if self._mark in text:
                    pairs = (entry.partition("=") for entry in text.split("\0"))
                    found[int(folder.name)] = {name: value for name, _, value in pairs}
        return found

    def member(self, word):
        """Return the id and the environment of the member with this word in its command."""
        for pid, env in self.members().items():
            with suppress(OSError):
                if word.encode() in Path(f"/proc/{pid}/cmdline").read_bytes():
                    return pid, env
        raise LookupError(word)
