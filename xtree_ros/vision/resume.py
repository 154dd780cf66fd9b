"""Going on with a saved model, under the settings that a user gives."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from xtree_ros.storage.model_file import FilePath
from xtree_ros.vision.encoder import ConceptEncoder
from xtree_ros.vision.settings import SPECS


def resume(path: FilePath | None, given: Mapping[str, Any], otherwise: str) -> ConceptEncoder:
    """Load a model with the given settings, or refuse. `otherwise` says how to start anew.

    With no path, return a new encoder.
    """
    if path is None:
        return ConceptEncoder(**given)
    encoder = ConceptEncoder.load(path)
    saved = asdict(encoder.settings)
    changes = {name: value for name, value in given.items() if value != saved[name]}
    clashes = [
        f"{name}={saved[name]}, not {value}" for name, value in changes.items() if SPECS[name].fixed
    ]
    ids_in_use = {
        "max_concepts": encoder.patches.learner.n_ids,
        "max_colours": encoder.colours.learner.n_ids,
        # Taught classes need the layer of surfaces to be on, even before it has a surface.
        "max_surfaces": max(encoder.surfaces.ids_in_use, int(bool(encoder.classes.names))),
        "max_scenes": encoder.scenes.learner.n_ids,
    }
    for name, used in ids_in_use.items():
        if name in changes and SPECS[name].check(name, changes[name]) < used:
            clashes.append(f"{name}={saved[name]} and uses {used}, so not {changes[name]}")
    if clashes:
        raise ValueError(
            f"{path} was learned with {'; '.join(clashes)}. Leave the setting out to go on with "
            f"this model, or {otherwise} to start a new one."
        )
    if not changes:
        return encoder
    # Every part is built anew for the settings, and then takes over what the old one had learned.
    state = encoder.state()
    state.values["settings"] |= changes
    return ConceptEncoder.from_state(state)
