"""What the nodes won in an epoch, and the measures that both sets of rules take from that."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from xtree_ros.learners.scent.tree import Tree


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


def compete(tree: Tree, rows: np.ndarray, weights: np.ndarray) -> Wins:
    """Find the winners of rows whose weights sum to 1, while the nodes stand still."""
    return sum_up(tree, rows, weights, tree.search(rows))


def sum_up(tree: Tree, rows: np.ndarray, weights: np.ndarray, won: list[np.ndarray]) -> Wins:
    """Work out each node's activity and mean from the indices of the rows that it won."""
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


def falling_weights(count: int) -> np.ndarray:
    """Return weights that sum to 1, and fall linearly from the newest row to the oldest."""
    weights = np.arange(1.0, count + 1)
    return weights / weights.sum()


def merging_error(first: np.ndarray, second: np.ndarray, squared_gap: np.ndarray) -> np.ndarray:
    """Return the error added when two nodes with these activities become one."""
    return first * second / np.maximum(first + second, np.finfo(float).tiny) * squared_gap
