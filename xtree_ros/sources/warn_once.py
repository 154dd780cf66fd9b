"""Keeps a fault that comes with every frame from flooding the log."""

from __future__ import annotations

import re
from collections.abc import Callable

MAX_KINDS = 50


class WarnOnce:
    """Call it with each warning. It passes the first of each kind on to `warn`.

    Warnings are of one kind if they differ only in numbers and in quoted text.
    """

    def __init__(self, warn: Callable[[str], object]) -> None:
        self._warn = warn
        self._kinds: set[str] = set()

    def __call__(self, text: str) -> None:
        kind = re.sub(r"\d+|'.*'", "", text)
        if kind not in self._kinds and len(self._kinds) < MAX_KINDS:
            self._kinds.add(kind)
            self._warn(text)
