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
    if pixels.dtype.kind != "u":
        raise ValueError(f"{path} holds {pixels.dtype} numbers. Save it as an ordinary PNG")
    colours = _even_colours(pixels, path) / np.iinfo(pixels.dtype).max
    if len(colours) == 2 and colours.max(axis=1).min() > NEARLY:  # neither is black
        if colours.min(axis=1).max() < 1 - NEARLY:
            raise ValueError(f"{path} has two colours, and neither is black or white")
        pixels = np.invert(pixels)
    paint = pixels.max(axis=2).astype(float)
    return paint > (paint.min() + paint.max()) / 2 if np.ptp(paint) else paint > 0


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


def _even_colours(pixels: np.ndarray, path: Path) -> np.ndarray:
    """Return the one or two colours that a mask has, apart from its soft edges."""
    unchanging = cv2.dilate(pixels, EVEN) == cv2.erode(pixels, EVEN)
    is_even = np.atleast_3d(unchanging).all(axis=2)
    if is_even.mean() < LEAST_EVEN:
        raise ValueError(f"{path} looks like a photograph. Give one PICTURE, and then its masks")
    even = pixels[is_even]
    others = even[(even != even[0]).any(axis=1)]
    if (others != others[:1]).any():
        raise ValueError(
            f"{path} has more than two colours. Paint each class in a file of its own, or give "
            "--names if its values number the classes"
        )
    return np.vstack([even[:1], others[:1]])


def _opaque(path: Path) -> np.ndarray | None:
    """Return what is not transparent, or None if the picture has no transparency."""
    with Image.open(BytesIO(path.read_bytes())) as image:
        if "A" not in image.getbands() and "transparency" not in image.info:
            return None
        alpha = np.asarray(image.convert("RGBA"))[..., 3]
    return alpha > alpha.max() / 2 if alpha.min() < alpha.max() / 2 else None
