"""What the launch files check before they start anything. Each check raises with the cause."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from rclpy.exceptions import NameValidationException
from rclpy.validate_namespace import validate_namespace
from rclpy.validate_topic_name import validate_topic_name

from xtree_ros.ros.declare import check
from xtree_ros.ros.parameters import ALL
from xtree_ros.vision.settings import Spec

FLAGS = {"true": True, "1": True, "false": False, "0": False}  # as launch's own conditions have it
BUILT_IN_ARGUMENTS = ("emulate_tty", "launch-prefix", "sigkill_timeout", "sigterm_timeout")


def flag(name: str, text: str) -> bool:
    """Read an argument that is true or false."""
    if text.lower() not in FLAGS:
        raise ValueError(f"{name} must be true or false, not {text!r}")
    return FLAGS[text.lower()]


def parameter(name: str, spec: Spec, value: Any) -> Any:
    """Return a parameter's value, which may come as text, in its own type."""
    if isinstance(value, str) and spec.type is bool:
        value = flag(name, value)
    elif isinstance(value, str) and spec.type is not str:
        with suppress(ValueError):  # then the check says which numbers are valid
            value = spec.type(value)
    return check(name, spec, value)


def existing_file(name: str, text: str) -> Path:
    """Return the file that an argument names."""
    path = Path(text).expanduser()
    if not path.is_file():
        raise FileNotFoundError(f"{name} {path} is not a file")
    return path


def check_spelling(given: Sequence[str], declared: Collection[str]) -> None:
    """Refuse a NAME:=VALUE whose name is not declared, which launch would silently ignore."""
    for name in (argument.partition(":=")[0] for argument in given):
        if name in declared or name.startswith(BUILT_IN_ARGUMENTS):
            continue
        if name in ALL:
            raise ValueError(f"{name} is not a launch argument: set it in params_file")
        meant = get_close_matches(name, declared, n=1)
        hint = f"did you mean '{meant[0]}'?" if meant else "--show-args lists them."
        raise ValueError(f"unknown launch argument '{name}': {hint}")


def check_names(namespace: str, topics: Mapping[str, str]) -> None:
    """Refuse a namespace or a topic that ROS would. `topics` is by the arguments' names."""
    try:
        name = "namespace"
        validate_namespace("/" + namespace.strip("/"))
        for name in topics:
            validate_topic_name(topics[name])
    except NameValidationException as error:
        raise ValueError(f"{name} is not a valid name. {error}") from None


def check_log_level(level: str) -> None:
    """Refuse what --log-level would."""
    if not re.fullmatch(r"(.+:=)?(debug|info|warn|error|fatal)", level, re.IGNORECASE):
        raise ValueError(f"log_level must be debug, info, warn, error or fatal, not {level!r}")
