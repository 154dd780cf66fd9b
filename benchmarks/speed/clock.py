"""A stopwatch that other programs on the machine disturb less than they do the wall clock."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np


def cpu_milliseconds(work: Callable[[Any], object], items: Iterable[Any]) -> np.ndarray:
    """Return how much of this process's CPU time the work took on each item."""
    times = []
    for item in items:
        start = time.process_time()
        work(item)
        times.append(time.process_time() - start)
    return 1e3 * np.array(times)
