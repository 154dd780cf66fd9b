"""One epoch of SCENT: section 3 of the paper, with one function for each idea.

docs/scent.md says where these rules read the paper freely, and where they add to it.
"""

from __future__ import annotations

from dataclasses import replace
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from xtree_ros.learners.scent import constants as c
from xtree_ros.learners.scent.tree import Tree, squared


class Wins(NamedTuple):
    """What the nodes won when rows were presented."""

    rows: np.ndarray
    weights: np.ndarray  # of the rows; they sum to 1
    won: list[np.ndarray]  # per node: the indices of its rows
    activity: np.ndarray  # per node: their weight, which is 1 for the root
    mean: np.ndarray  # per node: their mean, or the node's centre if there are none
    leaves: np.ndarray  # the leaves that won any
    sizes: np.ndarray  # how many each of these won
    offsets: np.ndarray  # columns by rows, leaf after leaf: each row less its leaf's mean
    offset_weights: np.ndarray  # the weights in that order


def run_epoch(
    tree: Tree, wins: Wins, temperature: float, max_concepts: int | None, rng: Generator
) -> Tree:
    """Move the winners, then grow and prune. Growth that is rejected never enters the tree."""
    tree = move(tree, wins)
    pairs, gain = try_growth(wins, rng)
    needed = needed_gain(gain, max_concepts)

    neighbour, gap = tree.nearest_siblings()
    saving = merging_error(wins.activity, wins.activity[neighbour], gap**2)
    inadequate = saving < needed * np.where(is_idle(tree, wins), c.OUTSTANDING, c.KEEP)
    doomed = prune(tree, inadequate, neighbour, temperature, rng)

    willing = wants_to_grow(tree, wins, rng) | (gain > c.OUTSTANDING * needed)
    gain *= willing & ~is_rejected(gain, needed, temperature, rng)
    gain[doomed] = gain[neighbour[doomed]] = 0
    room = (max_concepts or c.DEFAULT_BUDGET) - len(tree.leaves)
    if growers := best_first(tree, gain, rng)[:room]:
        tree = grow(tree, wins, growers, pairs, gap)
    return tree.without(doomed) if doomed else tree


def compete(tree: Tree, rows: np.ndarray, weights: np.ndarray) -> Wins:
    """Find the winners of rows whose weights sum to 1, and sum up what each node won."""
    won = tree.search(rows)
    leaves = np.array([leaf for leaf in tree.leaves if len(won[leaf])])
    sizes = np.array([len(won[leaf]) for leaf in leaves])
    starts = np.cumsum(sizes) - sizes
    order = np.concatenate([won[leaf] for leaf in leaves])
    offsets, ordered = rows.take(order, axis=0).T.copy(), weights[order]
    first = offsets[:, starts]
    offsets -= first.repeat(sizes, axis=1)  # first, so that the mean of duplicates is exact
    activity, mean = np.zeros(len(tree)), tree.centre.copy()
    activity[leaves] = np.add.reduceat(ordered, starts)
    shift = np.add.reduceat(offsets * ordered, starts, axis=1) / activity[leaves]
    offsets -= shift.repeat(sizes, axis=1)
    mean[leaves] = (first + shift).T
    for node, children in reversed(tree.families):
        if len(won[node]):
            activity[node] = activity[children].sum()
            base = mean[children[0]]
            mean[node] = base + activity[children] / activity[node] @ (mean[children] - base)
    return Wins(rows, weights, won, activity, mean, leaves, sizes, offsets, ordered)


def move(tree: Tree, wins: Wins) -> Tree:
    """Move every winner to the mean of its inputs, where small steps towards each would end."""
    return replace(tree, centre=wins.mean)


def wants_to_grow(tree: Tree, wins: Wins, rng: Generator) -> np.ndarray:
    """Decide by relative activity: surely with an even share of the parent's wins, else by luck."""
    even_share = wins.activity[tree.parent.clip(0)] / tree.family_sizes()
    return wins.activity > even_share * rng.random(len(tree))


