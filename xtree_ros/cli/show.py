"""Describe a model file, and draw its concepts."""

from __future__ import annotations

import argparse
from dataclasses import asdict
from pathlib import Path

import numpy as np

from xtree_ros.learners.base import Learner
from xtree_ros.learners.scent.learner import Scent
from xtree_ros.learners.xtree.tree import XTree
from xtree_ros.sources.codecs import write_png
from xtree_ros.storage import model_file
from xtree_ros.storage.saved import Saved
from xtree_ros.vision import views
from xtree_ros.vision.encoder import ConceptEncoder

KINDS: tuple[type[Saved], ...] = (ConceptEncoder, XTree, Scent)
SHADES = " ░▒▓█"
PER_LINE = 10  # concepts that are drawn side by side in the terminal
LINES = 2  # of such concepts


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a file from `xtree run`, the node or the library")
    add(
        "--out",
        metavar="PATH",
        type=Path,
        help="draw the surfaces and patches, in this .png or folder",
    )


def run(args: argparse.Namespace) -> int:
    model = model_file.read(args.model, _build)
    if isinstance(model, ConceptEncoder):
        _describe_encoder(model)
        if args.out:
            _draw(model, args.out.expanduser())
    elif args.out:
        raise ValueError(f"{args.model} holds a learner alone, which has no pictures to draw")
    elif isinstance(model, Learner):
        _print_fields({"learner": model.kind, **_describe_tree(model)})
    return 0


def _build(state: model_file.State) -> Saved:
    for kind in KINDS:
        if kind.kind == state.kind:
            return kind.from_state(state)
    raise ValueError(f"its kind, {state.kind!r}, is unknown")


def _describe_tree(learner: Learner) -> dict[str, object]:
    return {
        "concepts": np.count_nonzero(learner.serials()),
        "tree nodes": len(learner.hierarchy().parent),
        "columns": learner.prototypes().shape[1],
    }


def _describe_encoder(encoder: ConceptEncoder) -> None:
    counts = {
        "colours": len(encoder.colours),
        "surfaces": len(encoder.surfaces),
        "classes": ", ".join(encoder.classes.names) or "none",
        "ground": "learned" if encoder.ground.model else "not learned",
        "scenes": len(encoder.scenes),
        "keyframes": len(encoder.places),
        "places": len(encoder.places.map.places),
        "places with pose": encoder.places.map.lasting_poses,
        "pose source": encoder.places.pose_source or "not recorded",
        "frames learned": encoder.frames_learned,
        "settled": "yes" if encoder.settled else "no",
    }
    _print_fields({"identity": encoder.identity, **_describe_tree(encoder.learner), **counts})
    print("\nSettings")
    _print_fields(asdict(encoder.settings))
    ids = np.flatnonzero(encoder.learner.serials())
    ids = ids[np.argsort(-encoder.usage[ids], kind="stable")][: PER_LINE * LINES]
    print("\nThe most used concepts, with id and share" if len(ids) else "\nNo concepts yet")
    shades = np.rint(encoder.prototypes() * (len(SHADES) - 1)).astype(int)
    for start in range(0, len(ids), PER_LINE):
        line = ids[start : start + PER_LINE]
        for row in range(3):
            print("  ".join("".join(2 * SHADES[shade] for shade in shades[i, row]) for i in line))
        print("".join(f"{i:<8}" for i in line).rstrip())
        print("".join(f"{encoder.usage[i]:<8.1%}" for i in line).rstrip(), end="\n\n")


def _print_fields(fields: dict[str, object]) -> None:
    for name, value in fields.items():
        print(f"{name:<18}{value}")


def _draw(encoder: ConceptEncoder, out: Path) -> None:
    path = out if out.suffix.lower() == ".png" else out / "concepts.png"
    path.parent.mkdir(parents=True, exist_ok=True)
    write_png(path, views.vocabulary(encoder))
    print(f"See {path}")
