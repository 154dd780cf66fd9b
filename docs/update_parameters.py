"""Write the node's parameters into its reference page and into config/xtree.yaml."""

from __future__ import annotations

import json
import re
from pathlib import Path

from xtree_ros.ros.displays import PARAMETERS as DISPLAYS
from xtree_ros.ros.parameters import OWN
from xtree_ros.vision.settings import PRESETS, SPECS, Settings, Spec

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs/reference/node.md"
YAML_HEAD = """\
# Every parameter of xtree_node, with its default. docs/reference/node.md says more.
#
# To change one, copy this file and take the "# " off its line. A setting that is left out comes
# from the saved model, or else from the preset. One marked "fixed" cannot change for a saved model.
/**:
  ros__parameters:
"""
YAML_TAIL = """\
    # The subscription follows the camera's reliability, unless an override decides.
    # qos_overrides./image.subscription.reliability: "best_effort"
"""


def values(spec: Spec) -> str:
    if spec.type is bool:
        valid = "true or false"
    elif spec.type is str:
        valid = ", ".join(spec.choices) or "text"
    else:
        valid = f"{spec.low} to {spec.high}"
    return f"{valid}; fixed" if spec.fixed else valid


def table(head: list[str], rows: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [head, ["---"] * len(head), *rows])


def page() -> str:
    """Return the node's page with both of its generated tables up to date."""
    presets = [Settings.resolve(preset) for preset in PRESETS]
    own = [[f"`{n}`", json.dumps(value), values(s), s.help] for n, (value, s) in OWN.items()]
    settings = [
        [f"`{n}`", *(json.dumps(getattr(preset, n)) for preset in presets), values(s), s.help]
        for n, s in SPECS.items()
    ]
    text = PAGE.read_text()
    for head, rows in (
        (["Parameter", "Default", "Values", "Meaning"], own),
        (["Setting", *(f"`{preset}`" for preset in PRESETS), "Values", "Meaning"], settings),
    ):
        heading = re.escape(" | ".join(head))
        text = re.sub(rf"(?m)^\| {heading} \|\n(\|.*\n)*", table(head, rows), text)
    return text


def config() -> str:
    """Return config/xtree.yaml. ROS refuses a file with no parameter, so `learn` is set."""
    defaults = OWN | {name: (getattr(Settings(), name), spec) for name, spec in SPECS.items()}
    defaults |= {name: ("", Spec(str, text)) for name, text in DISPLAYS.items()}
    entries = [
        f"    # {spec.help} ({values(spec)})\n"
        f"    {'' if name == 'learn' else '# '}{name}: {json.dumps(value)}\n\n"
        for name, (value, spec) in defaults.items()
    ]
    return YAML_HEAD + "".join(entries) + YAML_TAIL


if __name__ == "__main__":
    PAGE.write_text(page())
    (ROOT / "config/xtree.yaml").write_text(config())
