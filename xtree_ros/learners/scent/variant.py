"""The project's variant of SCENT, which is the default: a tree of 2-means, led by the error.

It keeps the paper's search, its two ways to grow and its cooling. Nodes move once an epoch, new
ones are judged before they enter the tree, and the error that a leaf saves replaces its activity.
`python -m benchmarks papers.ablation` shows what each rule earns.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from xtree_ros.learners.scent.tree import LARGEST_FAMILY, TIE, Tree, squared
from xtree_ros.learners.scent.window import WINDOW_ROWS, EpochWindow
from xtree_ros.learners.scent.wins import Wins, compete, falling_weights, merging_error

DETAIL = 13  # growth must gain 1/DETAIL (or 1/max_concepts, if less) of all the leaves' gains
PACE = 0.25  # an epoch adds one leaf, and at most this share of the leaves more
SWAP = 1.3  # a full tree gives up its weakest leaf for growth that gains this many times more
SETTLING_STEPS = 5  # of a new pair, before it is judged
APART = 0.55  # times the distance to the nearest sibling: a pair further apart is two clusters
COOLING = 0.96  # the temperature's factor for each epoch, from 1
FIT_EPOCHS = 50  # by which the temperature has fallen to about FROZEN
ROWS_PER_LEAF = 256  # in the sample for an epoch of `fit`
SMALLEST_SAMPLE = 2048  # rows, for such an epoch
FROZEN = 0.14  # below this temperature a stream's tree stays as it is
MISFIT = 0.05  # if this share of the error could be saved, the stream has changed
REHEATED = 0.25  # the least temperature while it does


def fit(rows: np.ndarray, max_concepts: int | None, rng: Generator) -> Tree:
    """Run epochs on samples of the rows while the tree cools. The last one prunes nothing."""

    def sample(size: int) -> np.ndarray:
        return rows if len(rows) <= size else rows[rng.choice(len(rows), size, replace=False)]

    tree = Tree.seedling(rows)
    for temperature in [*COOLING ** np.arange(FIT_EPOCHS), 0.0]:
        size = min(WINDOW_ROWS, max(SMALLEST_SAMPLE, ROWS_PER_LEAF * len(tree.leaves)))
        tree = run_epoch(tree, sample(size), temperature, max_concepts, rng)
    return move(tree, _compete_evenly(tree, sample(WINDOW_ROWS)))


def follow(
    tree: Tree, window: EpochWindow, temperature: float, max_concepts: int | None, rng: Generator
) -> tuple[Tree, float]:
    """Run an epoch on a stream's window, unless the tree has cooled down and still fits."""
    wins = compete(tree, window.rows, falling_weights(len(window.rows)))
    if temperature < REHEATED and is_misfit(tree, wins, max_concepts, rng):
        temperature = REHEATED
    if temperature < FROZEN:
        return tree, temperature
    return learn_from(tree, wins, temperature, max_concepts, rng), temperature * COOLING


def run_epoch(
    tree: Tree, rows: np.ndarray, temperature: float, max_concepts: int | None, rng: Generator
) -> Tree:
    """Run an epoch on rows of equal weight."""
    return learn_from(tree, _compete_evenly(tree, rows), temperature, max_concepts, rng)


def learn_from(
    tree: Tree, wins: Wins, temperature: float, max_concepts: int | None, rng: Generator
) -> Tree:
    """Move the winners, prune the leaves that save too little error, and grow those that gain."""
    tree = move(tree, wins)
    pairs, gain = settle_pairs(wins, rng)
    needed = needed_gain(gain, max_concepts)

    neighbour, gap = tree.nearest_siblings
    saving = merging_error(wins.activity, wins.activity[neighbour], gap**2)
    weak = saving < needed * (1 - TIE)
    if not tree.room(max_concepts):
        weakest = tree.leaves[saving[tree.leaves].argmin()]
        weak[weakest] |= SWAP * saving[weakest] < gain.max()
    heirs = tree.heirs(weak & (rng.random(len(tree)) < temperature))

    gain[gain < needed * (1 - TIE)] = 0
    gain[[*heirs, *heirs.values()]] = 0
    best_first = np.argsort(-gain * rng.uniform(1, 1.01, len(gain)))  # equal gains draw lots
    most_at_once = 1 + int(PACE * len(tree.leaves))
    most = min(np.count_nonzero(gain), tree.room(max_concepts), most_at_once)
    return grow(tree, best_first[:most].tolist(), pairs).without(list(heirs))


