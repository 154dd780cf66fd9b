"""List or draw a model's places, or mend them.

PLACES is a name, or ids such as 12-40 or 3,7,12-40. An edit keeps the old file beside the new one.
"""

from __future__ import annotations

import argparse
import re

from xtree_ros.cli.options import user_path
from xtree_ros.offline.pages.map_page import UNNAMED, id_range, map_page
from xtree_ros.offline.pages.markup import counted, position_text
from xtree_ros.storage.file_lock import InUseError, LockedFile
from xtree_ros.vision.encoder import ConceptEncoder
from xtree_ros.vision.places.editing import named, stretches
from xtree_ros.vision.places.map import Map
from xtree_ros.vision.resume import resume

IDS = re.compile(r"\d{1,18}(-\d{1,18})?(,\d{1,18}(-\d{1,18})?)*")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", metavar="MODEL", type=user_path, help="from the node or `xtree run`"
    )
    parser.add_argument(
        "--out", metavar="PAGE", type=user_path, help="draw the map in this .html file"
    )
    edits = parser.add_subparsers(dest="edit", title="edits")
    rename = edits.add_parser("rename", help="give places a name")
    unname = edits.add_parser("unname", help="take their name away")
    forget = edits.add_parser("forget", help="remove places from the map")
    for each in (rename, unname, forget):
        each.add_argument("places", metavar="PLACES")
    rename.add_argument("name", metavar="NAME")
    unname.set_defaults(name="")
    merge = edits.add_parser("merge", help="add the map of a model whose poses share a frame")
    merge.add_argument("other", metavar="OTHER", type=user_path)
    merge.add_argument("--max-keyframes", metavar="N", type=int, help="a budget that holds both")


def run(args: argparse.Namespace) -> int:
    if args.out and args.out.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"--out must be a .html file, not {args.out}")
    encoder = _edit_file(args) if args.edit else ConceptEncoder.load(args.model)
    graph = encoder.places.map
    if args.out:
        args.out.parent.mkdir(parents=True, exist_ok=True)
        args.out.write_bytes(map_page(graph, f"The map of {args.model.name}"))
        print(f"See {args.out}")
    elif not args.edit:
        _list(graph)
    return 0


def _list(graph: Map) -> None:
    print(f"{counted(len(graph.places), 'place')}, {graph.lasting_poses} with a pose")
    print(f"{'Ids':<14}{'Places':>6}  {'From x, y':<16}{'To x, y':<16}Name")
    for run in stretches(graph):
        first, last = (graph.places[run[end]] for end in (0, -1))
        ends = "".join(f"{position_text(p.pose) if p.pose else '':<16}" for p in (first, last))
        name = first.name if first.name.isprintable() else repr(first.name)
        print(f"{id_range(run):<14}{len(run):>6}  {ends}{name or UNNAMED}")


def _edit_file(args: argparse.Namespace) -> ConceptEncoder:
    file, budget = LockedFile(args.model), getattr(args, "max_keyframes", None)
    given = {} if budget is None else {"max_keyframes": budget}
    encoder = resume(args.model, given, otherwise="name another model")
    try:
        file.claim()
    except InUseError:
        raise ValueError(f"a node is learning into {args.model}. Stop it first") from None
    try:
        done = _edit(encoder, args)
        kept = file.copy_beside("before-edit")
        saved = file.write(encoder.state())
    finally:
        file.release()
    print(f"{done} Saved {saved}, and kept the old file as {kept.name}")
    return encoder


def _edit(encoder: ConceptEncoder, args: argparse.Namespace) -> str:
    """Change the map in memory, and say what was done."""
    places = encoder.places
    if args.edit == "merge":
        if args.other.exists() and args.other.samefile(args.model):
            raise ValueError("MODEL and OTHER are the same file")
        other = ConceptEncoder.load(args.other).places
        common = places.merge(other)
        added = counted(len(other.map.places) - common, "place")
        return f"Added {added}; {common} more were on both maps."
    chosen = _chosen(places.map, args.places)
    if args.edit == "forget":
        places.forget(chosen)
        return f"Forgot {counted(len(chosen), 'place')}."
    places.rename(chosen, args.name)
    return f"{'Renamed' if args.name else 'Took the name from'} {counted(len(chosen), 'place')}."


def _chosen(graph: Map, text: str) -> list[int]:
    """Return the places that a name or some ranges of ids stand for."""
    if not IDS.fullmatch(text):
        return named(graph, text)
    ends = [[int(end) for end in part.split("-")] for part in text.split(",")]
    chosen = [place for place in graph.places if any(min(e) <= place <= max(e) for e in ends)]
    if any(place.name == text for place in graph.places.values()):
        if chosen and chosen != named(graph, text):
            raise ValueError(
                f"{text} is a name and an id. Give ids, and one alone as {text},{text}"
            )
        return named(graph, text)
    if not chosen:
        raise ValueError(f"no place has the id or the name {text}")
    return chosen
