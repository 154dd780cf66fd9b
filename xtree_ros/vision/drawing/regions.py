"""A frame's surfaces, classes and ground as tinted regions with outlines and names."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from xtree_ros.vision.drawing import canvas
from xtree_ros.vision.drawing.merging import merged
from xtree_ros.vision.drawing.palette import GROUND, surface_colours
from xtree_ros.vision.layers.concepts import Concepts
from xtree_ros.vision.layers.surfaces.cells import connected_parts

SPECK = 6  # cells; a smaller region is left to its neighbours, unless it is of a class
MOST_REGIONS = 255  # so that their numbers fit in a byte
NAMED = 0.015  # of the frame, from which a region has its name written on it
TINT = 0.45  # the opacity of a region's colour
OUTLINE = 170  # grey values by which an outline is brighter
WORKING_WIDTH = 240  # pixels, at which the outlines are moved onto the picture's edges


class DrawnRegion(NamedTuple):
    """Cells that touch, and belong together."""

    cells: np.ndarray  # booleans
    colour: np.ndarray  # RGB
    name: str
    is_taught: bool  # the name is a class or the ground, and not a surface's id


def find_regions(concepts: Concepts) -> list[DrawnRegion]:
    """Give each cell its class, or else the ground, or else its surface and those like it."""
    names, classes = concepts.class_names, concepts.classes
    is_ground = (concepts.ground > 0.5) & (classes < 0)
    regions = [
        DrawnRegion(cells, np.array(GROUND), "ground", is_taught=True)
        for cells in _parts(is_ground)
    ]
    for label in np.unique(classes[classes >= 0]):
        looks = concepts.cells.rows[classes.ravel() == label].mean(axis=0, keepdims=True)
        colour, name = surface_colours(looks)[0], canvas.printable(names[label])
        parts = _parts(classes == label, least=1)
        regions += [DrawnRegion(cells, colour, name, is_taught=True) for cells in parts]

    labeller, unnamed = concepts.labeller, ~is_ground & (classes < 0)
    surfaces = np.where(unnamed, concepts.surfaces, -1)
    joined = merged(surfaces, concepts.cells)
    for number in np.flatnonzero(np.bincount(joined[joined >= 0]) >= SPECK):
        cells = joined == number
        ids, counts = np.unique(surfaces[cells], return_counts=True)
        centre = np.average([labeller.centre(surface) for surface in ids], axis=0, weights=counts)
        colour = surface_colours(centre[None])[0]
        regions.append(DrawnRegion(cells, colour, str(ids[counts.argmax()]), is_taught=False))
    return sorted(regions, key=lambda region: -region.cells.sum())[:MOST_REGIONS]


def draw_regions(picture: np.ndarray, regions: list[DrawnRegion]) -> np.ndarray:
    """Tint, outline and name the regions on a BGR picture of their frame."""
    if not regions:
        return picture
    pixels = _on_edges(picture, regions)
    colours = np.zeros((256, 1, 3), np.uint8)
    colours[: len(regions), 0] = [region.colour[::-1] for region in regions]
    tinted = cv2.addWeighted(picture, 1 - TINT, cv2.applyColorMap(pixels, colours), TINT, 0)
    is_edge = cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, np.ones((2, 2))) > 0
    outline = cv2.GaussianBlur(is_edge.astype(np.uint8) * OUTLINE, (3, 3), 0.55)
    tinted = cv2.add(tinted, cv2.cvtColor(outline, cv2.COLOR_GRAY2BGR))
    is_free = np.ones(picture.shape[:2], bool)
    for region in sorted(regions, key=lambda region: not region.is_taught):
        if region.cells.mean() >= NAMED:
            _write_name(tinted, region, is_free)
    return tinted


def _parts(cells: np.ndarray, least: int = SPECK) -> list[np.ndarray]:
    """Split marked cells into the sets that touch, and keep those with enough cells."""
    parts = connected_parts(cells)
    sizes = np.bincount(parts.ravel())
    return [parts == part for part in range(1, len(sizes)) if sizes[part] >= least]


def _on_edges(picture: np.ndarray, regions: list[DrawnRegion]) -> np.ndarray:
    """Return each pixel's region. They grow from their cells' middles until they meet at edges."""
    rows, columns = regions[0].cells.shape
    cells = np.zeros((rows, columns), np.uint8)
    for number, region in enumerate(regions, 1):
        cells[region.cells] = number
    size = WORKING_WIDTH, WORKING_WIDTH * rows // columns
    seeds = cv2.resize(cells, size, interpolation=cv2.INTER_NEAREST)
    margin = np.ones((WORKING_WIDTH // columns - 1,) * 2)
    seeds[cv2.morphologyEx(seeds, cv2.MORPH_GRADIENT, margin) > 0] = 0
    small = cv2.GaussianBlur(canvas.resized(picture, size), (3, 3), 0)
    grown = cv2.watershed(small, seeds.astype(np.int32)).clip(0).astype(np.uint8)
    grown = np.where(grown, grown, cv2.dilate(grown, np.ones((3, 3))))  # the lines where they met
    smooth = cv2.medianBlur(grown, 5)
    large = cv2.resize(smooth, picture.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    return np.maximum(cv2.medianBlur(large, 5), 1) - 1  # the seeds were numbered from 1


def _write_name(picture: np.ndarray, region: DrawnRegion, is_free: np.ndarray) -> None:
    """Write on a dark tag where the region is widest, unless another tag is there."""
    padded = np.pad(region.cells, 1).astype(np.uint8)
    depth = cv2.distanceTransform(padded, cv2.DIST_L2, 5)[1:-1, 1:-1]
    widest = np.argwhere(depth == depth.max())
    middle = widest[len(widest) // 2] + 0.5  # in cells
    y, x = (middle * picture.shape[:2] / depth.shape).astype(int).tolist()
    scale = 0.55 if region.is_taught else 0.4
    (width, height), _ = cv2.getTextSize(region.name, canvas.FONT, scale, 1)
    left = max(0, min(x - width // 2, picture.shape[1] - width - 4))
    top = max(0, min(y - height // 2, len(picture) - height - 5))
    tag = np.s_[max(0, top - 3) : top + height + 4, max(0, left - 4) : left + width + 4]
    if is_free[tag].all():
        is_free[tag] = False
        picture[tag] //= 4 if region.is_taught else 2
        canvas.write(picture, region.name, (left, top + height), scale)