def move(tree: Tree, wins: Wins) -> Tree:
    """Move every winner to the mean of its inputs, where small steps towards each would end."""
    return replace(tree, centre=wins.mean)


def settle_pairs(wins: Wins, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """Let two noisy copies of each leaf compete for its rows.

    Returns, per node, where the pair settled (the busier one first) and the error that it saves.
    """
    sizes, starts = wins.sizes, np.cumsum(wins.sizes) - wins.sizes
    weighted, activity = wins.offsets * wins.offset_weights, wins.activity[wins.leaves]
    # The noise is a random mix of the leaf's own rows, so it has their scale and shape.
    axis = np.add.reduceat(weighted * rng.normal(size=sizes.sum()), starts, axis=1)
    border = np.zeros(len(sizes))
    for _ in range(SETTLING_STEPS):
        along = np.einsum("ij,ij->j", wins.offsets, axis.repeat(sizes, axis=1))
        slack = TIE * np.maximum.reduceat(np.abs(along), starts)
        is_far = along > (border + slack).repeat(sizes)
        is_far ^= is_far[starts].repeat(sizes)  # so the near side is never empty
        share = np.add.reduceat(wins.offset_weights * is_far, starts)
        pull = np.add.reduceat(weighted * is_far, starts, axis=1)
        near, far = -pull / (activity - share), pull / np.where(share > 0, share, 1)
        axis, border = far - near, (squared(far.T) - squared(near.T)) / 2
    halves = np.where(share > activity * (0.5 + TIE), [far, near], [near, far])
    pairs, gain = np.stack([wins.mean, wins.mean], axis=1), np.zeros(len(wins.mean))
    pairs[wins.leaves] += halves.transpose(2, 0, 1)
    gain[wins.leaves] = merging_error(share, activity - share, squared(axis.T))
    return pairs, gain


def needed_gain(gain: np.ndarray, max_concepts: int | None) -> float:
    """Return how much a leaf must save, to be born and to stay: a share of all the gains."""
    return float(gain.sum() / max(DETAIL, max_concepts or 0))


def grow(tree: Tree, leaves: list[int], pairs: np.ndarray) -> Tree:
    """Make each leaf's pair its children, or the leaf and a sibling if the two lie far apart."""
    _, gap = tree.nearest_siblings
    apart = np.sqrt(squared(pairs[:, 0] - pairs[:, 1])) > APART * gap * (1 + TIE)
    for leaf in leaves:
        if leaf and apart[leaf] and tree.family_sizes()[leaf] < LARGEST_FAMILY:
            tree = tree.with_sibling(leaf, pairs[leaf])
        else:
            tree = tree.with_children(leaf, pairs[leaf])
    return tree


def is_misfit(tree: Tree, wins: Wins, max_concepts: int | None, rng: Generator) -> bool:
    """Say whether moving the leaves and growing one would save more than sampling explains."""
    _, gain = settle_pairs(wins, rng)
    idle = len(tree.leaves) - len(wins.leaves)  # each of these could grow where it gains
    missing = np.sort(gain)[-1 - idle :].sum() - needed_gain(gain, max_concepts)
    misplaced = (wins.activity * squared(wins.mean - tree.centre))[wins.leaves].sum()
    scattered = wins.offset_weights @ squared(wins.offsets.T)
    by_chance = 2 * len(wins.leaves) / len(wins.rows)
    return bool(misplaced + missing > (MISFIT + by_chance) * scattered)


def _compete_evenly(tree: Tree, rows: np.ndarray) -> Wins:
    return compete(tree, rows, np.full(len(rows), 1 / len(rows)))
