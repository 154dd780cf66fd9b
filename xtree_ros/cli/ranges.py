"""Flags whose value is a number within limits."""

from __future__ import annotations

import argparse
from collections.abc import Callable


def between(low: float, high: float) -> Callable[[str], float]:
    """Return a `type` for argparse. It takes only whole numbers if `low` is an int."""

    def number(text: str) -> float:
        value = type(low)(text)
        if not low <= value <= high:
            raise argparse.ArgumentTypeError(f"must be from {low} to {high}, not {text}")
        return value

    return number
