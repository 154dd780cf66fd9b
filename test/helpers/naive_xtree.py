"""The X-tree, one observation at a time, to read beside the paper. `XTree` must agree exactly."""

from collections import deque

import numpy as np


class Node:
    def __init__(self, low, high):
        self.low, self.high = list(low), list(high)
        self.children = self.dim = self.cut = None


class NaiveXTree:
    def __init__(self, low, high, lifetime=100, max_members=40, split_candidates=101,
                 min_size=0.0, max_concepts=None, seed=0):  # fmt: skip
        self.root = Node(low, high)
        self.window = deque(maxlen=lifetime)
        self.M, self.N, self.max_concepts = max_members, split_candidates, max_concepts
        self.epsilon = np.broadcast_to(min_size, len(low))
        self.rng = np.random.default_rng(seed)
        self.concepts = []  # leaves, by id

    def inside(self, state, node, i):
        """Equation 7. The root's upper bound belongs to the tree too."""
        on_top = state[i] == node.high[i] == self.root.high[i]
        return node.low[i] <= state[i] < node.high[i] or on_top

    def learn(self, state):
        self.window.append(state)
        leaf = self.root
        while leaf.children:
            leaf = leaf.children[int(state[leaf.dim] >= leaf.cut)]
        dims = range(len(state))
        members = [s for s in self.window if all(self.inside(s, leaf, i) for i in dims)]
        room = len(self.concepts) != self.max_concepts
        if len(members) > self.M / 2 and leaf not in self.concepts and room:
            self.concepts.append(leaf)
        if len(members) > self.M and leaf in self.concepts:
            self.split(leaf, members)

    def split(self, leaf, members):
        candidates = []
        for d, (d_min, d_max) in enumerate(zip(leaf.low, leaf.high, strict=True)):
            d_low = d_min + 1 / 4 * (d_max - d_min)  # equation 3
            d_high = d_min + 3 / 4 * (d_max - d_min)  # equation 4
            for i in range(1, self.N + 1):
                x = d_low + (d_high - d_low) * (i / (self.N + 1))  # equation 5
                if d_max - d_min >= self.epsilon[d] and d_min < x < d_max:
                    m_a = sum(s[d] < x for s in members)
                    m_b = len(members) - m_a
                    candidates.append((abs(m_a - m_b), d, x, int(m_b > m_a)))  # equation 1
        if not candidates:
            return
        best = max(quality for quality, *_ in candidates)  # equation 2
        ties = [split for quality, *split in candidates if quality == best]
        leaf.dim, leaf.cut, heir = ties[self.rng.integers(len(ties))]
        leaf.children = lower, upper = Node(leaf.low, leaf.high), Node(leaf.low, leaf.high)
        lower.high[leaf.dim] = upper.low[leaf.dim] = leaf.cut
        self.concepts[self.concepts.index(leaf)] = leaf.children[heir]

    def similarities(self, state):
        """One minus equation 6, for each concept."""
        dims = range(len(state))
        return [sum(self.inside(state, c, i) for i in dims) / len(state) for c in self.concepts]

    def nearest(self, state):
        similarities = self.similarities(state)
        return similarities.index(max(similarities)) if similarities else -1
