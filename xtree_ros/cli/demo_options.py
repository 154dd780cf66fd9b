"""The flags that `xtree demo` and `xtree sim` share."""

from __future__ import annotations

import argparse
import math
from typing import Any

from xtree_ros.cli.options import add_settings, given_settings, user_path
from xtree_ros.vision.settings import Settings


def add_demo_options(parser: argparse.ArgumentParser, out: str, duration: str) -> None:
    """Add --out with this default, --duration with this help, and the encoder's settings."""
    parser.add_argument("--duration", metavar="SECONDS", type=_duration, help=duration)
    parser.add_argument(
        "--out",
        metavar="DIR",
        type=user_path,
        default=out,
        help="the folder for the results (default: %(default)s)",
    )
    add_settings(parser)


def node_settings(args: argparse.Namespace) -> dict[str, Any]:
    """Return the settings that were given, or raise ValueError before any process starts."""
    settings = given_settings(args)
    Settings.resolve(**settings)
    return settings


def _duration(text: str) -> float:
    try:
        if 0 < (seconds := float(text)) < math.inf:
            return seconds
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"must be a number of seconds above 0, not {text!r}")
