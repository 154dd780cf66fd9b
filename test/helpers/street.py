"""Seeded frames of a street with a known class for each pixel."""

import cv2
import numpy as np

NAMES = ("sky", "brick", "hedge", "road")
SKY, BRICK, HEDGE, ROAD = range(4)
HEIGHT, WIDTH = 120, 160


def _paints(rng):
    y, x = np.indices((HEIGHT, WIDTH))
    mortar = (y % 6 == 0) | ((x + y // 6 * 7) % 14 == 0)
    leaves = cv2.GaussianBlur(rng.normal(0, 1, y.shape), (0, 0), 0.7)[..., None]
    return [
        np.full((HEIGHT, WIDTH, 3), (240, 205, 170)),
        np.where(mortar[..., None], (170, 175, 180), (50, 70, 150)),
        np.array((40, 110, 50)) * (1 + leaves),
        np.full((HEIGHT, WIDTH, 3), 105),
    ]


def street(n, seed=0, horizon=68):
    """Return BGR frames and their labels. Walls and hedges stand at the horizon, below the sky."""
    rng = np.random.default_rng(seed)
    frames, labels = [], []
    for _ in range(n):
        truth = np.full((HEIGHT, WIDTH), SKY, np.uint8)
        edge, first = 4 * int(rng.integers(10, 30)), int(rng.choice([BRICK, HEDGE]))
        left, right = (max(4, horizon - 4 * int(height)) for height in rng.integers(7, 14, 2))
        truth[left:, :edge], truth[right:, edge:] = first, BRICK + HEDGE - first
        truth[horizon:] = ROAD
        frame = np.choose(truth[..., None], _paints(rng)) + rng.normal(0, 1.5, (HEIGHT, WIDTH, 1))
        frames.append(frame.clip(0, 255).astype(np.uint8))
        labels.append(truth)
    return frames, np.array(labels)


def in_cells(labels):
    return labels[..., 2::4, 2::4]


def with_box(frame, rows, columns, bgr=(200, 30, 220)):
    """Return a frame with a plain box over some cells."""
    frame = frame.copy()
    frame[4 * rows.start : 4 * rows.stop, 4 * columns.start : 4 * columns.stop] = bgr
    return frame


def click_on(truth, label):
    """Return a mask of the one pixel that lies deepest inside a class."""
    depth = cv2.distanceTransform(np.pad(truth == label, 1).astype(np.uint8), cv2.DIST_L2, 3)
    mask = np.zeros(truth.shape, bool)
    mask.flat[depth[1:-1, 1:-1].argmax()] = True
    return mask
