"""The X-tree against the naive one, on random streams."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from xtree_ros import XTree
from xtree_ros.learners.xtree import tree as xtree

from helpers.naive_xtree import NaiveXTree


def stream(rng, kinds, length):
    """Drifting clusters in [0, 4], as continuous, whole-number or constant columns."""
    centres = rng.uniform(0, 4, (4, len(kinds)))
    which = (rng.integers(2, size=length) + np.arange(length) * 3 // length) % 4
    rows = rng.normal(centres[which], rng.choice([0.0, 0.05, 1.0])).clip(0, 4)
    for column, kind in zip(rows.T, kinds, strict=True):
        if kind != "continuous":
            column[:] = column.round() if kind == "whole" else 4.0
    return rows


def assert_same(tree, naive, probes):
    low, high = tree.concept_bounds()
    assert low.tolist() == [concept.low for concept in naive.concepts]
    assert high.tolist() == [concept.high for concept in naive.concepts]
    assert tree.transform(probes).tolist() == [naive.similarities(p) for p in probes.tolist()]
    assert tree.predict(probes).tolist() == [naive.nearest(p) for p in probes.tolist()]


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(
    seed=st.integers(0, 2**32),
    kinds=st.lists(st.sampled_from(["continuous", "whole", "constant"]), min_size=1, max_size=4),
    lifetime=st.integers(1, 60),
    max_members=st.integers(1, 15),
    split_candidates=st.sampled_from([1, 2, 7]),
    min_size=st.sampled_from([0.0, 0.1, 1.0, "per dimension"]),
    max_concepts=st.sampled_from([None, 1, 3, 8]),
    batch=st.sampled_from([1, 12, 60, 400]),
)
def test_agrees_with_the_naive_tree(tmp_path_factory, seed, kinds, min_size, batch, **options):
    rng = np.random.default_rng(seed)
    if min_size == "per dimension":
        min_size = rng.choice([0.0, 0.5, 2.0, 5.0], len(kinds)).tolist()
    options |= {"low": [0.0] * len(kinds), "high": [4.0] * len(kinds)}
    options |= {"min_size": min_size, "seed": seed}
    tree, naive = XTree(**options), NaiveXTree(**options)
    rows = stream(rng, kinds, 400)
    batches = np.split(rows, np.sort(rng.integers(401, size=400 // batch)))
    saved_at = rng.integers(len(batches))
    for number, part in enumerate(batches):
        buffer = part.copy()
        tree.partial_fit(buffer)
        buffer[:] = 0  # the caller may use its buffer again
        if number == saved_at:
            path = tmp_path_factory.getbasetemp() / "tree.npz"
            tree.save(path)
            tree = XTree.load(path)
    for row in rows.tolist():
        naive.learn(row)
    assert_same(tree, naive, rows[::5])
    assert_same(tree, naive, rows[:3])
    assert_same(tree, naive, rows[:9] * 1.5 - 1)  # some of these lie outside the bounds


def test_agrees_across_its_own_chunks(monkeypatch):
    monkeypatch.setattr(xtree, "CHUNK", 150)
    rows = stream(np.random.default_rng(3), ["continuous", "whole"], 2000)
    paper = XTree.PAPER | {"min_size": [0, 1]}
    naive = NaiveXTree([0, 0], [4, 4], **paper)
    for row in rows.tolist():
        naive.learn(row)
    assert len(naive.concepts) > 2
    assert_same(XTree([0, 0], [4, 4], **paper).partial_fit(rows), naive, rows)
