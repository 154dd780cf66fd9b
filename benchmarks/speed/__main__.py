"""Time the library beside its peers, on one thread, and draw the plot."""

from __future__ import annotations

from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.common import data_parser, read_frames
from benchmarks.speed import inputs, peers, scaling, trees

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
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--plot", type=Path, default=Path("out/speed.png"))
    args = parser.parse_args()
    cold, later = (inputs.read(args.data, parts) for parts in (inputs.COLD, inputs.LATER))
    photos = read_frames(args.data / "photos")
    parts = (
        lambda: plot(peers.compare(cold, later), args.plot),
        lambda: peers.one_row_at_a_time(cold),
        lambda: scaling.defaults(cold, later),
        lambda: scaling.sizes(photos),
        lambda: scaling.budgets(cold),
        trees.million,
        trees.one_by_one,
    )
    for name, part in zip(PARTS, parts, strict=True):
        if name in args.only:
            part()


if __name__ == "__main__":
    main()
