"""Section 4 of the SCENT paper: seven data sets against Neural Gas, and set 5's tree."""

from __future__ import annotations

import time
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from benchmarks import common
from benchmarks.papers.data_sets import FURTHER, SEVEN, Data, Maker, uneven_clusters
from benchmarks.papers.neural_gas import neural_gas, squared_error
from benchmarks.papers.report import draw_branches, save
from xtree_ros import Scent

# The paper's table: set by model (Neural Gas, Li, Racz-Klotz, SCENT) by SSE and nodes.
PUBLISHED = np.array(
    [
        [[15, 16], [22, 26], [24, 57], [20, 28]],
        [[679, 16], [766, 110], [346, 685], [678, 27]],
        [[11, 25], [11, 43], [48, 20], [21, 29]],
        [[125, 32], [194, 55], [602, 42], [248, 25]],
        [[272, 16], [298, 49], [455, 45], [330, 27]],
        [[132, 16], [125, 40], [79, 56], [129, 28]],
        [[1, 16], [6, 8], [3, 32], [2, 36]],
    ]
)


def tree_error(scent: Scent, rows: np.ndarray) -> float:
    """Return the sum of squared errors, with each row at the leaf that the search finds."""
    return float(((rows - scent.prototypes()[scent.predict(rows)]) ** 2).sum())


def run(data: Data, rules: str, runs: int, steps: int) -> list[Any]:
    """Fit SCENT with each seed, and both flat clusterers with as many units as it has leaves."""
    rows, start = data.rows, time.process_time()
    trees = [Scent(seed, rules=rules).fit(rows) for seed in range(runs)]
    seconds = (time.process_time() - start) / runs
    nodes, leaves = np.array([[tree.n_nodes, tree.n_concepts] for tree in trees]).T
    error = np.array([tree_error(tree, rows) for tree in trees])
    gas = np.array([squared_error(rows, units) for units in neural_gas(rows, list(leaves), steps)])
    kmeans = {k: KMeans(k, n_init=10, random_state=0).fit(rows).inertia_ for k in set(leaves)}
    tops = [tree.predict(rows, depth=1) for tree in trees]
    rand = (
        ""
        if data.groups is None
        else np.median([adjusted_rand_score(data.groups, top) for top in tops])
    )
    ratios = (
        error.sum() / gas.sum(),
        error @ nodes / (gas @ leaves),
        error.sum() / sum(kmeans[k] for k in leaves),
    )
    return [nodes.mean(), leaves.mean(), *ratios, rand, seconds]


def compare(runs: int, rendering: int, steps: int) -> None:
    """Print the results of both sets of rules, side by side, and then the paper's own."""
    _measure("SCENT on the seven sets", SEVEN, runs, rendering, steps)
    _measure("SCENT on further data", FURTHER, runs, rendering, steps)
    common.heading(
        "Set", "SCENT", "Li", "Racz-Klotz", "SCENT's nodes", title="The paper: SSE / SSE x nodes"
    )
    ratios = (PUBLISHED / PUBLISHED[:, :1]).cumprod(axis=2)[:, [3, 1, 2]]
    nodes = PUBLISHED[:, 3, 1]
    lines = [*zip(SEVEN, ratios, nodes, strict=True), ("Mean", ratios.mean(axis=0), nodes.mean())]
    for name, models, size in lines:
        common.row(name, *(f"{a:.2f} / {b:.2f}" for a, b in models), f"{size:.3g}")


def draw_set_5(rendering: int, out: Path) -> None:
    """Draw figures 1 and 2: the data with the nodes' positions, and the tree."""
    rows = uneven_clusters(np.random.default_rng(rendering)).rows
    scent = Scent(rules="paper").fit(rows)
    parent, concept = scent.hierarchy()
    branch = np.arange(len(parent))  # each node's ancestor among the root's children
    for node in np.flatnonzero(parent > 0):
        branch[node] = branch[parent[node]]
    colours = colormaps["tab10"](np.unique(branch, return_inverse=True)[1] - 1)
    colours[0] = 0, 0, 0, 1
    is_leaf = concept >= 0

    figure = Figure((11, 4.2), layout="constrained")
    space, tree = figure.subplots(1, 2, width_ratios=[1, 1.3])
    space.scatter(*rows.T, s=4, color=colours[scent.predict(rows, depth=1)], alpha=0.4, lw=0)
    leaves = scent.prototypes()[concept[is_leaf]]
    space.scatter(*leaves.T, s=28, color=colours[is_leaf], edgecolors="black")
    space.set(title="Set 5 and the leaves, coloured by the root's child", aspect="equal")
    places = draw_branches(tree, parent)
    fill = np.where(is_leaf[:, None], colours, 1)
    tree.scatter(*places.T, s=70, color=fill, edgecolors=colours, linewidths=1.5, zorder=2)
    tree.set_title(f"The tree: {scent.n_nodes} nodes, {scent.n_concepts} leaves")
    save(figure, out / "scent-set5.png")


def _measure(title: str, sets: dict[str, Maker], runs: int, rendering: int, steps: int) -> None:
    columns = "Nodes", "Leaves", "SSE", "SSE x nodes", "Against k-means", "Rand", "Fit (s)"
    common.heading("Set", *columns, title=f"{title}: the paper's rules / the variant")
    table = []
    for name, make in sets.items():
        data = make(np.random.default_rng(rendering))
        both = [run(data, rules, runs, steps) for rules in ("paper", "variant")]
        table.append([figures[:5] for figures in both])
        common.row(name, *_side_by_side(both))
    common.row("Mean", *_side_by_side(np.mean(table, axis=0)), "", "")


def _side_by_side(both: Any) -> list[str]:
    digits = 0, 0, 2, 2, 2, 2, 2
    return [
        "" if a == "" else f"{a:.{n}f} / {b:.{n}f}" for a, b, n in zip(*both, digits, strict=False)
    ]
