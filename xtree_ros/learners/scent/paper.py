"""Section 3 of the SCENT paper, and nothing else: `Scent(rules="paper")`.

The paper gives the first three constants. The others stand for its words, which are quoted
beside them where it gives no number.
"""

from __future__ import annotations

from dataclasses import replace
from math import dist

import numpy as np
from numpy.random import Generator

from xtree_ros.learners.scent.tree import LARGEST_FAMILY, Tree, squared
from xtree_ros.learners.scent.window import EpochWindow
from xtree_ros.learners.scent.wins import Wins, falling_weights, merging_error, sum_up

ROOT_SHARE = 2 / 3  # of the data lies within the root's tolerance
MOST_REDUCTION = 0.4  # of tolerance, from parent to child
MAJORITY = 0.5  # of a leaf's inputs within tolerance make it a compact cluster

RATE = 0.05  # "the winner moves towards the input", by this share of the way
COPY_NOISE = 0.1  # "a small amount of noise", as a share of the spread of the leaf's inputs
GROWTH = 0.1  # the relative activity above which a leaf grows
SUFFICIENT = 0.04  # the error that a new node must save its parent, as a share of the tree's
THRESHOLD = 0.05  # the least activity of the root's children
THRESHOLD_DECAY = 0.7  # "a threshold that decreases in lower levels", by this factor for each
COOLING = 0.9  # "decreases exponentially over time", by this factor in each epoch
COLD = 0.4  # the temperature from which all insufficient growth is rejected
EPOCHS = 40  # of `fit`
EPOCH_INPUTS = 1000  # rows presented in one epoch


def fit(rows: np.ndarray, max_concepts: int | None, rng: Generator) -> Tree:
    """Put the root at the mean of the data, then run epochs. The last one starts no new growth."""
    tree = Tree.seedling(rows)
    for epoch in range(EPOCHS):
        chosen = rng.choice(len(rows), min(len(rows), EPOCH_INPUTS), replace=False)
        order = np.resize(chosen, EPOCH_INPUTS)  # a small set is presented several times
        budget = max_concepts if epoch < EPOCHS - 1 else 1
        tree = run_epoch(tree, rows[order], COOLING**epoch, budget, rng)
    return tree


def follow(
    tree: Tree, window: EpochWindow, temperature: float, max_concepts: int | None, rng: Generator
) -> tuple[Tree, float]:
    """Run an epoch on a stream's newest rows, and return the tree and the next temperature."""
    tree = run_epoch(tree, window.rows[-EPOCH_INPUTS:], temperature, max_concepts, rng)
    return tree, temperature * COOLING


def run_epoch(
    tree: Tree, rows: np.ndarray, temperature: float, max_concepts: int | None, rng: Generator
) -> Tree:
    """Present the inputs one by one. At the epoch's end, prune the tree and let it grow."""
    tree, wins = present(tree, rows)
    error = errors(tree, wins)
    heirs = tree.heirs(
        is_rejected(tree, wins, error, temperature, rng) | is_pruned(tree, wins, rng)
    )
    may_grow = (tree.age > 0) & (error > 0)  # not while tentative, and not without inputs to part
    may_grow[[*heirs, *heirs.values()]] = False
    growers = [leaf for leaf in most_active(tree, wins) if may_grow[leaf]]
    tree = replace(tree, age=tree.age + 1)
    return grow(tree, wins, growers[: tree.room(max_concepts)], error, rng).without(list(heirs))


def present(tree: Tree, rows: np.ndarray) -> tuple[Tree, Wins]:
    """3.1: find the best child of the current node, move it towards the input, and recurse."""
    centre, children = list(map(tuple, tree.centre.tolist())), dict(tree.families)
    won: list[list[int]] = [[] for _ in centre]
    for index, row in enumerate(map(tuple, rows.tolist())):
        contenders: list[int] | None = [0]
        while contenders:
            distances = [dist(centre[node], row) for node in contenders]
            best = contenders[distances.index(min(distances))]
            centre[best] = tuple([c + RATE * (x - c) for c, x in zip(centre[best], row)])  # noqa: B905
            won[best].append(index)
            contenders = children.get(best)
    tree = replace(tree, centre=np.array(centre))
    weights = falling_weights(len(rows))  # activity's "sliding window" is one epoch long
    return tree, sum_up(tree, rows, weights, [np.array(own, np.intp) for own in won])