def try_growth(wins: Wins, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """Return each node's tentative pair and its gain. A young tree takes the best of several."""
    pairs, gain = settle_pairs(wins, rng)
    for _ in range(c.TRIALS // len(wins.leaves) - 1):
        other_pairs, other_gain = settle_pairs(wins, rng)
        better = other_gain > gain * (1 + c.TIE)
        pairs[better], gain[better] = other_pairs[better], other_gain[better]
    return pairs, gain


def settle_pairs(wins: Wins, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """Let two noisy copies of each leaf compete for its rows.

    Returns, per node, where the pair settled (the busier one first) and the error that it saves.
    """
    sizes, starts = wins.sizes, np.cumsum(wins.sizes) - wins.sizes
    weighted, activity = wins.offsets * wins.offset_weights, wins.activity[wins.leaves]
    # The noise is a random mix of the leaf's own rows, so it has their scale and shape.
    axis = np.add.reduceat(weighted * rng.normal(size=sizes.sum()), starts, axis=1)
    border = np.zeros(len(sizes))
    for _ in range(c.SETTLING_STEPS):
        along = np.einsum("ij,ij->j", wins.offsets, axis.repeat(sizes, axis=1))
        slack = c.TIE * np.maximum.reduceat(np.abs(along), starts)
        is_far = along > (border + slack).repeat(sizes)
        is_far ^= is_far[starts].repeat(sizes)  # so the near side is never empty
        share = np.add.reduceat(wins.offset_weights * is_far, starts)
        pull = np.add.reduceat(weighted * is_far, starts, axis=1)
        near, far = -pull / (activity - share), pull / np.where(share > 0, share, 1)
        axis, border = far - near, (squared(far.T) - squared(near.T)) / 2
    halves = np.where(share > activity * (0.5 + c.TIE), [far, near], [near, far])
    pairs, gain = np.stack([wins.mean, wins.mean], axis=1), np.zeros(len(wins.mean))
    pairs[wins.leaves] += halves.transpose(2, 0, 1)
    gain[wins.leaves] = merging_error(share, activity - share, squared(axis.T))
    return pairs, gain


def merging_error(first: np.ndarray, second: np.ndarray, squared_gap: np.ndarray) -> np.ndarray:
    """Return the error added when two nodes with these activities become one."""
    return first * second / np.maximum(first + second, np.finfo(float).tiny) * squared_gap


def needed_gain(gain: np.ndarray, max_concepts: int | None) -> float:
    """Return how much growth must save. The best gain is left out, as it may dwarf the rest."""
    detail = max(c.DETAIL, c.DETAIL_PER_CONCEPT * (max_concepts or 0))
    return float(np.sort(gain)[:-1].sum() / detail)


def is_rejected(gain: np.ndarray, needed: float, temperature: float, rng: Generator) -> np.ndarray:
    """Reject growth that reduces the error too little. The hotter, the more of it slips through."""
    return gain < needed * (1 - c.TIE - c.SLIP * temperature * rng.random(len(gain)))


def best_first(tree: Tree, gain: np.ndarray, rng: Generator) -> list[int]:
    """Rank the leaves that gain, with only a few of each family so that the rest can adjust."""
    quota = 1 + tree.family_sizes() // c.GROWTH_SPACING
    chosen: list[int] = []
    taken = np.zeros(len(tree), np.int64)
    order = np.argsort(-gain * rng.uniform(1, 1.01, len(gain)))  # equal gains draw lots
    for leaf in order[: np.count_nonzero(gain)].tolist():
        taken[tree.parent[leaf]] += 1
        if taken[tree.parent[leaf]] <= quota[leaf]:
            chosen.append(leaf)
    return chosen


def grow(tree: Tree, wins: Wins, leaves: list[int], pairs: np.ndarray, gap: np.ndarray) -> Tree:
    """Give each leaf a sibling or two children, and the newcomer the lowest vacant concept id."""
    tolerance, within = tolerances(tree, wins)
    taken = set(tree.concept.tolist())
    vacant = (concept for concept in count() if concept not in taken)
    for leaf, concept in zip(leaves, vacant, strict=False):
        family = tree.family_sizes()[leaf]
        if leaf and grows_outwards(pairs[leaf], tolerance[leaf], within[leaf], gap[leaf], family):
            tree = tree.with_sibling(leaf, pairs[leaf], concept)
        else:
            tree = tree.with_children(leaf, pairs[leaf], concept)
    return tree


def grows_outwards(
    pair: np.ndarray, tolerance: float, within: float, gap: float, family: int
) -> bool:
    """Choose a sibling over children when the leaf's rows are not one compact cluster."""
    if within < c.MAJORITY + c.TIE:
        return family < c.LARGEST_FAMILY
    apart = np.linalg.norm(pair[0] - pair[1]) > min(tolerance, c.APART * gap) * (1 + c.TIE)
    return bool(apart and family < c.SMALL_FAMILY)


def tolerances(tree: Tree, wins: Wins) -> tuple[np.ndarray, np.ndarray]:
    """Return each node's tolerance, and the share of its wins that lie within it."""
    tolerance, within = np.zeros(len(tree)), np.zeros(len(tree))
    for node, parent in enumerate(tree.parent):
        won = wins.won[node]
        distances = np.sqrt(squared(wins.rows.take(won, axis=0) - tree.centre[node]))
        if node:
            tolerance[node] = child_tolerance(tolerance[parent], within[parent])
        else:
            tolerance[node] = root_tolerance(distances, wins.weights)
        if len(won):
            inside = distances <= tolerance[node] * (1 + c.TIE)
            within[node] = wins.weights[won] @ inside / wins.activity[node]
    return tolerance, within


def root_tolerance(distances: np.ndarray, weights: np.ndarray) -> float:
    """Return the radius that holds two thirds of the data."""
    order = np.argsort(distances)
    last = np.searchsorted(np.cumsum(weights[order]), c.ROOT_SHARE - c.TIE)
    return float(distances[order[last]])


def child_tolerance(tolerance: float, within: float) -> float:
    """Reduce a parent's tolerance by up to 40%: fully if it holds its rows as the root does."""
    return tolerance * (1 - c.MOST_REDUCTION * min(1, within / c.ROOT_SHARE))


def is_idle(tree: Tree, wins: Wins) -> np.ndarray:
    """Compare activity with a threshold that decreases in the lower levels."""
    threshold = c.IDLE / len(tree.leaves) * c.IDLE_PER_LEVEL ** (tree.depths() - 1.0)
    return wins.activity < threshold * (1 - c.TIE)


def prune(
    tree: Tree, inadequate: np.ndarray, neighbour: np.ndarray, temperature: float, rng: Generator
) -> list[int]:
    """Pick inadequate leaves, each with the temperature as its chance, and spare their heirs."""
    unlucky = inadequate & (tree.concept >= 0) & (rng.random(len(tree)) < temperature)
    heirs: dict[int, int] = {}
    for leaf in rng.permutation(np.flatnonzero(unlucky & (tree.parent >= 0))).tolist():
        if neighbour[leaf] not in heirs and leaf not in heirs.values():
            heirs[leaf] = neighbour[leaf]
    return list(heirs)


def is_misfit(tree: Tree, wins: Wins, max_concepts: int | None, rng: Generator) -> bool:
    """Say whether moving the leaves and growing one would save more than sampling explains."""
    _, gain = try_growth(wins, rng)
    missing = gain.max() - needed_gain(gain, max_concepts)
    misplaced = (wins.activity * squared(wins.mean - tree.centre))[wins.leaves].sum()
    scattered = wins.offset_weights @ squared(wins.offsets.T)
    by_chance = 2 * len(wins.leaves) / len(wins.rows)
    return bool(misplaced + missing > (c.MISFIT + by_chance) * scattered)
