"""The X-tree paper's two simulations, figures 2 to 8."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from matplotlib import get_data_path
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from PIL import Image

from benchmarks import common
from benchmarks.papers.report import draw_branches, save, spread
from xtree_ros import ConceptEncoder, XTree
from xtree_ros.sources import open_recording

# The paper does not give its distributions, nor the number of points.
MEANS = np.array([[0.3, 0.35], [0.72, 0.7]])
DEVIATIONS = np.array([[0.06, 0.09], [0.07, 0.05]])
POINTS = 2000
COLOURS = np.array([to_rgb(name) for name in ("tab:green", "tab:blue", "tab:orange", "tab:red")])


def gaussian_tree(seed: int, count: int = POINTS) -> tuple[np.ndarray, XTree]:
    """Return simulation 1's points and what the paper's settings learn from them."""
    rng = np.random.default_rng(seed)
    source = rng.integers(2, size=count)
    points = rng.normal(MEANS[source], DEVIATIONS[source]).clip(0, 1)
    tree = XTree([0, 0], [1, 1], **XTree.PAPER, seed=seed)
    return points, tree.partial_fit(points)


def two_gaussians(runs: int, out: Path) -> None:
    """Run simulation 1, and draw figures 2 to 4."""
    common.heading(
        "Points", "Concepts", "Runs with both means in concepts", title="X-tree on two Gaussians"
    )
    for count in (POINTS, 10 * POINTS):
        trees = [gaussian_tree(seed, count)[1] for seed in range(runs)]
        found = sum((tree.transform(MEANS).max(axis=1) == 1).all() for tree in trees)
        common.row(count, spread(tree.n_concepts for tree in trees), f"{found} of {runs}")

    points, tree = min(map(gaussian_tree, range(runs)), key=lambda run: run[1].n_concepts)
    colours = np.resize(COLOURS, (tree.n_concepts, 3))
    figure = Figure((12, 4.2), layout="constrained")
    partition, branches, similarity = figure.subplots(1, 3)
    _draw_partition(partition, tree, points, colours)
    _draw_tree(branches, tree, colours)
    _draw_similarity(similarity, tree, colours)
    save(figure, out / "xtree-gaussians.png")


def photographs(folder: Path, runs: int, out: Path) -> None:
    """Run simulation 2, and draw figures 5 to 8."""
    photos = [frame.pixels for frame in open_recording(folder).frames() if frame.pixels is not None]
    encoders = [ConceptEncoder(preset="paper", seed=seed) for seed in range(runs)]
    for encoder in encoders:
        for photo in photos:
            encoder.process(photo)
    common.heading("Photographs", "Concepts", title="X-tree on photographs")
    common.row(len(photos), spread(encoder.n_concepts for encoder in encoders))

    figure = Figure((11, 4.4), layout="constrained")
    cells = figure.add_gridspec(1, 2, width_ratios=[1, 1.7])
    concepts, pictures = figure.add_subfigure(cells[0]), figure.add_subfigure(cells[1])
    prototypes = encoders[0].prototypes()
    concepts.suptitle(f"Fig. 5: the {len(prototypes)} concepts")
    for index, prototype in enumerate(prototypes, 1):
        _draw_grey(concepts.add_subplot(-(-len(prototypes) // 5), 5, index), 255 * prototype, "")
    portrait = (
        Image.open(Path(get_data_path(), "sample_data", "grace_hopper.jpg")).convert("L").reduce(2)
    )
    original, redrawn = pictures.subplots(1, 2)
    _draw_grey(original, np.array(portrait), "Fig. 7: a picture that it has not seen")
    _draw_grey(redrawn, encoders[0].reconstruct(np.array(portrait)), "Fig. 8: its reconstruction")
    save(figure, out / "xtree-photographs.png")


def _draw_partition(axes: Axes, tree: XTree, points: np.ndarray, colours: np.ndarray) -> None:
    for node, concept in enumerate(tree.hierarchy().concept):
        low, high = tree.partition.box(node)
        fill = (*colours[concept], 0.6) if concept >= 0 else "none"
        axes.add_patch(Rectangle(tuple(low), *(high - low), fc=fill, ec="black", lw=0.6))
    axes.scatter(points[:, 0], points[:, 1], s=2, color="0.3", lw=0)
    axes.scatter(MEANS[:, 0], MEANS[:, 1], marker="+", s=90, color="black")
    axes.set(title="Fig. 2: the partition; + is a mean", xlim=(0, 1), ylim=(0, 1), aspect="equal")


def _draw_tree(axes: Axes, tree: XTree, colours: np.ndarray) -> None:
    parent, concept = tree.hierarchy()
    places = draw_branches(axes, parent)
    for node, dim, cut in zip(*tree.partition.splits(), strict=True):
        axes.annotate(
            f"{'xy'[dim]} = {cut:.2f}",
            places[node],
            bbox={"fc": "w", "lw": 0, "pad": 0},
            ha="center",
            va="center",
            size=8,
        )
    leaves = np.setdiff1d(np.arange(len(parent)), parent)
    fill = np.vstack([colours, [1, 1, 1]])[concept[leaves]]
    x, y = places[leaves].T
    axes.scatter(x, y, marker="s", s=70, color=fill, edgecolors="black", zorder=4)
    axes.set_title("Fig. 3: the tree")


def _draw_similarity(axes: Axes, tree: XTree, colours: np.ndarray) -> None:
    side = np.linspace(0, 1, 400)
    similarity = tree.transform(np.stack(np.meshgrid(side, side), axis=-1).reshape(-1, 2))
    ink = similarity**2 @ (1 - colours) / (similarity**2).sum(axis=1, keepdims=True).clip(1)
    axes.imshow((1 - ink).reshape(400, 400, 3).clip(0, 1), origin="lower", extent=(0, 1, 0, 1))
    axes.set_title("Fig. 4: similarity; strong is 1, pale is 0.5")


def _draw_grey(axes: Axes, picture: np.ndarray, title: str) -> None:
    axes.imshow(picture, cmap="gray", vmin=0, vmax=255)
    axes.set(title=title, xticks=[], yticks=[])
