"""A neural network with one small hidden layer, from a cell's description to its class."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from xtree_ros.storage.state import State, require
from xtree_ros.vision.layers.surfaces.cells import LARGEST

HIDDEN = 64  # units
BATCH = 256  # examples in one step
JITTER = 0.1  # added to each example as noise, so that no boundary hugs the examples
LOWEST_SCORE = -20  # against the best; tinier odds would be slow to multiply
MOMENTUM = 0.9  # Adam's usual memory of the gradient
MEMORY = 0.99  # and of its square


class Training(NamedTuple):
    """How long and how hard a network is trained."""

    steps: int
    rate: float  # of the first step; it falls to 0 by the last
    decay: float  # pulls the weights towards 0, which makes the boundaries smooth


class Network(NamedTuple):
    """It never changes: training returns a new one."""

    middle: np.ndarray  # taken off every input
    first: np.ndarray  # inputs by HIDDEN
    first_bias: np.ndarray
    second: np.ndarray  # HIDDEN by classes
    second_bias: np.ndarray

    @classmethod
    def untrained(cls, rows: np.ndarray, classes: int, rng: Generator) -> Network:
        """Return random weights for inputs like these rows."""
        width = rows.shape[1]
        return cls(
            middle=rows.mean(axis=0),
            first=rng.standard_normal((width, HIDDEN), np.float32) / width**0.5,
            first_bias=np.zeros(HIDDEN, np.float32),
            second=rng.standard_normal((HIDDEN, classes), np.float32) / HIDDEN,
            second_bias=np.zeros(classes, np.float32),
        )

    def probabilities(self, rows: np.ndarray) -> np.ndarray:
        """Return a table of rows by classes."""
        return self._forward(rows - self.middle)[1]

    def trained(
        self,
        rows: np.ndarray,
        labels: np.ndarray,
        training: Training,
        rng: Generator,
        shares: np.ndarray | None = None,
    ) -> Network:
        """Lower the cross-entropy with Adam. `shares` is how often each example is drawn."""
        network = Network(*(array.copy() for array in self))
        weights = network[1:]
        means, squares = ([np.zeros_like(array) for array in weights] for _ in range(2))
        batches = rng.choice(len(rows), (training.steps, BATCH), p=shares)
        noise = JITTER * rng.standard_normal((BATCH, rows.shape[1]), np.float32) - self.middle
        for step, batch in enumerate(batches):
            gradients = network._gradients(rows[batch] + noise, labels[batch], training.decay)
            warming_up = (1 - MEMORY ** (step + 1)) ** 0.5
            rate = training.rate * (1 - step / training.steps) * warming_up
            for array, gradient, mean, square in zip(
                weights, gradients, means, squares, strict=True
            ):
                mean += (1 - MOMENTUM) * (gradient - mean)
                square += (1 - MEMORY) * (gradient * gradient - square)
                array -= rate * mean / (np.sqrt(square) + 1e-6)
        return network

    def state(self) -> State:
        return State("network", {}, self._asdict())

    @classmethod
    def from_state(cls, state: State, width: int, classes: int) -> Network:
        network = cls(
            middle=state.array("middle", np.float32, width),
            first=state.array("first", np.float32, width, HIDDEN),
            first_bias=state.array("first_bias", np.float32, HIDDEN),
            second=state.array("second", np.float32, HIDDEN, classes),
            second_bias=state.array("second_bias", np.float32, classes),
        )
        require(all(abs(array).max() < LARGEST**2 for array in network), "a weight is too large")
        return network

    def _forward(self, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the hidden units and the probabilities. Each example is a column, for speed."""
        hidden = self.first.T @ inputs.T
        hidden += self.first_bias[:, None]
        cv2.threshold(hidden, 0, 0, cv2.THRESH_TOZERO, hidden)  # ReLU
        scores = self.second.T @ hidden + self.second_bias[:, None]
        odds = np.exp(np.maximum(scores - scores.max(axis=0), LOWEST_SCORE))
        return hidden.T, (odds / odds.sum(axis=0)).T

    def _gradients(self, inputs: np.ndarray, labels: np.ndarray, decay: float) -> list[np.ndarray]:
        hidden, errors = self._forward(inputs)
        errors[np.arange(len(labels)), labels] -= 1
        errors /= len(labels)
        hidden_errors = (errors @ self.second.T) * (hidden > 0)
        return [
            inputs.T @ hidden_errors + decay * self.first,
            hidden_errors.sum(axis=0),
            hidden.T @ errors + decay * self.second,
            errors.sum(axis=0),
        ]
