"""Joins touching surfaces that no edge of the picture divides, so that a floor is drawn as one."""

from __future__ import annotations

import numpy as np

from xtree_ros.vision.layers.surfaces.cells import APPEARANCE, Cells, connected_parts

KEPT_STRENGTH = 0.5  # from which a boundary is kept
LOOKS_WEIGHT = 0.2  # how much a difference in looks adds to it
GRAIN_WEIGHT = 0.6  # of the change from cell to cell inside the two sides, which is no edge
MOST_PARTS = 64  # that are joined; smaller ones are left to their neighbours
SMALL = 36  # cells; a smaller region needs a stronger boundary to stay


def merged(labels: np.ndarray, cells: Cells) -> np.ndarray:
    """Return an image of region numbers. Specks, and cells whose label is -1, get -1."""
    regions = _components(labels).ravel()
    count, members = regions.max() + 1, regions >= 0
    sizes = np.bincount(regions[members], minlength=count).astype(float)
    looks = np.zeros((count, APPEARANCE.stop))
    np.add.at(looks, regions[members], cells.rows[members, APPEARANCE])
    lengths, changes = _boundaries(regions, cells, count)
    while len(pairs := np.argwhere(np.triu(lengths, 1))):
        strength = _strengths(pairs, lengths, changes, sizes, looks / sizes[:, None])
        if strength.min() >= KEPT_STRENGTH:
            break
        kept, gone = pairs[strength.argmin()]
        regions[regions == gone] = kept
        sizes[kept] += sizes[gone]
        looks[kept] += looks[gone]
        for table in (lengths, lengths.T, changes, changes.T):
            table[kept] += table[gone]
            table[gone] = 0
    return regions.reshape(labels.shape)


def _strengths(
    pairs: np.ndarray,
    lengths: np.ndarray,
    changes: np.ndarray,
    sizes: np.ndarray,
    looks: np.ndarray,
) -> np.ndarray:
    """Return how strong the boundary between each pair of regions is."""
    first, second = pairs.T
    grain = changes.diagonal() / np.maximum(lengths.diagonal(), 1)
    edge = changes[first, second] / lengths[first, second]
    edge -= GRAIN_WEIGHT * np.minimum(grain[first], grain[second])
    unlike = np.linalg.norm(looks[first] - looks[second], axis=1)
    smaller = np.minimum(sizes[first], sizes[second])
    return (edge + LOOKS_WEIGHT * unlike) * np.sqrt(np.minimum(smaller / SMALL, 1))


def _components(labels: np.ndarray) -> np.ndarray:
    """Number the largest sets of touching cells that have one label. The rest get -1."""
    regions = np.zeros(labels.shape, int)
    for label in np.unique(labels[labels >= 0]):
        parts = connected_parts(labels == label)
        regions[parts > 0] = regions.max() + parts[parts > 0]
    largest = 1 + np.argsort(-np.bincount(regions.ravel())[1:], kind="stable")[:MOST_PARTS]
    numbers = np.full(regions.max() + 1, -1)
    numbers[largest] = np.arange(len(largest))
    return numbers[regions]


def _boundaries(regions: np.ndarray, cells: Cells, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Count the neighbouring cells of each pair of regions, and add up how much they differ."""
    index = np.arange(len(regions)).reshape(cells.shape)
    first = np.append(index[1:], index[:, 1:])
    second = np.append(index[:-1], index[:, :-1])  # the cell above each, or to its left
    both = (regions[first] >= 0) & (regions[second] >= 0)
    first, second = first[both], second[both]
    colours = cells.own_colours.reshape(len(regions), -1)
    pairs = regions[first] * count + regions[second]
    steps = np.linalg.norm(colours[first] - colours[second], axis=1)
    lengths = np.bincount(pairs, minlength=count**2).reshape(count, count)
    changes = np.bincount(pairs, steps, minlength=count**2).reshape(count, count)
    return lengths + lengths.T, changes + changes.T
