"""What format 2 adds to a saved learner."""

from __future__ import annotations

import numpy as np

from xtree_ros.storage.state import State


def name_scents_rules(state: State) -> None:
    """Every SCENT of format 1, alone or in an encoder, follows the variant."""
    learner, prefix = (
        (state.part("learner"), "learner.") if state.kind == "encoder" else (state, "")
    )
    if learner.kind == "scent":
        learner.values["rules"] = "variant"
        if "tree" in learner.values:
            state.arrays[f"{prefix}tree.age"] = np.zeros_like(learner.arrays["tree.parent"])
