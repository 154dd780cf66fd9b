"""A small copy of each frame, for searches and sheets that need no recording, and its hash."""

from __future__ import annotations

import base64

import cv2
import numpy as np

from xtree_ros.vision.places.view import jpeg

SIDE = 128  # a thumbnail's longer side, at most
QUALITY = 70  # of its JPEG file
HASHED = (64, 48)  # the width and height at which edges are measured
ROWS, COLUMNS = 12, 8  # wide cells, since a robot's view shifts sideways
FAINT_EDGE = 40  # an edge that is weaker than this counts for less than others
# From the strengths of edges in four directions to three contrasts among them, and their sum.
CONTRASTS = np.array([[1, -1, 0, 0], [0, 0, 1, -1], [1, 1, -1, -1], [1, 1, 1, 1]], np.float32)
DIRECTIONS = np.array([[1, 0], [0, 1], [0.707, 0.707], [0.707, -0.707]], np.float32)
HASH_BYTES = ROWS * COLUMNS * len(CONTRASTS) // 8


def shrink(pixels: np.ndarray, side: int = SIDE) -> np.ndarray:
    """Return a frame with no side longer than `side`."""
    scale = side / max(pixels.shape[:2])
    if scale >= 1:
        return pixels
    width, height = (max(3, round(length * scale)) for length in pixels.shape[1::-1])
    if scale < 0.5:  # averaging all of a large frame would take longer than decoding it
        pixels = cv2.resize(pixels, (2 * width, 2 * height))
    return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)


def pack(thumbnail: np.ndarray) -> bytes:
    """Return a thumbnail as it is stored."""
    return cv2.imencode(".jpg", thumbnail, (cv2.IMWRITE_JPEG_QUALITY, QUALITY))[1].tobytes()


def edge_hash(thumbnail: np.ndarray) -> np.ndarray:
    """Return HASH_BYTES that differ in few bits between similar views.

    A bit says whether a cell has more of one kind of edge than the frame's median cell has. No
    vocabulary is involved, so hashes compare even when they were made while one was growing.
    """
    cells = _edge_strengths(thumbnail) @ CONTRASTS.T
    lower_median = np.sort(cells, axis=0)[(len(cells) - 1) // 2]
    return np.packbits(cells > lower_median)


def _edge_strengths(thumbnail: np.ndarray) -> np.ndarray:
    """Return cells by directions."""
    grey = thumbnail if thumbnail.ndim == 2 else cv2.cvtColor(thumbnail, cv2.COLOR_BGR2GRAY)
    grey = cv2.resize(grey, HASHED)
    gradients = np.array(cv2.spatialGradient(grey), np.float32).reshape(2, -1)
    strengths = np.abs(DIRECTIONS @ gradients)
    strengths /= strengths.sum(axis=0) + FAINT_EDGE
    bands = (strengths.reshape(-1, HASHED[0]) @ _ACROSS).reshape(len(DIRECTIONS), -1, COLUMNS)
    return (_DOWN @ bands).reshape(len(DIRECTIONS), -1).T


def _cell_weights(pixels: int, cells: int, spread: float) -> np.ndarray:
    """Return pixels by cells: Gaussian weights that are `spread` of a cell wide."""
    apart = (np.arange(pixels)[:, None] + 0.5) * cells / pixels - 0.5 - np.arange(cells)
    weights = np.exp(-0.5 * (apart / spread) ** 2)
    return (weights / weights.sum(axis=0)).astype(np.float32)


_ACROSS, _DOWN = _cell_weights(HASHED[0], COLUMNS, 0.6), _cell_weights(HASHED[1], ROWS, 0.35).T


def data_address(picture: np.ndarray) -> str:
    """Return a small picture in a form that a page can hold."""
    return "data:image/jpeg;base64," + base64.b64encode(jpeg(picture)).decode()
