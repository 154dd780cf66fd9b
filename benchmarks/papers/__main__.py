"""Reproduce both papers: print their tables and draw their figures."""

from __future__ import annotations

import argparse
from pathlib import Path

from benchmarks.papers import neural_gas, scent_paper, xtree_paper


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks papers", description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder that holds photos/ (BSD68)")
    parser.add_argument("--out", type=Path, default=Path("docs/images"), help="for the figures")
    parser.add_argument("--runs", type=int, default=15, help="seeds for each experiment")
    parser.add_argument("--rendering", type=int, default=0, help="seeds SCENT's made-up data sets")
    parser.add_argument("--steps", type=int, default=neural_gas.STEPS, help="of Neural Gas")
    args = parser.parse_args()
    if min(args.runs, args.steps) < 1 or args.rendering < 0:
        parser.error("--runs and --steps must be 1 or more, and --rendering 0 or more")
    photos = args.data and args.data.expanduser() / "photos"
    if photos and not photos.is_dir():
        parser.error(f"{photos} is not a folder")
    out = args.out.expanduser()
    out.mkdir(parents=True, exist_ok=True)

    xtree_paper.two_gaussians(args.runs, out)
    if photos:
        xtree_paper.photographs(photos, args.runs, out)
    else:
        print("\nThe photographs are left out: they need --data.")
    scent_paper.compare(args.runs, args.rendering, args.steps)
    scent_paper.draw_set_5(args.rendering, out)


if __name__ == "__main__":
    main()
