"""Turn concept vectors into a small discrete state, with a second X-tree.

xtree run SOURCE --out first
xtree run SOURCE --out results --model first/model.npz --frozen
python3 examples/discrete_state.py results/vectors.npz
"""

import sys

import numpy as np

from xtree_ros import XTree

recorded = np.load(sys.argv[1])
vectors = np.sqrt(recorded["vectors"], dtype=float)  # so that rare concepts count too

# An X-tree cuts one column at a time, so give it the three in which the vectors vary most.
_, axes = np.linalg.eigh(np.cov(vectors.T))
points = vectors @ axes[:, -3:]
low, high = points.min(axis=0), points.max(axis=0) + 1e-6

tree = XTree(low, high, split_candidates=1, min_size=(high - low).max() / 3, max_concepts=8)
states = tree.partial_fit(points).predict(points)

print("frame,state")
for frame, state in zip(recorded["frame"], states, strict=True):
    print(f"{frame},{state}")
