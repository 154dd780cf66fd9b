"""The node's ROS parameters: its own, and one for each of the encoder's settings."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict
from difflib import get_close_matches
from typing import Any

from rcl_interfaces.msg import SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from xtree_ros.ros.declare import check, describe
from xtree_ros.share import default_model_path
from xtree_ros.sources.transports import COMPRESSED_TRANSPORTS
from xtree_ros.vision.settings import SPECS, Settings, Spec

TRANSPORTS = ("raw", *COMPRESSED_TRANSPORTS)
OWN: dict[str, tuple[Any, Spec]] = {
    "learn": (True, Spec(bool, "Learn concepts; false freezes the vocabulary.")),
    "remember": (True, Spec(bool, "Add places to the map; follows learn unless it is given.")),
    "model_path": ("", Spec(str, "The model file; empty is one under ROS_HOME for this node.")),
    "persist": (True, Spec(bool, "Resume and save; false writes no file.")),
    "autosave_period": (60.0, Spec(float, "Seconds between saves; 0 is never.", 0.0, 86400.0)),
    "image_transport": ("raw", Spec(str, "How the frames arrive.", choices=TRANSPORTS)),
    "autostart": (True, Spec(bool, "Start at once; false waits for a lifecycle manager.")),
}
ALL = {name: spec for name, (_, spec) in OWN.items()} | SPECS
QOS = {  # checked here, because rclpy's own errors do not name the valid values
    "reliability": Spec(str, "", choices=("reliable", "best_effort", "system_default")),
    "durability": Spec(str, "", choices=("volatile", "transient_local", "system_default")),
    "history": Spec(str, "", choices=("keep_last", "keep_all", "system_default")),
    "depth": Spec(int, "", 1, 10_000),
}
CHANGEABLE = ("learn", "remember", "autosave_period")
DECLARED_BY_RCLPY = ("use_sim_time", "start_type_description_service")


class Parameters:
    """Tells what the user gave from what is in force, and shows the latter to ROS.

    Make the node with `automatically_declare_parameters_from_overrides`, which is how rclpy says
    what was given. While a model is open, `set_learning` is told whether it may change, and can
    refuse by raising.
    """

    def __init__(self, node: Node, set_learning: Callable[[bool], None]) -> None:
        self._node, self._set_learning = node, set_learning
        declared: dict[str, Any] = node.get_parameters_by_prefix("")
        self.overrides = {n: p.value for n, p in declared.items() if n not in DECLARED_BY_RCLPY}
        for name, value in self.overrides.items():
            node.undeclare_parameter(name)  # to be declared again, with its description
            if _is_qos(name) and (spec := QOS.get(name.rpartition(".")[2])):
                spec.check(name, value.lower() if isinstance(value, str) else value)
        self._given = {n: check(n, ALL[n], v) for n, v in self.overrides.items() if n in ALL}
        self._model: Settings | None = None
        self._values = self._resolve(self._given)
        self._showing = False  # true while this class itself sets parameters
        notes = {name: () if name in CHANGEABLE else ("Fixed once configured.",) for name in ALL}
        # `read_only` is left unset, or rclpy would refuse a change with no reason.
        described: list[Any] = [(n, self[n], describe(ALL[n], *notes[n])) for n in ALL]
        node.declare_parameters("", described, ignore_override=True)
        node.add_on_set_parameters_callback(self._on_set)

    def __getitem__(self, name: str) -> Any:
        return self._values[name]

    @property
    def settings(self) -> dict[str, Any]:
        """The encoder's settings that the user gave."""
        return {name: value for name, value in self._given.items() if name in SPECS}

    def set_model(self, settings: Settings | None) -> None:
        """Show an open model's settings and hold them fixed, or with None let them go."""
        self._model = settings
        self._show(self._resolve(self._given))

    def check_names(self) -> None:
        """Refuse a misspelt parameter. Call this once all the node's own have been declared.

        Other unknown names only get a warning, since a `/**` file may serve several nodes.
        """
        valid, unknown = self._valid_and_unknown(qos=False)
        for name in unknown:
            if meant := get_close_matches(name.lower().rpartition(".")[2], valid, n=1, cutoff=0.8):
                raise ValueError(
                    f"unknown parameter '{name}': did you mean '{meant[0]}'? {_listing(valid)}"
                )
            self._warn_of_unknown(name, valid)

    def check_qos_overrides(self) -> None:
        """Warn of each override that no topic takes. Call this once all the topics exist."""
        valid, unknown = self._valid_and_unknown(qos=True)
        for name in unknown:
            self._warn_of_unknown(name, valid)

    def _valid_and_unknown(self, qos: bool) -> tuple[list[str], list[str]]:
        """Return the declared names and the other given ones, of QoS overrides or of the rest."""
        declared = self._node.get_parameters_by_prefix("")
        valid = [name for name in declared if _is_qos(name) == qos]
        unknown = [name for name in self.overrides if _is_qos(name) == qos and name not in declared]
        return valid, unknown

    def _warn_of_unknown(self, name: str, valid: list[str]) -> None:
        self._node.get_logger().warning(f"ignoring unknown parameter '{name}'. {_listing(valid)}")

    def _resolve(self, given: dict[str, Any]) -> dict[str, Any]:
        """Return every parameter's value: the user's, or the model's, or the default."""
        settings = self._model or Settings.resolve(given.get("preset", "robot"))
        values = {name: default for name, (default, _) in OWN.items()} | asdict(settings) | given
        values["remember"] = given.get("remember", values["learn"])
        if values["persist"] and not values["model_path"]:
            values["model_path"] = str(default_model_path(self._node.get_fully_qualified_name()))
        return values

    def _show(self, values: dict[str, Any]) -> None:
        """Put values in force, and have ROS report them."""
        changed = [
            Parameter(name, value=values[name]) for name in ALL if values[name] != self[name]
        ]
        self._values, self._showing = values, True
        if changed:
            self._node.set_parameters_atomically(changed)
        self._showing = False

    def _on_set(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            if not self._showing:
                self._change({p.name: p.value for p in parameters if p.name in ALL})
        except (ValueError, OSError) as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _change(self, asked: dict[str, Any]) -> None:
        asked = {name: check(name, ALL[name], value) for name, value in asked.items()}
        if self._model:
            for name, value in asked.items():
                if name not in CHANGEABLE and value != self[name]:
                    raise ValueError(
                        f"{name} cannot change while the node runs: {_why_fixed(name)}"
                    )
            asked = {name: value for name, value in asked.items() if name in CHANGEABLE}
        values = self._resolve(self._given | asked)
        if self._model and any(values[name] != self[name] for name in ("learn", "remember")):
            self._set_learning(values["learn"] or values["remember"])
        self._given |= asked
        self._values |= asked  # rclpy shows these itself
        self._show(values)


def _is_qos(name: str) -> bool:
    return name.startswith("qos_overrides.")


def _listing(valid: list[str]) -> str:
    return f"The valid names are {', '.join(valid)}"


def _why_fixed(name: str) -> str:
    if name in SPECS and SPECS[name].fixed:
        return "it is part of the model. Restart with the new value and another model_path."
    return "it is read at the start. Restart with the new value, or clean the node up first."
