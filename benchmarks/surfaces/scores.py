"""Masks against the truth, at 40x30 cells."""

from __future__ import annotations

from collections.abc import Iterable

import cv2
import numpy as np

from xtree_ros import ConceptEncoder
from xtree_ros.vision.layers.concepts import Concepts

ROWS, COLUMNS = 30, 40
UNLABELLED = 255
DIM = 0.4  # of the light


def in_cells(labels: np.ndarray) -> np.ndarray:
    """Return the label that covers most of each cell."""
    values = np.unique(labels)
    masks = ((labels == value).astype(np.float32) for value in values)
    shares = [cv2.resize(mask, (COLUMNS, ROWS), interpolation=cv2.INTER_AREA) for mask in masks]
    return values[np.argmax(shares, axis=0)]


def dimmed(frames: Iterable[np.ndarray]) -> list[np.ndarray]:
    return [cv2.convertScaleAbs(frame, alpha=DIM) for frame in frames]


def greyed(frames: Iterable[np.ndarray]) -> list[np.ndarray]:
    return [cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY) for frame in frames]


def encoded(encoder: ConceptEncoder, frames: Iterable[np.ndarray]) -> list[Concepts]:
    return [encoder.process(frame, learn=False) for frame in frames]


def iou(found: np.ndarray, real: np.ndarray) -> float:
    return float((found & real).sum() / max(1, (found | real).sum()))


def mean_iou(found: np.ndarray, truth: np.ndarray, classes: int) -> float:
    """Leave unlabelled cells out. A cell that is given no class counts as missed."""
    known = truth != UNLABELLED
    return float(np.mean([iou(found[known] == c, truth[known] == c) for c in range(classes)]))


def commonest_classes(clusters: np.ndarray, truth: np.ndarray, count: int) -> np.ndarray:
    """Return the class that each of so many clusters most often has."""
    table = np.zeros((count, UNLABELLED + 1), int)
    np.add.at(table, (clusters, truth), 1)
    return table[:, :UNLABELLED].argmax(axis=1)
