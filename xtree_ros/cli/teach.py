"""Teach a model's classes from painted masks, or take them back.

Each MASK is a picture of the same size as PICTURE, with one class painted on black or on nothing.
The class is named after the file: floor.png teaches "floor".
"""

from __future__ import annotations

import argparse

import numpy as np

from xtree_ros.cli.options import user_path
from xtree_ros.sources.masks import read_labels, read_mask, read_picture
from xtree_ros.storage.file_lock import InUseError, LockedFile
from xtree_ros.vision.encoder import ConceptEncoder
from xtree_ros.vision.layers.classes.classes import Classes


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "model",
        metavar="MODEL",
        type=user_path,
        help="a file from `xtree run`, the node or the library",
    )
    add("picture", metavar="PICTURE", type=user_path, nargs="?", help="a frame of the same camera")
    add("masks", metavar="MASK", type=user_path, nargs="*", help="what to teach in it")
    add("--name", help="the class of every MASK or --surface, whatever the files are called")
    add("--names", metavar="A,B,...", help="the classes of a MASK whose values are 0, 1, ...")
    add("--surface", metavar="ID", type=int, nargs="+", default=[], help="teach these surfaces")
    add("--forget", metavar="NAME", help="first remove this class")
    add("--undo", action="store_true", help="first take back the last mask, click or surface")


def run(args: argparse.Namespace) -> int:
    _check(args)
    file = LockedFile(args.model)
    encoder = ConceptEncoder.load(args.model)
    try:
        file.claim()
    except InUseError:
        raise ValueError(
            f"a node is learning into {args.model}. Stop it first, or teach it by clicks"
        ) from None
    try:
        done = _edit(encoder.classes, args)
        saved = file.write(encoder.state())
    finally:
        file.release()
    print(*done, f"Classes in {saved}: {', '.join(encoder.classes.names) or 'none'}", sep="\n")
    return 0


def _check(args: argparse.Namespace) -> None:
    if args.picture and not args.masks:
        raise ValueError(f"{args.picture} needs at least one MASK after it")
    if not (args.picture or args.surface or args.forget or args.undo):
        raise ValueError("give a PICTURE and its masks, or --surface, --forget or --undo")
    if args.surface and not args.name:
        raise ValueError("--surface needs a --name")
    if args.name and args.names:
        raise ValueError("give --name or --names, not both")


def _edit(classes: Classes, args: argparse.Namespace) -> list[str]:
    """Change the classes in memory, and return a line for each change."""
    done = []
    if args.undo:
        done.append(f"Took back the last lesson of {classes.undo()}")
    if args.forget:
        classes.forget(args.forget)
        done.append(f"Forgot {args.forget}")
    for surface in args.surface:
        classes.teach_surface(surface, args.name)
        done.append(f"Taught {args.name} by surface {surface}")
    if args.picture:
        done += _teach_masks(classes, args)
    return done


def _teach_masks(classes: Classes, args: argparse.Namespace) -> list[str]:
    picture, done = read_picture(args.picture), []
    for path in args.masks:
        if args.names:
            masks = read_labels(path, [name.strip() for name in args.names.split(",")])
        else:
            masks = {args.name or path.stem: read_mask(path)}
        for name, mask in masks.items():
            if mask.shape != picture.shape[:2]:
                raise ValueError(f"{path} is {_size(mask)}, but the picture is {_size(picture)}")
            if not mask.any():
                raise ValueError(f"nothing is painted in {path}")
            classes.teach(picture, mask, name)
            done.append(f"Taught {name} from {mask.mean():.1%} of {args.picture.name}")
    return done


def _size(picture: np.ndarray) -> str:
    return f"{picture.shape[1]}x{picture.shape[0]}"
