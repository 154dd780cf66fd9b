"""A neural network with one small hidden layer, from a cell's description to its class."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from xtree_ros.storage.state import State, require
from xtree_ros.vision.layers.surfaces.centres import with_ones

HIDDEN = 64  # units
BATCH = 256  # examples in one step
JITTER = 0.1  # added to each example as noise, so that no boundary hugs the examples
LOWEST_SCORE = -20  # against the best; tinier odds would be slow to multiply
BETA_1 = 0.9  # the share of its mean gradient that Adam keeps at each step
BETA_2 = 0.99  # the same for the gradient's mean square
EPSILON = 1e-6  # keeps Adam from dividing by 0
LARGEST_WEIGHT = 10_000  # no training gives one this large


class Training(NamedTuple):
    """How long and how hard a network is trained."""

    steps: int
    rate: float  # of the first step; it falls to 0 by the last
    decay: float  # pulls the weights towards 0, which makes the boundaries smooth


class Network(NamedTuple):
    """The weights of two layers. They never change: training returns a new network."""

    middle: np.ndarray  # taken off every input
    first: np.ndarray  # inputs by HIDDEN, and a last row of biases
    second: np.ndarray  # HIDDEN by classes, and a last row of biases

    @classmethod
    def untrained(cls, rows: np.ndarray, classes: int, rng: Generator) -> Network:
        """Return random weights for inputs like these rows."""
        width = rows.shape[1]
        first = np.zeros((width + 1, HIDDEN), np.float32)
        second = np.zeros((HIDDEN + 1, classes), np.float32)
        first[:-1] = rng.standard_normal((width, HIDDEN), np.float32) / width**0.5
        second[:-1] = rng.standard_normal((HIDDEN, classes), np.float32) / HIDDEN
        return cls(rows.mean(axis=0), first, second)

    def probabilities(self, rows: np.ndarray) -> np.ndarray:
        """Return a table of classes by rows."""
        return self._output(self._hidden(with_ones(rows - self.middle)))

    def trained(
        self,
        rows: np.ndarray,
        labels: np.ndarray,
        training: Training,
        rng: Generator,
        shares: np.ndarray | None = None,
    ) -> Network:
        """Lower the cross-entropy with Adam. `shares` is how often each example is drawn."""
        batches = rng.choice(len(rows), (training.steps, BATCH), p=shares)
        noise = JITTER * rng.standard_normal((BATCH, rows.shape[1]), np.float32) - self.middle
        offsets = np.ascontiguousarray(with_ones(noise))
        padded = np.pad(rows, ((0, 0), (0, 1)))
        targets = np.eye(self.second.shape[1], dtype=np.float32)

        # Adam works on all weights as one vector, of which the layers are views.
        weights = np.append(self.first, self.second)
        gradient, mean, mean_square, decay = np.zeros((4, len(weights)), np.float32)
        network, gradients, decays = (self._viewing(each) for each in (weights, gradient, decay))
        decays.first[:-1] = decays.second[:-1] = training.decay  # but not the biases
        for step, batch in enumerate(batches):
            inputs = padded.take(batch, axis=0) + offsets
            network._backpropagate(inputs, targets.take(labels.take(batch), axis=1), gradients)
            gradient += decay * weights
            cv2.accumulateWeighted(gradient[None], mean[None], 1 - BETA_1)
            cv2.accumulateWeighted(np.square(gradient)[None], mean_square[None], 1 - BETA_2)
            warming_up = (1 - BETA_2 ** (step + 1)) ** 0.5
            rate = training.rate * (1 - step / training.steps) * warming_up
            weights -= rate * mean / (np.sqrt(mean_square) + EPSILON)
        return network

    def state(self) -> State:
        arrays = {
            "middle": self.middle,
            "first": self.first[:-1],
            "first_bias": self.first[-1],
            "second": self.second[:-1],
            "second_bias": self.second[-1],
        }
        return State("network", {}, arrays)

    @classmethod
    def from_state(cls, state: State, width: int, classes: int) -> Network:
        def layer(name: str, inputs: int, outputs: int) -> np.ndarray:
            biases = state.array(f"{name}_bias", np.float32, outputs)
            return np.vstack([state.array(name, np.float32, inputs, outputs), biases])

        network = cls(
            middle=state.array("middle", np.float32, width),
            first=layer("first", width, HIDDEN),
            second=layer("second", HIDDEN, classes),
        )
        require(all(abs(each).max() < LARGEST_WEIGHT for each in network), "a weight is too large")
        return network

    def _viewing(self, vector: np.ndarray) -> Network:
        """Return a network of this shape whose layers are parts of one vector."""
        first, second = vector[: self.first.size], vector[self.first.size :]
        return Network(self.middle, first.reshape(-1, HIDDEN), second.reshape(HIDDEN + 1, -1))

    def _hidden(self, inputs: np.ndarray) -> np.ndarray:
        """Return the hidden units and a last row of ones. Each example is a column, for speed."""
        hidden = np.empty((HIDDEN + 1, len(inputs)), np.float32)
        np.matmul(self.first.T, inputs.T, out=hidden[:-1])
        hidden[-1] = 1
        return cv2.threshold(hidden, 0, 0, cv2.THRESH_TOZERO, hidden)[1]  # ReLU

    def _output(self, hidden: np.ndarray) -> np.ndarray:
        scores = self.second.T @ hidden
        odds = np.exp(np.maximum(scores - scores.max(axis=0), LOWEST_SCORE))
        return odds / odds.sum(axis=0)

    def _backpropagate(self, inputs: np.ndarray, targets: np.ndarray, gradients: Network) -> None:
        """Write the gradient of the mean cross-entropy into the layers of `gradients`."""
        hidden = self._hidden(inputs)
        errors = (self._output(hidden) - targets) / len(inputs)
        np.matmul(hidden, errors.T, out=gradients.second)
        hidden_errors = self.second[:-1] @ errors
        hidden_errors *= cv2.threshold(hidden[:-1], 0, 1, cv2.THRESH_BINARY)[1]  # ReLU's slope
        np.matmul(inputs.T, hidden_errors.T, out=gradients.first)
