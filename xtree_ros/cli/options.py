"""The encoder's settings as command-line flags."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from xtree_ros.vision.settings import SPECS


def add_settings(parser: argparse.ArgumentParser) -> None:
    """Add one flag for each setting, spelt with hyphens or with underscores."""
    group = parser.add_argument_group("settings", "Those left out come from the preset or model.")
    for name, spec in SPECS.items():
        shown = "{" + ",".join(spec.choices) + "}" if spec.choices else spec.type.__name__.upper()
        options: dict[str, Any] = {
            "dest": name,
            "type": _boolean if spec.type is bool else spec.type,
        }
        flag = "--" + name.replace("_", "-")
        group.add_argument(flag, metavar=shown, help=spec.help.replace("%", "%%"), **options)
        if "_" in name:
            group.add_argument(f"--{name}", help=argparse.SUPPRESS, **options)


def given_settings(args: argparse.Namespace) -> dict[str, Any]:
    """Return the settings that were given, as keywords for ConceptEncoder."""
    return {name: getattr(args, name) for name in SPECS if getattr(args, name) is not None}


def _boolean(text: str) -> bool:
    if text.lower() not in ("true", "false"):
        raise argparse.ArgumentTypeError(f"must be true or false, not {text!r}")
    return text.lower() == "true"


def user_path(text: str) -> Path:
    """Read a path that may begin with ~, which a shell leaves alone after an equals sign."""
    return Path(text).expanduser()
