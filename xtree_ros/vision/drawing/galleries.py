"""A layer's concepts side by side. Where they are in the order of ids, a vacant one is a gap."""

from __future__ import annotations

import math
from collections.abc import Sequence

import cv2
import numpy as np

from xtree_ros.vision.drawing import canvas
from xtree_ros.vision.drawing.canvas import Size
from xtree_ros.vision.drawing.palette import concept_colours

ID_WIDTH = 24  # the pixels that an id of three digits needs
ID_HEIGHT = 8  # of the small id on a crop
DIGIT_WIDTH = 5  # in that id
FOOT = 13  # the room under a patch for its bar and its id
LARGEST_PITCH = 80  # pixels from one patch or crop to the next
COLOUR_ID_WIDTH = 20  # the pixels that a colour concept's id needs


def patch_gallery(
    patches: np.ndarray, exists: np.ndarray, usage: np.ndarray, size: Size
) -> np.ndarray:
    """Draw each 3x3 patch in a frame of its colour, above a bar for its use and its id.

    When there are too many for each to have its id, only every second or third has it, and so on.
    """
    if not exists.any():
        return canvas.notice("None yet", size)
    picture, pitch = canvas.blank(*size), _patch_pitch(len(exists), size)
    columns, side = size[0] // pitch, pitch - 1 - pitch // 12
    border = side // 16 + 1
    inside = side - 2 * border
    source = np.arange(inside) * 3 // inside  # the row or column of a patch that each pixel shows
    enlarged = np.rint(255 * patches).astype(np.uint8)[:, source[:, None], source, None]
    colours = concept_colours(len(exists))[:, ::-1].tolist()
    # By the square root, or one common concept would leave all the other bars empty.
    bars = np.ceil(np.sqrt(usage / max(usage.max(), 1e-9)) * side).astype(int).tolist()
    every = math.ceil(ID_WIDTH / pitch)
    for concept in np.flatnonzero(exists).tolist():
        row, column = divmod(concept, columns)
        left, top = (size[0] - columns * pitch) // 2 + column * pitch + 1, row * (pitch + FOOT)
        if top + pitch + FOOT > size[1]:
            break
        cell = picture[top : top + pitch + FOOT, left : left + side]
        cell[:side] = colours[concept]
        cell[border : side - border, border:-border] = enlarged[concept]
        cell[side + 1 : side + 3, : bars[concept]] = canvas.INK
        if column % every == 0 and column + every <= columns:
            at = left - 1, top + side + FOOT
            canvas.write(picture, str(concept), at, 0.38, colours[concept], room=every * pitch - 2)
    return picture


def roomy_size(count: int, least: Size) -> Size:
    """Return a size like `least`, and no smaller, in which so many patches all have their ids."""
    width, height = least
    while _patch_pitch(count, (width, height)) < ID_WIDTH + 8:
        width += ID_WIDTH
        height = width * least[1] // least[0]
    return width, height


def crop_gallery(
    ids: Sequence[int], crops: Sequence[np.ndarray], colours: np.ndarray, size: Size
) -> np.ndarray:
    """Draw each surface's crop above a strip of its colour, with its id if there is room."""
    picture = canvas.blank(*size)
    pitches = range(LARGEST_PITCH, 3, -1)
    pitch = next((p for p in pitches if (size[0] // p) * (size[1] // p) >= len(ids)), 3)
    columns, side = size[0] // pitch, pitch - 1 - pitch // 24
    for place, (surface, crop, colour) in enumerate(zip(ids, crops, colours, strict=True)):
        row, column = divmod(place, columns)
        left, top = (size[0] - columns * pitch) // 2 + column * pitch, row * pitch
        if top + side > size[1]:
            break
        cell = picture[top : top + side, left : left + side]
        cell[:] = cv2.resize(crop, (side, side), interpolation=cv2.INTER_AREA)
        cell[-1 - side // 16 :] = colour[::-1]
        if pitch >= ID_WIDTH:
            cell[:ID_HEIGHT, : DIGIT_WIDTH * len(str(surface)) + 1] //= 2
            canvas.write(cell, str(surface), (0, ID_HEIGHT - 1), 0.3)
    return picture


def scene_gallery(pictures: Sequence[np.ndarray | None], current: int, size: Size) -> np.ndarray:
    """Draw each scene's picture above a strip of its colour, and frame the current one in white."""
    picture = canvas.blank(*size)

    def cell_size(columns: int) -> Size:
        height = min(size[1] // math.ceil(len(pictures) / columns), size[0] // columns)
        return min(size[0] // columns, height * 4 // 3), height

    columns = max(range(1, len(pictures) + 1), key=lambda count: np.prod(cell_size(count)))
    width, height = cell_size(columns)
    strip = min(12, height // 3)
    for scene, colour in enumerate(concept_colours(len(pictures))[:, ::-1].tolist()):
        if (typical := pictures[scene]) is None:
            continue
        row, column = divmod(scene, columns)
        left, top = (size[0] - columns * width) // 2 + column * width, row * height
        cell = picture[top + 1 : top + height - 1, left + 1 : left + width - 1]
        cell[:] = canvas.resized(typical, (width - 2, height - 2))
        cell[-strip // 3 :] = colour
        cell[-strip:, : 3 * strip // 2] = colour  # a tag for the id
        at = left + 3, top + height - 3
        canvas.write(picture, str(scene), at, strip / 32, canvas.BACKGROUND, room=1.3 * strip)
        if scene == current:
            corner = left + width - 2, top + height - 2
            cv2.rectangle(picture, (left + 1, top + 1), corner, (255, 255, 255), 2)
    return picture


def colour_gallery(swatches: np.ndarray, shares: np.ndarray, size: Size) -> np.ndarray:
    """Draw a bar for each colour concept, in that colour and as tall as its share's square root."""
    picture, pitch = canvas.blank(*size), size[0] / len(swatches)
    foot, every = size[1] - FOOT - 2, math.ceil(COLOUR_ID_WIDTH / pitch)
    for concept, swatch in enumerate(swatches.tolist()):
        left, right = int(concept * pitch), int((concept + 0.9) * pitch)
        top = int((foot - 6) * (1 - shares[concept] ** 0.5))
        picture[top:foot, left:right] = swatch
        if concept % every == 0:
            canvas.write(picture, str(concept), (left + 1, foot + FOOT - 1), 0.38, canvas.FAINT)
    return picture


def _patch_pitch(count: int, size: Size) -> int:
    """Return the widest spacing at which so many patches fit, or 6 pixels if none does."""
    pitches = range(LARGEST_PITCH, 6, -1)
    return next((p for p in pitches if size[0] // p * (size[1] // (p + FOOT)) >= count), 6)
