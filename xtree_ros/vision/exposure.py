"""Which numbers of a camera's frames are black, and which are white.

A message does not say how many of its 16 bits are used, or whether its luma has the full range,
so both are read from the pixels. Gains are powers of two and are held from frame to frame: a
scene comes out the same at every bit depth, and its brightness does not flicker.
"""

from __future__ import annotations

import math
from collections import deque

import cv2
import numpy as np

HOLD_FRAMES = 300  # a gain rises only after this many frames in a row had room for it
SAMPLES = 4096  # about this many pixels are looked at
NARROW_BAND = 0.3  # readings that differ by less than this share of their size sit on an offset
NOISE_SPAN = 10  # a frame that spans no more deviations of its own noise shows nothing
NOISE_GREY_VALUES = 2  # the most grey values that such noise may become
NEARLY_FULL = 0.9  # of a sensor's range; a frame that spans more counts, however noisy it is
OFFSET_BITS = 10  # only readings of more bits than this can sit on an offset
BELOW_VIDEO_BLACK = 12  # video's luma is 16 to 235, and compression overshoots that a little
ABOVE_VIDEO_WHITE = 243


class Exposure:
    """Scales the frames of one stream to 8 bits."""

    def __init__(self) -> None:
        self._bits: deque[int] = deque(maxlen=HOLD_FRAMES)
        self._black = 0.0
        self._full_range = False
        self._encoding = ""

    def follow(self, encoding: str) -> None:
        """Start afresh if the stream's encoding has changed."""
        if encoding != self._encoding:
            self._encoding, self._full_range = encoding, False
            self._bits.clear()

    def narrow(self, pixels: np.ndarray) -> np.ndarray:
        """Scale intensities, temperatures or depths of any type. NaN and infinity count as 0."""
        counts = _counts(pixels)
        bits = self._choose_window(counts)
        gain = 2.0 ** (8 - bits)
        round_down = gain / 2 - 0.5
        return cv2.addWeighted(
            counts, gain, counts, 0, round_down - self._black * gain, dtype=cv2.CV_8U
        )

    def is_full_range(self, y: np.ndarray) -> bool:
        """Say whether this frame's luma, or an earlier one's, lies well outside 16 to 235."""
        if not self._full_range:
            low, high = _extremes(_sample(y).astype(np.int32))
            self._full_range = low < BELOW_VIDEO_BLACK or high > ABOVE_VIDEO_WHITE
        return self._full_range

    def luma(self, y: np.ndarray) -> np.ndarray:
        """Stretch YUV's 16 to 235 over 0 to 255, until the stream shows that it uses them all."""
        if self.is_full_range(y):
            return y
        return cv2.addWeighted(y, 255 / 219, y, 0, -16 * 255 / 219)

    def _choose_window(self, counts: np.ndarray) -> int:
        """Set the count that is black, and return how many bits above it are kept."""
        sample = _sample(counts).astype(np.float64)
        readings = sample[(sample != 0) & (sample != 65535)]  # holes in depth, dead pixels
        if not readings.size:
            return max(self._bits, default=16)
        low, high = _extremes(readings)
        span = high - low
        depth = _bits(high)
        depth += depth % 2  # sensors have 8, 10, 12, 14 or 16
        noise = _noise(counts)
        if span > NOISE_SPAN * noise or span > NEARLY_FULL * 2**depth:
            on_offset = low < 0 or (span < NARROW_BAND * high and depth > OFFSET_BITS)
            self._bits.append(_bits(span) if on_offset else depth)
        bits = max(self._bits, default=max(depth, _bits(256 * noise / NOISE_GREY_VALUES)))
        if low >= 0 and high < 2**bits:
            self._black = 0.0
        elif low < self._black or high >= self._black + 2**bits:
            self._black = (low + high + 1 - 2**bits) // 2
        return bits


def _counts(pixels: np.ndarray) -> np.ndarray:
    """Return finite whole numbers, in a type that OpenCV takes."""
    if pixels.dtype.kind in "iu" and pixels.itemsize == 2:
        return pixels.astype(pixels.dtype.newbyteorder("="), copy=False)
    with np.errstate(all="ignore"):
        counts = pixels.astype(np.float32, order="C")
        if pixels.dtype.kind in "bf":
            counts *= _counts_per_unit(_sample(counts))
            np.rint(counts, out=counts)
            counts[~np.isfinite(counts)] = 0
    return counts


def _counts_per_unit(sample: np.ndarray) -> int:
    """Tell grey values stored as 0 to 1, and whole counts, from metres (to become millimetres)."""
    sample = sample[np.isfinite(sample)]
    largest = np.abs(sample).max(initial=0)
    unit = 255 if largest <= 1 else 1 if largest > 32 else 1000
    return unit if (np.abs(sample * unit - np.rint(sample * unit)) < 1e-3).all() else 1000


def _sample(pixels: np.ndarray) -> np.ndarray:
    step = math.isqrt(pixels.shape[0] * pixels.shape[1] // SAMPLES) | 1  # odd: all Bayer colours
    return np.atleast_3d(pixels)[::step, ::step, :3].ravel()  # alpha says nothing of brightness


def _extremes(values: np.ndarray) -> tuple[float, float]:
    """Return the lowest and highest value, but for a few hot or dead pixels."""
    outliers = min(2 + len(values) // 1000, len(values) // 16)
    ordered = np.sort(values)
    return float(ordered[outliers]), float(ordered[-1 - outliers])


def _noise(counts: np.ndarray) -> float:
    """Estimate the noise's deviation from pixels two apart, which share a Bayer colour."""
    left, right = _sample(counts[:, :-2]), _sample(counts[:, 2:])
    steps = np.abs(left.astype(np.float64) - right)[(left != 0) | (right != 0)]
    return float(np.partition(steps, len(steps) // 2)[len(steps) // 2]) if len(steps) else 0.0


def _bits(count: float) -> int:
    """Return how many bits hold a count, and at least 8, so that no gain is above 1."""
    return max(8, int(count).bit_length())
