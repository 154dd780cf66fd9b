"""3x3 patches at four grades a pixel, each packed into one integer, its code.

Pixel i of a patch, counted row by row, is bits 2i and 2i + 1 of the code.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np

N_CODES = 4**9
GRADES = (np.arange(4) + 0.5) / 4  # what a learner sees: the middle of each quarter of 0 to 1
NOISE_MARGIN = 3  # grey values added to a patch's contrast, so that noise does not become edges
NOISE_SHARE = 0.2  # the same, as a share of the whole image's contrast
TIE_SHARE = 0.05  # of that contrast: a pixel that is no further below the mean counts as above it
LEAST_CONTRAST = 8  # grey values; what a flatter image shows is mostly noise
CONTRAST_ROWS = 120  # of an image, at most, on which its contrast is measured
FINE_STEPS = 4  # steps to a grey value in a 16-bit image
BAND = 36_000  # patches coded at a time; more would overflow the processor's cache

THIRDS = GRADES[(np.arange(64)[:, None] >> [0, 2, 4]) & 3]  # six bits -> a row of three pixels


class Margins(NamedTuple):
    """The differences within a patch that are too small to count, in the image's own units."""

    noise: float = NOISE_MARGIN  # added to the patch's contrast
    tie: float = 0.0  # a pixel that is no further below the patch's mean counts as above it

    @classmethod
    def relative_to(cls, image: np.ndarray) -> Margins:
        """Return margins that grow with an image's contrast, so that the light changes no code."""
        least = LEAST_CONTRAST * (1 if image.dtype == np.uint8 else FINE_STEPS)
        sample = image[:: 1 + len(image) // CONTRAST_ROWS]
        contrast = max(least, cv2.meanStdDev(sample)[1].item())
        return cls(NOISE_SHARE * contrast, TIE_SHARE * contrast)


ABSOLUTE = Margins()


def finely_scaled(grey: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Resize to a width, in quarters of a grey value: in dim light, rounding would be noise.

    Also returns the frame halved to about twice that width, which is made on the way.
    """
    height = _height(grey, width)
    larger = halved_towards(grey, 2 * width, 2 * height)
    return resized(np.multiply(larger, FINE_STEPS, dtype=np.uint16), width, height), larger


def pyramid(grey: np.ndarray, width: int, levels: int) -> list[np.ndarray]:
    """Scale a frame to the working width, and halve it while a patch still fits."""
    images = [scaled(grey, width) if width else grey]
    while len(images) < levels and min(images[-1].shape) >= 6:
        images.append(halved(images[-1]))
    return images


def scaled(grey: np.ndarray, width: int) -> np.ndarray:
    """Resize to a width. The shape is kept, unless that is over four times as high as wide."""
    return resized(grey, width, _height(grey, width))


def _height(image: np.ndarray, width: int) -> int:
    return min(max(3, round(image.shape[0] * width / image.shape[1])), 4 * width)


def resized(grey: np.ndarray, width: int, height: int) -> np.ndarray:
    """Resize an image, by averaging if it shrinks. One of that size already is not copied."""
    grey = halved_towards(grey, width, height)
    if grey.shape == (height, width):
        return grey
    how = cv2.INTER_AREA if grey.shape[1] > width else cv2.INTER_LINEAR
    return cv2.resize(grey, (width, height), interpolation=how)


def layout(shape: tuple[int, ...], stride: int) -> tuple[int, int]:
    """Return the rows and columns of patches in an image."""
    return (shape[0] - 3) // stride + 1, (shape[1] - 3) // stride + 1


def encode(
    images: Sequence[np.ndarray], stride: int, normalise: bool, margins: Margins = ABSOLUTE
) -> np.ndarray:
    """Return the code of every patch: row by row, and one image after the other."""
    bands = _bands(images, stride)
    codes = [_encode_band(band, stride, normalise, margins) for band in bands]
    return np.concatenate(codes, axis=None, dtype=np.intp)


def thirds(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the six bits of each of the patches' three rows."""
    return codes & 63, (codes >> 6) & 63, codes >> 12


def decode(codes: np.ndarray) -> np.ndarray:
    """Return patches as rows of nine numbers from 0 to 1."""
    return THIRDS.take(np.stack(thirds(codes), axis=1), axis=0).reshape(-1, 9)


class Decoded:
    """Codes that read as rows. Only the rows that are read are decoded."""

    def __init__(self, codes: np.ndarray) -> None:
        self._codes = codes

    def __getitem__(self, positions: Any) -> np.ndarray:
        return decode(self._codes[positions])


def halved(image: np.ndarray) -> np.ndarray:
    """Average each 2x2 pixels. An odd last row or column is dropped."""
    height, width = image.shape[0] // 2, image.shape[1] // 2
    even = image[: 2 * height, : 2 * width]
    return cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA)


def halved_towards(image: np.ndarray, width: int, height: int) -> np.ndarray:
    """Halve while at least this size is left. OpenCV averages any other area far more slowly."""
    while image.shape[1] >= 2 * width and image.shape[0] >= 2 * height:
        image = halved(image)
    return image


def _bands(images: Sequence[np.ndarray], stride: int) -> Iterator[Sequence[np.ndarray]]:
    """Yield strips of the images that fit the processor's cache, or small images all at once."""
    if math.prod(layout(images[0].shape, stride)) <= BAND // 2:
        yield images
        return
    for image in images:
        rows, columns = layout(image.shape, stride)
        step = max(1, BAND // columns)
        for top in range(0, rows, step):
            yield [image[top * stride : (top + step - 1) * stride + 3]]


def _encode_band(
    images: Sequence[np.ndarray], stride: int, normalise: bool, margins: Margins
) -> np.ndarray:
    """Work in one block of memory, which the allocator keeps for the next frame.

    Several smaller arrays would go back to the system, and be slow to touch each time.
    """
    layouts = [layout(image.shape, stride) for image in images]
    count = sum(rows * columns for rows, columns in layouts)
    pixels, spare = np.empty((2, 9, count), np.int16)  # a row for each position in a patch
    scratch, start = spare.view(np.uint8).reshape(2, 9, count), 0
    for image, (rows, columns) in zip(images, layouts, strict=True):
        own = pixels[:, start : start + rows * columns].reshape(3, 3, rows, columns)
        start += rows * columns
        if stride == 3 and image.dtype == np.uint8:
            _copy_tiles(image, own, scratch)
        else:
            _copy_patches(image, stride, own)
    return _pack(_grades(pixels, margins, scratch) if normalise else (pixels >> 6).astype(np.uint8))


def _copy_patches(image: np.ndarray, stride: int, out: np.ndarray) -> None:
    """Fill `out[y, x]` with the pixel at that position of every patch."""
    whole = np.ascontiguousarray(image, np.int16)
    down, across = whole.strides
    steps = down, across, stride * down, stride * across
    out[:] = np.ndarray(out.shape, np.int16, whole, strides=steps)


def _copy_tiles(image: np.ndarray, out: np.ndarray, scratch: np.ndarray) -> None:
    """Do the same for a stride of 3. OpenCV takes every third byte much faster than NumPy."""
    rows, columns = out.shape[2:]
    lines, planes = scratch.reshape(2, -1)[:, : out.size]
    tiled = image[: 3 * rows, : 3 * columns].reshape(rows, 3, -1)
    lines.reshape(3, rows, -1)[:] = tiled.swapaxes(0, 1)
    cv2.split(lines.reshape(3, -1, 3), list(planes.reshape(3, 3, -1)))
    out[:] = planes.reshape(out.shape).swapaxes(0, 1)


def _grades(pixels: np.ndarray, margins: Margins, scratch: np.ndarray) -> np.ndarray:
    """Grade pixels as far below, below, above or far above their patch's mean.

    Far is over three quarters of the patch's mean deviation plus the margin for noise. Both
    `pixels` and `scratch`, which has two bytes for each of them, are overwritten.
    """
    above, near = scratch
    total = pixels.sum(axis=0, dtype=np.int16)
    pixels *= 9
    pixels -= total  # nine times the difference from the mean, which keeps it whole
    np.greater_equal(pixels, -round(9 * margins.tie), out=above.view(bool))
    np.abs(pixels, out=pixels)
    apart = pixels.view(np.uint16)
    deviation = apart.sum(axis=0, dtype=np.uint16)  # 81 times the patch's mean deviation
    limit = (deviation + round(81 * margins.noise)) // 12  # three quarters of a ninth
    np.less_equal(apart, limit, out=near.view(bool))
    above *= 3
    above ^= near  # 0 and 3 are far, and 1 and 2 near
    return above


def _pack(grades: np.ndarray) -> np.ndarray:
    """Put four pixels into each of a code's first two bytes, and the ninth into the third."""
    fours = grades[3::4] * 4
    for pixel in (2, 1):
        fours += grades[pixel:8:4]
        fours *= 4
    fours += grades[0:8:4]
    return cv2.merge([fours[:1], fours[1:], grades[8:], np.zeros_like(grades[8:])]).view("<i4")
