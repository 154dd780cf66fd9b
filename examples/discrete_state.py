"""Use the scenes as a small discrete state, and learn which state follows which.

xtree run SOURCE --out first --max-scenes 8
xtree run SOURCE --out results --model first/model.npz --frozen
python3 examples/discrete_state.py results/vectors.npz
"""

import sys
from collections import Counter
from itertools import groupby, pairwise

import numpy as np

recorded = np.load(sys.argv[1])
states = recorded["scene"].tolist()

print("frame,state")
for frame, state in zip(recorded["frame"], states, strict=True):
    print(f"{frame},{state}")

visits = [state for state, _ in groupby(states)]
for (before, after), count in Counter(pairwise(visits)).most_common(10):
    print(f"state {after} followed state {before} {count} times", file=sys.stderr)
