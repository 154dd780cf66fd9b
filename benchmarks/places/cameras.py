"""What a real camera adds: the robot's deck, dots, dirt, and a mount that has moved."""

from __future__ import annotations

import math
from pathlib import Path

import cv2
import numpy as np

from benchmarks.common import read_frames
from benchmarks.places.courses import Edit

FIELD_OF_VIEW = 1.2  # radians across a frame, as assumed for a camera that is tilted


def deck(photo: np.ndarray) -> Edit:
    """Cover the bottom third with a photograph."""

    def edit(frame: np.ndarray) -> np.ndarray:
        rows, columns = frame.shape[:2]
        cover = cv2.resize(photo, (columns, rows // 3), interpolation=cv2.INTER_AREA)
        return np.vstack([frame[: rows - len(cover)], cover])

    return edit


def photographed_deck(data: Path) -> Edit:
    return deck(read_frames(data / "photos")[5])


def dots(frame: np.ndarray) -> np.ndarray:
    """Add the pattern of a depth camera's projector."""
    rows, columns = frame.shape[:2]
    lit = np.random.default_rng(0).random((120, 160)) < 0.03
    pattern = cv2.GaussianBlur(lit.astype(np.float32), (0, 0), 0.7)
    return (
        (frame + 300 * cv2.resize(pattern, (columns, rows))[..., None])
        .clip(0, 255)
        .astype(np.uint8)
    )


def dirt(frame: np.ndarray) -> np.ndarray:
    """Add a blurred brown spot over 4% of the frame."""
    rows, columns = frame.shape[:2]
    spot = cv2.circle(np.zeros((120, 160), np.float32), (95, 50), 16, 0.9, -1)
    cover = cv2.resize(cv2.GaussianBlur(spot, (0, 0), 2), (columns, rows))[..., None]
    return (frame * (1 - cover) + cover * (25, 45, 70)).astype(np.uint8)


def rolled(degrees: float) -> Edit:
    """Turn the frame about its middle. What was outside it is black."""

    def edit(frame: np.ndarray) -> np.ndarray:
        rows, columns = frame.shape[:2]
        turn = cv2.getRotationMatrix2D((columns / 2, rows / 2), degrees, 1)
        return cv2.warpAffine(frame, turn, (columns, rows))

    return edit


def pitched(degrees: float) -> Edit:
    """Tilt the camera down. What was outside the frame is black."""

    def edit(frame: np.ndarray) -> np.ndarray:
        rows, columns = frame.shape[:2]
        focal = columns / 2 / math.tan(FIELD_OF_VIEW / 2)
        lens = np.array([[focal, 0, columns / 2], [0, focal, rows / 2], [0, 0, 1]])
        tilt = cv2.Rodrigues(np.array([math.radians(degrees), 0, 0]))[0]
        return cv2.warpPerspective(frame, lens @ tilt @ np.linalg.inv(lens), (columns, rows))

    return edit