def errors(tree: Tree, wins: Wins) -> np.ndarray:
    """Return each node's squared error on its inputs, weighted as activity is."""
    nodes = zip(wins.won, wins.mean, strict=True)
    return np.array([wins.weights[own] @ squared(wins.rows[own] - mean) for own, mean in nodes])


def most_active(tree: Tree, wins: Wins) -> list[int]:
    """3.1: leaves decide to grow by relative activity, the ratio of their wins to the parent's."""
    leaves = wins.leaves[np.argsort(-wins.activity[wins.leaves], kind="stable")]
    relative = wins.activity[leaves] / wins.activity[tree.parent[leaves].clip(0)]
    return leaves[relative > GROWTH].tolist()


def grow(tree: Tree, wins: Wins, leaves: list[int], error: np.ndarray, rng: Generator) -> Tree:
    """3.2.1: two children if most inputs are within tolerance, or else a sibling; noisy copies."""
    within = within_tolerance(tree, wins)
    width = tree.centre.shape[1]
    for leaf in leaves:
        spread = np.sqrt(error[leaf] / wins.activity[leaf] / width)
        copies = tree.centre[leaf] + COPY_NOISE * spread * rng.normal(size=(2, width))
        if within[leaf] > MAJORITY or not leaf:
            tree = tree.with_children(leaf, copies)
        elif tree.family_sizes()[leaf] < LARGEST_FAMILY:
            tree = tree.with_sibling(leaf, np.array([tree.centre[leaf], copies[0]]))
    return tree


def within_tolerance(tree: Tree, wins: Wins) -> np.ndarray:
    """3.2.1: the share of each node's inputs that lie within its tolerance.

    The root's tolerance holds two thirds of the data. A child's is up to 40% less than its
    parent's: the full 40% if the parent holds its inputs as well as the root does.
    """
    tolerance, within = np.zeros(len(tree)), np.zeros(len(tree))
    for node, parent in enumerate(tree.parent):
        distances = np.sqrt(squared(wins.rows[wins.won[node]] - tree.centre[node]))
        if node:
            success = min(1, within[parent] / ROOT_SHARE)
            tolerance[node] = tolerance[parent] * (1 - MOST_REDUCTION * success)
        else:
            tolerance[node] = np.quantile(distances, ROOT_SHARE)
        within[node] = np.count_nonzero(distances <= tolerance[node]) / max(1, len(distances))
    return within


def is_rejected(
    tree: Tree, wins: Wins, error: np.ndarray, temperature: float, rng: Generator
) -> np.ndarray:
    """3.2.2, growth rejection: after its first epoch, a node has saved too little error.

    It then goes with a chance that is inversely proportional to the temperature.
    """
    neighbour, gap = tree.nearest_siblings
    saving = merging_error(wins.activity, wins.activity[neighbour], gap**2)
    insufficient = (tree.age == 0) & (saving <= SUFFICIENT * error[wins.leaves].sum())
    draws = rng.random(len(tree))[tree.parent]  # one for a pair of children
    return insufficient & (draws * temperature < COLD)


def is_pruned(tree: Tree, wins: Wins, rng: Generator) -> np.ndarray:
    """3.2.2, long term pruning: an established leaf is less active than its depth's threshold.

    It then goes with a chance equal to its own temperature, which falls as it ages.
    """
    threshold = THRESHOLD * THRESHOLD_DECAY ** (tree.depths() - 1.0)
    inadequate = (tree.age > 0) & (wins.activity < threshold)
    return inadequate & (rng.random(len(tree)) < COOLING**tree.age)
