"""Every setting, declared once for keywords, ROS parameters and flags."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any

import numpy as np

from xtree_ros.learners.scent.learner import RULES
from xtree_ros.learners.xtree.tree import RANGES

PRESETS: dict[str, dict[str, Any]] = {
    "robot": {},
    "paper": {
        "max_concepts": 512,  # as many as the paper's settings can ever form
        "width": 0,
        "stride": 3,
        "levels": 1,
        "normalise": False,
        "normalise_light": False,
        "max_colours": 0,
        "max_surfaces": 0,
        "max_scenes": 0,
        "settle_frames": 0,
        "learn_patches": 10_000,
        "min_change": 0.0,
        "lifetime": 1000,
        "max_members": 70,
        "split_candidates": 1,
        "min_size": 1.0,
    },
}


@dataclass(frozen=True)
class Spec:
    """What a setting means and which values it takes."""

    type: type
    help: str
    low: Any = None
    high: Any = None
    choices: tuple[str, ...] = ()
    fixed: bool = False  # it decides what a concept means, so a saved model keeps its own value

    def check(self, name: str, value: Any) -> Any:
        """Return the value as the setting's own type, or say which values are valid."""
        is_flag = isinstance(value, bool | np.bool_)
        if self.type is bool:
            valid, wanted = is_flag, "true or false"
        elif self.type is str:
            valid = isinstance(value, str) and value in self.choices
            wanted = f"one of {', '.join(self.choices)}"
        else:
            valid = isinstance(value, Real) and not is_flag and self.low <= value <= self.high
            valid = valid and (self.type is float or value == int(value))
            kind = "whole number" if self.type is int else "number"
            wanted = f"a {kind} from {self.low} to {self.high}"
        if not valid:
            raise ValueError(f"{name} must be {wanted}, not {value!r}")
        return self.type(value)


def _setting(default: Any, help: str, *limits: Any, **options: Any) -> Any:
    return field(default=default, metadata={"spec": Spec(type(default), help, *limits, **options)})


@dataclass(frozen=True)
class Settings:
    """The settings of a ConceptEncoder. The defaults are the `robot` preset."""

    preset: str = _setting(
        "robot", "Defaults for the other settings.", choices=tuple(PRESETS), fixed=True
    )
    learner: str = _setting(
        "xtree", "What forms the concepts.", choices=("xtree", "scent"), fixed=True
    )
    scent_rules: str = _setting(
        "variant",
        "With learner scent: the project's variant, or the paper's own rules.",
        choices=tuple(RULES),
        fixed=True,
    )
    max_concepts: int = _setting(128, "The budget of concepts: a vector's length.", 1, 4096)
    max_colours: int = _setting(32, "The budget of colour concepts; 0 turns colour off.", 0, 64)
    max_surfaces: int = _setting(128, "The budget of surfaces; 0 turns them off.", 0, 512)
    max_scenes: int = _setting(32, "The budget of scenes; 0 turns them off.", 0, 128)
    width: int = _setting(
        80, "Working width in pixels; 0 is the camera's own.", 0, 8192, fixed=True
    )
    stride: int = _setting(1, "Pixels from one patch to the next; 3 is tiling.", 1, 64)
    levels: int = _setting(2, "Image scales, each half as wide as the last.", 1, 8, fixed=True)
    normalise: bool = _setting(
        True, "Take each patch's own brightness and contrast off.", fixed=True
    )
    normalise_light: bool = _setting(
        True, "With normalise: judge each patch against the whole frame's contrast.", fixed=True
    )
    grid_rows: int = _setting(6, "Rows of cells in the concept grid.", 1, 32)
    grid_columns: int = _setting(8, "Columns of cells in the concept grid.", 1, 32)
    learn_patches: int = _setting(2000, "Patches learned per frame; 0 is all.", 0, 100_000_000)
    min_change: float = _setting(
        2.5, "Grey values by which the view must change to be learned; 0 learns all.", 0.0, 255.0
    )
    settle_frames: int = _setting(
        150, "Learned frames after which the concepts hold still; 0 is never.", 0, 1_000_000
    )
    lifetime: int = _setting(
        4000, "X-tree: observations that a member lasts (L).", *RANGES["lifetime"]
    )
    max_members: int = _setting(
        70, "X-tree: members above which a leaf splits (M).", *RANGES["max_members"]
    )
    split_candidates: int = _setting(
        1, "X-tree: cuts tried per dimension (N).", *RANGES["split_candidates"]
    )
    min_size: float = _setting(
        0.5, "X-tree: narrowest side to cut (epsilon); pixels span 0 to 1.", 0.0, 1.0
    )
    seed: int = _setting(0, "Seeds the order of patches and the learner.", 0, 2**31 - 1)
    history: int = _setting(
        10, "Frames that one answer of `xtree places` uses, its own included.", 1, 100
    )
    max_keyframes: int = _setting(5000, "The place memory's budget; 0 turns it off.", 0, 50_000)
    recent_seconds: float = _setting(
        5.0, "A place answer is never a frame younger than this.", 0.0, 3600.0
    )
    min_score: float = _setting(0.9, "The probability from which a match is a revisit.", 0.0, 1.0)

    def __post_init__(self) -> None:
        for name, spec in SPECS.items():
            object.__setattr__(self, name, spec.check(name, getattr(self, name)))
        if self.width in (1, 2):
            raise ValueError(f"width must be 0, or at least a patch's 3 pixels, not {self.width}")
        if self.learner == "xtree" and self.max_members // 2 >= self.lifetime:
            raise ValueError(
                f"lifetime ({self.lifetime}) must be more than half of max_members "
                f"({self.max_members}), or no concept can ever form"
            )

    @classmethod
    def resolve(cls, preset: str = "robot", **given: Any) -> Settings:
        """Return a preset with the given settings changed."""
        for name in given:
            if name not in SPECS:
                raise ValueError(f"unknown setting '{name}'; the settings are {', '.join(SPECS)}")
        SPECS["preset"].check("preset", preset)
        return cls(preset=preset, **{**PRESETS[preset], **given})


SPECS: dict[str, Spec] = {setting.name: setting.metadata["spec"] for setting in fields(Settings)}
