"""What a long command needs of its terminal: a progress bar, warnings, and a gentle stop."""

from __future__ import annotations

import signal
import sys
from contextlib import suppress
from typing import Any


class GentleStop:
    """Within this context, Ctrl-C, SIGTERM and a closed terminal only ask for the work to end.

    Attributes:
        signal: The number of the signal that came, or 0.
    """

    def __enter__(self) -> GentleStop:
        self.signal = 0
        numbers = [signal.SIGINT, signal.SIGTERM]
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
            numbers.append(signal.SIGHUP)
        self._before = {number: signal.signal(number, self._note) for number in numbers}
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._before.items():
            signal.signal(number, handler)

    def _note(self, number: int, _: object) -> None:
        self.signal = number


def progress_bar(title: str, total: int | None, items: Any = None) -> Any:
    """Return a bar that counts frames, and is shown only on a terminal."""
    from tqdm import tqdm  # here, as a search would spend a tenth of its time on the import

    return tqdm(items, title, total, unit=" frames", disable=None, leave=False)


def warn(*parts: object) -> None:
    """Print a warning clear of the progress bar, if there still is a terminal."""
    from tqdm import tqdm

    with suppress(OSError):
        tqdm.write(": ".join(map(str, ("warning", *parts))), sys.stderr)


def describe(error: BaseException) -> str:
    """Return an error's cause in one line for a user."""
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error) or type(error).__name__
