"""Painted masks, as drawing programs and labelling tools save them."""

from __future__ import annotations

from collections.abc import Sequence
from io import BytesIO
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from xtree_ros.sources.codecs import unpack
from xtree_ros.vision.grey import FrameError

EVEN = np.ones((5, 5), np.uint8)  # a colour counts if it fills such a square, unlike a soft edge
LEAST_EVEN = 0.25  # of a mask's pixels; with fewer it is a photograph
NEARLY = 0.1  # of the full range, within which a colour is black or white


def read_picture(path: Path) -> np.ndarray:
    """Return the pixels of a picture file, grey or BGR."""
    try:
        return unpack(path.read_bytes(), colour=True)
    except FrameError as error:
        raise ValueError(f"{path}: {error}") from None


def read_mask(path: Path) -> np.ndarray:
    """Return what is painted: on black, on nothing (transparency), or in a colour on white."""
    pixels = np.atleast_3d(read_picture(path))
    if (opaque := _opaque(path)) is not None:
        return opaque
    is_even = (
        (cv2.dilate(pixels, EVEN) == cv2.erode(pixels, EVEN)).reshape(pixels.shape).all(axis=2)
    )
    if is_even.mean() < LEAST_EVEN:
        raise ValueError(f"{path} looks like a photograph. Give one PICTURE, and then its masks")
    even = pixels[is_even]
    others = even[(even != even[0]).any(axis=1)]
    colours = np.vstack([even[:1], others[:1]]) / np.iinfo(pixels.dtype).max
    if (others != others[:1]).any():
        raise ValueError(
            f"{path} has more than two colours. Paint each class in a file of its own, or give "
            "--names if its values number the classes"
        )
    has_black, has_white = (colours.max(axis=1) < NEARLY).any(), (colours.min(1) > 1 - NEARLY).any()
    if len(colours) == 2 and not (has_black or has_white):
        raise ValueError(f"{path} has two colours, and neither is black or white for a background")
    on_white = has_white and not has_black and len(colours) == 2
    paint = (np.invert(pixels) if on_white else pixels).max(axis=2)
    return (
        paint > (int(paint.min()) + int(paint.max())) / 2
        if paint.min() < paint.max()
        else paint > 0
    )


def read_labels(path: Path, names: Sequence[str]) -> dict[str, np.ndarray]:
    """Return a mask for each name that a picture of class numbers, from 0, holds."""
    labels = read_picture(path)
    with Image.open(BytesIO(path.read_bytes())) as image:
        if image.format == "JPEG":
            raise ValueError(f"{path} is a JPEG, which blurs class numbers. Save it as a PNG")
        if image.mode == "P":  # the numbers are the palette's indices
            labels = np.asarray(image)
    if labels.ndim == 3 and (labels != labels[..., :1]).any():
        raise ValueError(f"{path} is in colour, and --names needs a picture of class numbers")
    labels = np.atleast_3d(labels)[..., 0]
    masks: dict[str, np.ndarray] = {}
    for number, name in enumerate(names):
        if name and (labels == number).any():
            masks[name] = masks.get(name, False) | (labels == number)
    if not masks:
        raise ValueError(f"{path} holds none of the numbers that --names names")
    return masks


def _opaque(path: Path) -> np.ndarray | None:
    """Return what is not transparent, or None if the picture has no transparency."""
    with Image.open(BytesIO(path.read_bytes())) as image:
        if "A" not in image.getbands() and "transparency" not in image.info:
            return None
        alpha = np.asarray(image.convert("RGBA"))[..., 3]
    return alpha > alpha.max() / 2 if alpha.min() < alpha.max() / 2 else None
