"""The node's ROS parameters: its own, and one for each of the encoder's settings."""

from __future__ import annotations

import os
from collections.abc import Callable
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.node import Node
from rclpy.parameter import Parameter

from xtree_ros.vision.settings import SPECS, Settings, Spec

TRANSPORTS = ("raw", "compressed", "compressedDepth")
OWN: dict[str, tuple[Any, Spec]] = {
    "learn": (True, Spec(bool, "Learn concepts and remember places; false freezes the model.")),
    "model_path": ("", Spec(str, "The model file; empty is one under ROS_HOME for this node.")),
    "persist": (True, Spec(bool, "Resume and save; false writes no file.")),
    "autosave_period": (60.0, Spec(float, "Seconds between saves; 0 is never.", 0.0, 86400.0)),
    "image_transport": ("raw", Spec(str, "How the frames arrive.", choices=TRANSPORTS)),
}
ALL = {name: spec for name, (_, spec) in OWN.items()} | SPECS
QOS = {  # checked here, because rclpy's own errors do not name the valid values
    "reliability": Spec(str, "", choices=("reliable", "best_effort", "system_default")),
    "durability": Spec(str, "", choices=("volatile", "transient_local", "system_default")),
    "history": Spec(str, "", choices=("keep_last", "keep_all", "system_default")),
    "depth": Spec(int, "", 1, 10_000),
}
CHANGEABLE = ("learn", "autosave_period")


class Parameters:
    """Reads what the user gave, and declares the values in force once the model is known."""

    def __init__(self, node: Node) -> None:
        self._node = node
        # rclpy has no public way to tell a parameter that was given from one that was not.
        self.overrides = {name: p.value for name, p in node._parameter_overrides.items()}
        for name, value in self.overrides.items():
            if name.startswith("qos_overrides.") and (spec := QOS.get(name.rpartition(".")[2])):
                spec.check(name, value.lower() if isinstance(value, str) else value)
        given = {name: _check(name, v) for name, v in self.overrides.items() if name in ALL}
        self.settings = {name: value for name, value in given.items() if name in SPECS}
        self._values = {name: default for name, (default, _) in OWN.items()} | given
        if self["persist"] and not self["model_path"]:
            home = Path(os.environ.get("ROS_HOME") or "~/.ros").expanduser()
            self._values["model_path"] = f"{home}/xtree_ros{node.get_fully_qualified_name()}.npz"

    def __getitem__(self, name: str) -> Any:
        return self._values[name]

    def declare(self, settings: Settings, set_learning: Callable[[bool], None]) -> None:
        """Declare every parameter. Call it last: it reports the names that nothing has declared."""
        self._values |= {name: getattr(settings, name) for name in SPECS}
        self._set_learning = set_learning
        declared: list[Any] = [(name, self[name], _descriptor(name)) for name in ALL]
        self._node.declare_parameters("", declared, ignore_override=True)
        self._node.add_on_set_parameters_callback(self._on_set)
        for name in self.overrides:
            if not self._node.has_parameter(name):
                self._report_unknown(name)

    def _report_unknown(self, name: str) -> None:
        """Refuse a misspelling. Only warn of other names: a `/**` file may serve several nodes."""
        is_qos = name.startswith("qos_overrides.")
        known = self._node.get_parameters_by_prefix("")
        valid = [other for other in known if other.startswith("qos_overrides.") == is_qos]
        listing = f"The valid names are {', '.join(valid)}"
        meant = get_close_matches(name.lower().rpartition(".")[2], valid, n=1, cutoff=0.8)
        if meant and not is_qos:
            raise ValueError(f"unknown parameter '{name}': did you mean '{meant[0]}'? {listing}")
        self._node.get_logger().warning(f"ignoring unknown parameter '{name}'. {listing}")

    def _on_set(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            asked = {p.name: _check(p.name, p.value) for p in parameters if p.name in ALL}
            changes = {name: value for name, value in asked.items() if value != self[name]}
            for name in changes:
                if name not in CHANGEABLE:
                    raise ValueError(f"{name} cannot change while the node runs: {_why(name)}")
            if "learn" in changes:
                self._set_learning(changes["learn"])
        except (ValueError, OSError) as error:
            return SetParametersResult(successful=False, reason=str(error))
        self._values |= changes
        return SetParametersResult(successful=True)


def _check(name: str, value: Any) -> Any:
    if name != "model_path":
        return ALL[name].check(name, value)
    if not isinstance(value, str):
        raise ValueError(f"model_path must be a path, not {value!r}")
    return value


def _why(name: str) -> str:
    if name in SPECS and SPECS[name].fixed:
        return "it is part of the model. Restart with the new value and another model_path."
    return "it is read at the start. Restart with the new value."


def _descriptor(name: str) -> ParameterDescriptor:
    """Describe a parameter. `read_only` is left unset, or rclpy would refuse with no reason."""
    spec = ALL[name]
    notes = [f"One of {', '.join(spec.choices)}."] if spec.choices else []
    if name not in CHANGEABLE:
        notes.append("Fixed while the node runs.")
    descriptor = ParameterDescriptor(
        description=spec.help,
        additional_constraints=" ".join(notes),
        dynamic_typing=name == "autosave_period",  # so that 50 does for 50.0
    )
    if spec.type is int:
        descriptor.integer_range = [IntegerRange(from_value=spec.low, to_value=spec.high)]
    elif spec.type is float:
        limits = FloatingPointRange(from_value=float(spec.low), to_value=float(spec.high))
        descriptor.floating_point_range = [limits]
    return descriptor
