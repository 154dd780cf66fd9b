"""Find the moments in a run's recordings that look most like a picture.

Prints CSV: recording,frame,stamp_ns,seconds,similarity. Draws the same moments on one sheet.
"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from xtree_ros.cli.ranges import between
from xtree_ros.offline.csv_text import csv_line
from xtree_ros.offline.search import FrameSearch, draw_sheet
from xtree_ros.sources.codecs import write_png
from xtree_ros.sources.decode import decode_picture
from xtree_ros.vision.grey import FrameError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", metavar="DIR", type=Path, help="the results of `xtree run`")
    add("picture", metavar="PICTURE", type=Path, help="the picture file to look for")
    add("--top", metavar="N", type=between(1, 1000), default=5, help="how many moments (5)")
    add(
        "--apart",
        metavar="SECONDS",
        type=between(0.0, 10**6),
        default=1.0,
        help="the least time between two moments of one recording (1)",
    )
    add("--out", metavar="FILE", type=Path, help="the sheet's PNG file (DIR/search.png)")


def run(args: argparse.Namespace) -> int:
    folder, path = args.folder.expanduser(), args.picture.expanduser()
    sheet = (args.out or folder / "search.png").expanduser()
    search = FrameSearch(folder)
    try:
        picture = decode_picture(path.read_bytes(), colour=True)
    except FrameError as error:
        raise ValueError(f"{path}: {error}") from None
    if sheet.suffix.lower() != ".png" or (sheet.exists() and sheet.samefile(path)):
        raise ValueError(f"--out must name a .png file other than the picture, not {sheet}")
    moments = search.find(picture, args.top, args.apart)
    print("recording,frame,stamp_ns,seconds,similarity")
    for moment in moments:
        print(csv_line(*moment[:3], round(moment.seconds, 3), round(moment.similarity, 3)), end="")
    write_png(sheet, draw_sheet(picture, moments))
    print(f"See {sheet}", file=sys.stderr)
    return 0
