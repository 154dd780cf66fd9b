"""The look that all pictures share. Colours here are BGR."""

from __future__ import annotations

import math
import unicodedata
from collections.abc import Sequence

import cv2
import numpy as np

Colour = Sequence[int]
Size = tuple[int, int]  # width and height

BACKGROUND = (36, 30, 28)
INK = (240, 236, 234)
FAINT = (168, 158, 152)
DARK = (86, 74, 70)
FONT = cv2.FONT_HERSHEY_SIMPLEX
CAPTION_HEIGHT = 30  # pixels
SHOWN_LETTERS = 24  # of a name; a longer one is cut short


def blank(width: int, height: int, colour: Colour = BACKGROUND) -> np.ndarray:
    """Return a picture of one colour."""
    return np.full((1, width, 3), colour, np.uint8).repeat(height, axis=0)


def fitted_size(image: np.ndarray, width: int, height: int) -> Size:
    """Return the largest (width, height) inside a box that keeps an image's proportions."""
    scale = min(width / image.shape[1], height / image.shape[0])
    return max(1, round(image.shape[1] * scale)), max(1, round(image.shape[0] * scale))


def resized(image: np.ndarray, size: Size) -> np.ndarray:
    """Return an image in colour at (width, height)."""
    if image.shape[1] > size[0]:  # halving by area is quick, and takes off most aliasing
        image = cv2.resize(image, (2 * size[0], 2 * size[1]))
        image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    else:
        image = cv2.resize(image, size, interpolation=cv2.INTER_CUBIC)
    return image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)


def fitted(image: np.ndarray, box: Size) -> np.ndarray:
    """Return an image in colour, as large as fits in a box."""
    return resized(image, fitted_size(image, *box))


def printable(name: str) -> str:
    """Shorten a user's text to a line of ASCII, which is all that OpenCV 4 and RViz can draw."""
    letters = unicodedata.normalize("NFKD", " ".join(name[: 4 * SHOWN_LETTERS].split()))
    plain = "".join(c if " " <= c <= "~" else "?" for c in letters if not unicodedata.combining(c))
    return plain if len(plain) <= SHOWN_LETTERS else f"{plain[: SHOWN_LETTERS - 3]}..."


def write(
    picture: np.ndarray,
    text: str,
    at: tuple[int, int],
    scale: float = 0.5,
    colour: Colour = INK,
    align: float = 0.0,
    room: float = math.inf,
) -> int:
    """Write on a baseline, smaller if need be to fit in `room` pixels, and return the width.

    `align` is 0 to start at the point, 0.5 to centre on it, and 1 to end there.
    """
    width = cv2.getTextSize(text, FONT, scale, 1)[0][0]
    if width > room > 0:
        scale, width = scale * room / width, int(room)
    start = at[0] - int(align * width), at[1]
    cv2.putText(picture, text, start, FONT, scale, colour, thickness=1, lineType=cv2.LINE_AA)
    return width


def centred(image: np.ndarray, size: Size) -> np.ndarray:
    """Pad a picture that fits in (width, height) to that size."""
    picture = blank(*size)
    top, left = (size[1] - image.shape[0]) // 2, (size[0] - image.shape[1]) // 2
    picture[top : top + image.shape[0], left : left + image.shape[1]] = image
    return picture


def panel(
    image: np.ndarray, size: Size, title: str, note: str = "", colour: Colour = FAINT
) -> np.ndarray:
    """Centre a picture that fits in (width, height), under a title and a note."""
    width = size[0]
    picture = np.vstack([blank(width, CAPTION_HEIGHT), centred(image, size)])
    used = write(picture, title, (6, 20), scale=0.55, room=width * 0.6 if note else width - 12)
    write(picture, note, (width - 6, 20), colour=colour, align=1, room=width - used - 20)
    return picture


def notice(text: str, size: Size) -> np.ndarray:
    """Return a picture that says why there is nothing to show."""
    picture = blank(*size)
    middle = size[0] // 2, size[1] // 2
    write(picture, text, middle, scale=0.55, colour=FAINT, align=0.5, room=size[0] - 12)
    return picture


def meter(name: str, value: float, width: int, colour: Colour) -> np.ndarray:
    """Draw a value from 0 to 1 as a number above a bar. NaN is a dash."""
    picture, known = blank(width, CAPTION_HEIGHT), not math.isnan(value)
    write(picture, name, (6, 17), scale=0.48, colour=FAINT, room=width - 48)
    number = f"{value:.2f}" if known else "-"
    write(picture, number, (width - 6, 17), scale=0.48, align=1, room=32)
    bar = picture[22:27, 6:-6]
    bar[:] = DARK
    bar[:, : round(value * bar.shape[1]) if known else 0] = colour
    return picture


def table(panels: Sequence[np.ndarray], columns: int, gap: int = 8) -> np.ndarray:
    """Lay out pictures of one size in rows."""
    height, width = panels[0].shape[:2]
    rows = math.ceil(len(panels) / columns)
    picture = blank(columns * (width + gap) + gap, rows * height + gap)
    for i, part in enumerate(panels):
        top, left = i // columns * height, gap + i % columns * (width + gap)
        picture[top : top + height, left : left + width] = part
    return picture
