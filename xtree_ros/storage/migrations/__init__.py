"""Brings a model of an older format up to the present one, as it is loaded."""

from __future__ import annotations

from collections.abc import Callable

from xtree_ros.storage.migrations import layers, learners, places
from xtree_ros.storage.state import State, require

VERSION = 3
# For each older format, what changes a state of that format, in place, into one of the next.
STEPS: dict[int, tuple[Callable[[State], None], ...]] = {
    1: (
        learners.name_scents_rules,
        places.keyframes_gain_ids_poses_and_names,
        layers.patches_become_a_layer,  # last, since it moves the learner
    ),
    # Format 3 also adds surfaces, classes and the ground, which an older model starts without.
    2: (places.keyframes_become_linked_places,),
}


def migrate(state: State, version: int) -> State:
    """Return a state that was saved in format `version` as the present format holds it."""
    require(version == VERSION or version in STEPS, "its format number is wrong")
    for older in range(version, VERSION):
        for step in STEPS[older]:
            step(state)
    return state
