"""Child processes that never outlive their parent."""

from __future__ import annotations

import os
import re
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp

GRACE_SECONDS = 5  # seconds between asking a process to end and killing it
LOG_LINES = 6
# A shell that leads the children's process group. Its input closes when the parent ends, even by
# SIGKILL. It then ends the whole group, and removes the scratch folder.
GUARD = f"""trap '' TERM HUP INT
read -r said || {{ kill -TERM 0; sleep {GRACE_SECONDS}; }}
rm -rf -- "$1"
kill -KILL 0"""


class Processes:
    """A group of named children, each with a log file, and a scratch folder that goes with them.

    The group is not the terminal's, so Ctrl-C reaches only the parent, which ends them in order.
    """

    def __init__(self, logs: Path) -> None:
        logs.mkdir(parents=True, exist_ok=True)
        self.logs = logs
        self._children: dict[str, subprocess.Popen] = {}
        self.scratch = Path(mkdtemp(prefix="xtree-"))
        self._guard = subprocess.Popen(
            ["/bin/sh", "-c", GUARD, "xtree-guard", self.scratch],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            preexec_fn=os.setpgrp,
        )

    def start(
        self,
        name: str,
        command: Sequence[str | Path],
        env: Mapping[str, str] | None = None,
        pass_fds: Sequence[int] = (),
    ) -> None:
        """Start a child in the guard's group."""
        with self.log(name).open("wb") as log:
            self._children[name] = subprocess.Popen(
                command,
                env=env,
                pass_fds=pass_fds,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                preexec_fn=lambda: os.setpgid(0, self._guard.pid),
            )

    def log(self, name: str) -> Path:
        """Return the file that holds a child's output."""
        return self.logs / f"{name}.log"

    def running(self, name: str) -> bool:
        """Tell whether a child is still there."""
        return self._children[name].poll() is None

    def check(self, may_end: Sequence[str] = ()) -> None:
        """Raise ChildProcessError, with the end of its log, if a child fails or ends early."""
        for name, child in self._children.items():
            status = child.poll()
            if status is not None and (status or name not in may_end):
                raise self._failure(name, status)

    def peak_memory_mb(self, name: str) -> float:
        """Return the most resident memory that a running child has had."""
        status = Path(f"/proc/{self._children[name].pid}/status").read_text()
        return round(int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6, 1)

    def stop(self, *names: str) -> None:
        """End these children, and wait until they are gone."""
        children = [self._children.pop(name) for name in names]
        for child in children:
            child.terminate()
        for child in children:
            with suppress(subprocess.TimeoutExpired):
                child.wait(GRACE_SECONDS)
            child.kill()
            child.wait()

    def close(self) -> None:
        """End every child, and whatever they started."""
        self.stop(*self._children)
        self._guard.communicate(b"done\n")

    def _failure(self, name: str, status: int) -> ChildProcessError:
        how = f"with status {status}" if status >= 0 else f"({signal.strsignal(-status)})"
        text = re.sub(r"\x1b\[[\d;]*m|\0", "", self.log(name).read_text(errors="replace"))
        ending = "".join(f"\n  {line}" for line in text.strip().splitlines()[-LOG_LINES:])
        return ChildProcessError(f"{name} ended {how}. From {self.log(name)}:{ending}")
