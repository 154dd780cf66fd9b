"""Format 1 had one layer, of patches, and kept it at the top of the encoder's state."""

from __future__ import annotations

import numpy as np

from xtree_ros.storage.state import State

# What format 1 did, in the settings that came after it.
AS_FORMAT_1 = {"normalise_light": False, "max_colours": 0, "settle_frames": 0}


def patches_become_a_layer(state: State) -> None:
    """Move the learner and its counts into the part "patches", and keep its vectors the same."""
    if state.kind != "encoder":
        return
    state.values["settings"] |= AS_FORMAT_1
    usage = state.arrays.pop("usage")
    arrays = {
        "usage": usage,
        "renewals": np.zeros(len(usage), np.int64),
        "witnesses": np.zeros(0, np.int64),
    }
    layer = State("layer", {"frames_learned": state.values.pop("frames_learned")}, arrays)
    layer.add("learner", state.part("learner"))
    unsettled = {"learned": 0, "spells": 0, "misfit": 0.0, "accepted": 0.0}
    layer.add("settling", State("settling", unsettled))
    del state.values["learner"]
    state.arrays = {k: a for k, a in state.arrays.items() if not k.startswith("learner.")}
    state.add("patches", layer)
