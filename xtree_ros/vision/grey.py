"""Any array of pixels to the 8-bit grey that the encoder works on."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.typing import ArrayLike

from xtree_ros.vision.exposure import Exposure

MAX_PIXELS = 40_000_000


class FrameError(ValueError):
    """A frame cannot be used. The message names the cause."""


def check_size(width: int, height: int) -> None:
    """Refuse a frame that holds no 3x3 patch, or is above the limit."""
    if not width or not height:
        raise FrameError(f"the frame is empty ({width}x{height})")
    if width < 3 or height < 3:
        raise FrameError(f"the frame is too small: {width}x{height}, and the least is 3x3")
    if width * height > MAX_PIXELS:
        raise FrameError(
            f"the frame is too large: {width}x{height} is above {MAX_PIXELS // 10**6} megapixels"
        )


def to_grey(frame: ArrayLike, exposure: Exposure | None = None, rgb: bool = False) -> np.ndarray:
    """Return a grey, BGR or BGRA frame (RGB or RGBA with `rgb`) as a 2-D array of uint8.

    8-bit grey is returned as it is. Wider numbers are scaled by `exposure`: pass the same one
    with every frame of a stream to hold their brightness steady.
    """
    pixels = to_bytes(frame, exposure)
    if pixels.ndim == 2:
        return pixels
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY if rgb else cv2.COLOR_BGR2GRAY)


def to_bytes(frame: ArrayLike, exposure: Exposure | None = None) -> np.ndarray:
    """Check a frame, and return it as uint8: 2-D if it is grey, or else with 3 or 4 channels."""
    try:
        pixels = np.asarray(frame)
    except ValueError as error:
        raise FrameError(f"the frame is not an array of pixels: {error}") from None
    if pixels.dtype.kind not in "biuf":
        raise FrameError(f"the frame is not an array of numbers but {type(frame).__name__}")
    if pixels.ndim < 2 or pixels.shape[2:] not in ((), (1,), (3,), (4,)):
        problem = "has the wrong shape" if pixels.size else "is empty"
        raise FrameError(
            f"the frame {problem}: {pixels.shape} is not rows by columns by 1, 3 or 4 channels"
        )
    check_size(pixels.shape[1], pixels.shape[0])
    if pixels.shape[2:] == (1,):
        pixels = pixels[..., 0]
    return pixels if pixels.dtype == np.uint8 else (exposure or Exposure()).narrow(pixels)
