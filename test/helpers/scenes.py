"""Seeded synthetic camera frames."""

import cv2
import numpy as np


def mural(length, height, seed):
    """A long wall of overlapping shapes that never repeats."""
    rng = np.random.default_rng(seed)
    shade = rng.uniform(60, 200, (4, length // 40 + 2)).astype(np.float32)
    wall = cv2.resize(shade, (length, height), interpolation=cv2.INTER_LINEAR).astype(np.uint8)
    for _ in range(length * 40 // height):
        x, y, grey = int(rng.integers(length)), int(rng.integers(height)), int(rng.integers(256))
        a, b = (int(side) for side in rng.integers(height // 40 + 1, height // 5 + 2, 2))
        shape = rng.integers(3)
        if shape == 0:
            cv2.rectangle(wall, (x, y), (x + a, y + b), grey, -1)
        elif shape == 1:
            cv2.ellipse(wall, (x, y), (a, b // 2), int(rng.integers(180)), 0, 360, grey, -1)
        else:
            cv2.line(wall, (x - a, y), (x + a, y + int(rng.choice([-2, 2])) * b), grey, 2)
    return cv2.GaussianBlur(wall, (3, 3), 0)


def walk(n, seed=0, size=(120, 160), step=0.03, noise=1.5):
    """Grey frames of a camera that passes a mural, `step` of a frame's width at a time."""
    height, width = size
    wall = mural(round(n * step * width) + width, height, seed)
    rng = np.random.default_rng(seed + 1)
    lefts = (round(i * step * width) for i in range(n))
    return [noisy(wall[:, left : left + width], noise, rng) for left in lefts]


def noisy(frame, deviation, rng):
    """Add sensor noise."""
    noise = deviation * rng.standard_normal(frame.shape, np.float32)
    return (frame + noise).round().clip(0, 255).astype(np.uint8)
