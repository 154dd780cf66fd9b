"""A drawn warehouse, whose aisles have the same racks and different goods between blank walls."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np

WIDTH, HEIGHT = 320, 240  # drawn at this size, and then halved
FOCAL = 210.0  # pixels
EYE, RACK_HEIGHT, WALL_HEIGHT = 0.6, 3.0, 5.0  # metres
HALL = 0.0, 0.0, 14.0, 13.0  # x0, y0, x1, y1
RACKS = [(x, 2.5, x + 1.6, 10.5) for x in (2.2, 6.2, 10.2)]
AISLES = 1.0, 5.0, 9.0, 13.0  # x; they are joined at FRONT and BACK
FRONT, BACK = 1.0, 12.0  # y
TEXELS = 40  # to a metre
FLOOR, CEILING, WALL, SKIRTING = (90, 90, 100), (220, 215, 215), (190, 200, 205), (70, 70, 70)
NOISE = 0.5  # grey values
STRIDE, TURN = 0.1, 0.12  # metres and radians from one frame to the next


class Warehouse:
    """Upright faces, each with a picture that is WALL_HEIGHT high."""

    def __init__(self, seed: int = 0) -> None:
        self._rng = rng = np.random.default_rng(seed)
        self._faces: list[tuple[complex, complex, float, np.ndarray]] = []
        for x0, y0, x1, y1 in (HALL, *RACKS):
            corners = [complex(x0, y0), complex(x1, y0), complex(x1, y1), complex(x0, y1)]
            for start, end in pairwise([*corners, corners[0]]):
                height = RACK_HEIGHT if x0 else WALL_HEIGHT
                shape = round(height * TEXELS), round(abs(end - start) * TEXELS), 3
                picture = _rack(shape, rng) if x0 else _wall(shape)
                self._faces.append((start, end, height, picture))

    def view(self, x: float, y: float, yaw: float) -> np.ndarray:
        """Return the 160x120 BGR frame of a level camera."""
        eye, up = complex(x, y), (HEIGHT / 2 - 0.5 - np.arange(HEIGHT))[:, None] / FOCAL
        rays = np.exp(1j * yaw) * (1 + 1j * (WIDTH / 2 - 0.5 - np.arange(WIDTH)) / FOCAL)
        frame = np.where(up[..., None] > 0, CEILING, FLOOR).astype(np.uint8).repeat(WIDTH, axis=1)
        nearest = np.full((HEIGHT, WIDTH), np.inf)
        for start, end, height, picture in self._faces:
            crossing = (rays.conj() * (end - start)).imag + 1e-12
            depth = ((start - eye).conjugate() * (end - start)).imag / crossing
            along = ((start - eye).conjugate() * rays).imag / crossing
            (columns,) = ((depth > 0) & (along >= 0) & (along < 1)).nonzero()
            level = (EYE + up * depth[columns]) / height
            rows, hit = (
                (level >= 0) & (level < 1) & (depth[columns] < nearest[:, columns])
            ).nonzero()
            texels = level[rows, hit] * len(picture), along[columns[hit]] * picture.shape[1]
            frame[rows, columns[hit]] = picture[texels[0].astype(int), texels[1].astype(int)]
            nearest[rows, columns[hit]] = depth[columns[hit]]
        small = cv2.resize(frame, (WIDTH // 2, HEIGHT // 2), interpolation=cv2.INTER_AREA)
        return (
            (small + self._rng.normal(0, NOISE, (*small.shape[:2], 1)))
            .clip(0, 255)
            .astype(np.uint8)
        )


def tour(aisles: Sequence[int], sway: float = 0.0) -> np.ndarray:
    """Return x, y and yaw for each frame of a drive up some aisles, and back by the last."""
    last = AISLES[-1]
    rounds = [[(AISLES[a], FRONT), (AISLES[a], BACK), (last, BACK), (last, FRONT)] for a in aisles]
    corners = [complex(*corner) for corners in rounds for corner in corners]
    poses, heading = [], math.pi / 2
    for start, end in pairwise(corners):
        turn = math.remainder(float(np.angle(end - start)) - heading, math.tau)
        poses += [(start, heading + t) for t in np.arange(0, turn, math.copysign(TURN, turn))]
        heading += turn
        shares = np.arange(0, 1, STRIDE / abs(end - start))
        poses += [(start + share * (end - start), heading) for share in shares]
    at, yaw = np.transpose(poses)
    weave = np.sin(np.arange(len(poses)) / 11 + sway)
    at = at + 0.06j * weave * np.exp(1j * yaw.real)
    return np.column_stack([at.real, at.imag, yaw.real + 0.03 * weave])


def aisle_name(x: float, y: float) -> str:
    return f"aisle {round((x - AISLES[0]) / 4)}" if RACKS[0][1] < y < RACKS[0][3] else ""


def _wall(shape: tuple[int, int, int]) -> np.ndarray:
    picture = np.full(shape, WALL, np.uint8)
    picture[: TEXELS // 8] = SKIRTING
    return picture


def _rack(shape: tuple[int, int, int], rng: np.random.Generator) -> np.ndarray:
    """Return shelves of boxes, bottom row first."""
    picture, shelf, box = np.full(shape, 50, np.uint8), TEXELS * 3 // 4, TEXELS // 2
    for bottom in range(0, shape[0], shelf):
        for left in range(0, shape[1], box):
            colour = np.array([80, 140, 180]) * rng.uniform(0.6, 1.1)
            top = bottom + round(shelf * rng.choice([0, 0.6, 0.8, 0.9], p=[0.1, 0.2, 0.3, 0.4]))
            picture[bottom:top, left + 2 : left + box - 2] = colour
        picture[bottom : bottom + 4] = 20, 120, 230
    picture[:, np.arange(shape[1]) % (2 * TEXELS) < 4] = 160, 60, 20
    return picture
