"""How far each pixel of a view is from what an earlier picture of the place shows there."""

from __future__ import annotations

from functools import cached_property
from typing import Any, NamedTuple

import cv2
import numpy as np

from xtree_ros.vision.grey import to_grey
from xtree_ros.vision.places.keyframes import Keyframe
from xtree_ros.vision.places.view import View, resized

WIDTH, HEIGHT = 80, 60
MAX_DIFFERENCE = 40.0  # grey values: no pixel counts for more, so a change must have some size
# Brightness and two colour differences, from BGR. Colour varies less, so it counts for more.
OPPONENTS = np.array([[0.114, 0.587, 0.299], [-1.5, 0, 1.5], [-0.75, 1.5, -0.75]], np.float32)
GREY_GAIN = 2.6  # a grey picture has only brightness to differ in
BLACK = 8  # grey values added before two are divided
EDGE = 24  # grey values between a pixel's neighbours, from which it lies on an edge
IN_PLACE = 0.2  # an edge has not moved if its pixel has changed by less than this share of that
TEXTURE_SIDE = 5  # pixels, over which brightness is averaged to leave the texture
PATCH = 7, 7  # pixels, over which two textures are compared
SAME_TEXTURE = 0.6  # the correlation from which a part of the view shows what it showed
FAINT_TEXTURE = 0.01  # of the brightness: a texture that is fainter proves nothing
FEWEST_LIT = 30  # pixels that show a second light
NO_ARRAY: Any = None
SQUARE = np.ones((3, 3), np.uint8)
PIXEL_GRID = np.dstack(np.meshgrid(np.arange(WIDTH), np.arange(HEIGHT))).astype(np.float32)
EXPOSURE_STRIDE = 5  # pixels between those on which the exposure is measured
MOSTLY_SCENERY = 0.8  # a pixel counts as scenery from this share of the view's mean `scenery`
ALL_SCENERY = np.ones((1, 1), np.float32)


class Reference(NamedTuple):
    """An earlier picture of the place."""

    source: Keyframe | View
    shift: tuple[float, float] = (0.0, 0.0)  # of its scene to the right and down, in frames
    likeness: float = 1.0  # the less, the more a difference in viewpoint explains
    scenery: np.ndarray = ALL_SCENERY  # as `MeanView` gives it

    def sample(self, picture: np.ndarray, stride: int) -> np.ndarray:
        """Return evenly spaced pixels, without the robot's own parts, which always fit."""
        pixels = picture[::stride, ::stride]
        scenery = cv2.resize(self.scenery, pixels.shape[1::-1])
        return pixels[scenery >= MOSTLY_SCENERY * scenery.mean()]


def new_flow() -> cv2.DISOpticalFlow:
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    flow.setFinestScale(1)
    return flow


