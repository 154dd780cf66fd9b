"""Time the library beside its peers, on one thread, and draw the plot."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.common import data_parser, read_frames
from benchmarks.speed import against, inputs, peers, scaling, trees

PARTS = ("peers", "slow-peers", "defaults", "sizes", "budgets", "million", "one-by-one")


def plot(results: list[peers.Result], path: Path) -> None:
    results = sorted(results, key=lambda result: -result.cold)
    figure = Figure(figsize=(8, 3.4), layout="constrained")
    axes = figure.subplots()
    colours = ["#1f77b4" if r.name.startswith(("X-tree", "SCENT")) else "#b0b0b0" for r in results]
    bars = axes.barh([r.name for r in results], [r.cold for r in results], color=colours)
    axes.bar_label(bars, [f"{r.cold:.1f} ms" for r in results], padding=4)
    axes.set(xlim=(0, 1.15 * results[0].cold), xlabel="Milliseconds of CPU a frame")
    axes.set_title("400 new 640x480 frames from a cold start, on one thread")
    axes.spines[["top", "right"]].set_visible(False)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, help="the default is all of them")
    parser.add_argument(
        "--against",
        type=Path,
        metavar="FOLDER",
        help="time a default frame beside that of another checkout, and no part that --only omits",
    )
    parser.add_argument("--plot", type=Path, default=Path("out/speed.png"))
    args = parser.parse_args()
    if args.against and not (args.against / "xtree_ros" / "__init__.py").is_file():
        parser.error(f"{args.against} is not a checkout of xtree_ros")
    cold, later = (inputs.read(args.data, parts) for parts in (inputs.COLD, inputs.LATER))
    parts: dict[str, Callable[[], None]] = {
        "peers": lambda: plot(peers.compare(cold, later), args.plot),
        "slow-peers": lambda: peers.one_row_at_a_time(cold),
        "defaults": lambda: scaling.defaults(cold, later),
        "sizes": lambda: scaling.sizes(read_frames(args.data / "photos")),
        "budgets": lambda: scaling.budgets(cold),
        "million": trees.million,
        "one-by-one": trees.one_by_one,
    }
    if args.against:
        against.compare(args.against.resolve(), cold, later)
    for name in args.only or (() if args.against else PARTS):
        parts[name]()


if __name__ == "__main__":
    main()
