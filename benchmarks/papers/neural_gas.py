"""Neural Gas (Martinetz, Berkovich and Schulten, 1993), the SCENT paper's flat clusterer."""

from __future__ import annotations

import numpy as np

STEPS = 40_000


def neural_gas(rows: np.ndarray, sizes: list[int], steps: int = STEPS) -> list[np.ndarray]:
    """Run one gas for each number of units, all side by side, and return their units' positions.

    Each input pulls every unit, by an amount that falls exponentially with the unit's rank in
    distance. The step size and the reach in rank both shrink exponentially over the run.
    """
    rng, units = np.random.default_rng(0), np.array(sizes)[:, None]
    positions = np.array([rng.choice(rows, max(sizes), replace=False) for _ in sizes], float)
    spare = np.where(np.arange(max(sizes)) < units, 0, np.inf)  # these always rank last
    rates, reaches = np.geomspace(0.5, 0.005, steps), np.geomspace(units / 2, 0.01, steps)
    picks = rng.integers(len(rows), size=(steps, len(sizes), 1))
    for pick, rate, reach in zip(picks, rates, reaches, strict=True):
        offsets = rows[pick] - positions
        ranks = (np.einsum("gij,gij->gi", offsets, offsets) + spare).argsort().argsort()
        offsets *= rate * np.exp(-np.minimum(ranks / reach, 50))[..., None]
        positions += offsets
    return [gas[:size] for gas, size in zip(positions, sizes, strict=True)]


def squared_error(rows: np.ndarray, positions: np.ndarray) -> float:
    """Return the sum of squared distances from each row to its nearest position."""
    return float(((rows[:, None] - positions) ** 2).sum(axis=2).min(axis=1).sum())