class AlignedPair:
    """A view, and an earlier picture that has been warped onto it and given its exposure.

    Without a `flow`, the camera is taken not to have moved.

    Attributes:
        now, before: The two pictures, WIDTH by HEIGHT.
        source: Where in the earlier picture each pixel of `before` comes from.
        gains: What each channel of the earlier picture has been multiplied by.
    """

    def __init__(self, view: View, reference: Reference, flow: cv2.DISOpticalFlow | None) -> None:
        self.reference = reference
        now, before = (resized(each.picture, WIDTH, HEIGHT) for each in (view, reference.source))
        if now.ndim != before.ndim:
            now, before = to_grey(now), to_grey(before)
        self.now, self.source = now, PIXEL_GRID
        if flow:
            x, y = reference.shift
            shift = np.tile(np.array([x * WIDTH, y * HEIGHT], np.float32), (WIDTH, 1))
            self.source = PIXEL_GRID - shift
            self.source += flow.calc(to_grey(now), _warped(to_grey(before), self.source), NO_ARRAY)
            before = _warped(before, self.source)
        self.gains = _gains(*(reference.sample(each, EXPOSURE_STRIDE) for each in (now, before)))
        self.before = exposed(before, self.gains)

    @cached_property
    def differences(self) -> np.ndarray:
        """Each pixel's, up to MAX_DIFFERENCE; infinity where the earlier picture has none."""
        return self._differences_from(self.before)

    def in_second_light(self, changed: np.ndarray) -> np.ndarray | None:
        """Return the differences if another light falls on a part of the view, as through a door.

        Changed pixels that have kept their texture tell what that light is.
        """
        now, before = texture(self.now), texture(self.before)
        both, ours, theirs = (cv2.blur(x, PATCH) for x in (now * before, now**2, before**2))
        kept = changed & (both > SAME_TEXTURE * np.sqrt(abs(ours * theirs)) + FAINT_TEXTURE**2)
        if np.count_nonzero(kept) < FEWEST_LIT:
            return None
        gains = _gains(self.now[kept], self.before[kept])
        return self._differences_from(exposed(self.before, gains)) if is_light(gains) else None

    def _differences_from(self, before: np.ndarray) -> np.ndarray:
        found, expected = _smoothed(self.now), _smoothed(before)
        # A value anywhere between those of the pixels around is a small error of alignment.
        low, high = cv2.erode(expected, SQUARE), cv2.dilate(expected, SQUARE)
        excess = np.maximum(np.maximum(found - high, low - found), 0)
        if excess.ndim == 3:
            excess = cv2.transform(excess, np.ones((1, 3), np.float32))
        differences = np.minimum(excess, MAX_DIFFERENCE)
        if self.source is not PIXEL_GRID:
            differences[cv2.inRange(self.source, (1, 1), (WIDTH - 2, HEIGHT - 2)) == 0] = np.inf
        return differences

    def edges_in_place(self) -> float:
        """Return the share of the earlier picture's edges that are just where they were."""
        now, before = to_grey(self.now), to_grey(self.before)
        contrast = cv2.morphologyEx(before, cv2.MORPH_GRADIENT, SQUARE)
        on_edge = contrast >= EDGE
        in_place = cv2.absdiff(now, before)[on_edge] < IN_PLACE * contrast[on_edge]
        return float(in_place.mean()) if len(in_place) else 1.0


def exposed(picture: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """Multiply each channel of a picture by a gain."""
    return cv2.transform(picture, np.column_stack([np.diag(gains), BLACK * (gains - 1)]))


def is_light(gains: np.ndarray) -> bool:
    """Say whether the channels' gains change the brightness more than the hue."""
    return bool(abs(np.log(gains).mean()) > np.ptp(np.log(gains)))


def texture(picture: np.ndarray) -> np.ndarray:
    """Return each pixel's brightness against that around it, which is the same in any light."""
    brightness = np.log(to_grey(picture) + np.float32(BLACK))
    return brightness - cv2.blur(brightness, (TEXTURE_SIDE, TEXTURE_SIDE))


def _gains(now: np.ndarray, before: np.ndarray) -> np.ndarray:
    """Return each channel's gain, in the third of these pixels whose gains agree best."""
    new, old = (pixels.astype(np.float32) + BLACK for pixels in (now, before))
    ratios = (new / old).reshape(len(new), -1)
    ratios = ratios[ratios.sum(axis=1).argsort()]
    overall, third = ratios.sum(axis=1), len(ratios) // 3
    densest = (overall[third:] / overall[:-third]).argmin()
    return np.sort(ratios[densest : densest + third], axis=0)[third // 2]


def _warped(picture: np.ndarray, source: np.ndarray) -> np.ndarray:
    return cv2.remap(picture, source, NO_ARRAY, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _smoothed(picture: np.ndarray) -> np.ndarray:
    values = cv2.boxFilter(picture, cv2.CV_32F, (3, 3))
    return cv2.transform(values, OPPONENTS) if picture.ndim == 3 else values * np.float32(GREY_GAIN)
