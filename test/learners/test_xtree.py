"""The X-tree's rules, on cases small enough to work out by hand."""

import doctest

import numpy as np
import pytest

from xtree_ros import XTree
from xtree_ros.learners.xtree import tree as xtree

from helpers.clusters import aligned_blobs, purity


def small_tree(**options):
    small = {"lifetime": 10, "max_members": 4, "split_candidates": 1, "min_size": 0}
    return XTree([0], [8], **small | options)


def bounds(tree):
    return np.hstack(tree.concept_bounds()).tolist()


def test_a_leaf_becomes_a_concept_and_then_splits_once_per_arrival():
    tree = small_tree()
    assert tree.partial_fit([[7], [7]]).predict([[7]]).tolist() == [-1]
    assert bounds(tree.partial_fit([[7]])) == [[0, 8]]
    assert bounds(tree.partial_fit([[7], [1]])) == [[4, 8]]
    assert bounds(tree.partial_fit([[7]])) == [[6, 8]]
    assert bounds(tree.partial_fit([[1], [1]])) == [[6, 8], [0, 4]]
    assert tree.traversal_distance(0, 1) == tree.traversal_distance(1, 0) == 3
    assert tree.traversal_distance(1, 1) == 0
    with pytest.raises(ValueError, match="concept id"):
        tree.traversal_distance(0, 2)


def test_members_expire():
    assert bounds(small_tree(lifetime=4).partial_fit([[7]] * 50)) == [[0, 8]]


def test_an_endless_lifetime_takes_only_the_memory_of_the_rows():
    assert bounds(small_tree(lifetime=10**12, min_size=4).partial_fit([[7]] * 50)) == [[6, 8]]


def test_the_lower_child_keeps_the_id_on_a_tie():
    assert bounds(small_tree(max_members=3).partial_fit([[1], [7], [1], [7]])) == [[0, 4]]


def test_the_upper_bound_belongs_to_the_tree():
    tree = small_tree(min_size=2).partial_fit([[8]] * 20)
    assert bounds(tree) == [[7, 8]]
    assert tree.transform([[8], [7], [6.9]]).tolist() == [[1], [1], [0]]


def test_repeated_values_stop_splitting_where_floating_point_ends():
    tree = small_tree().partial_fit([[3]] * 200)
    assert bounds(tree) == [[3, np.nextafter(3, 4)]]


def test_a_value_outside_the_bounds_matches_no_box_and_is_not_learned():
    tree = XTree(0, [1, 1]).partial_fit([[1, 1]] * 30)
    assert tree.transform([[1, 1], [1 + 1e-9, 1], [-3, 7]]).tolist() == [[1], [0.5], [0]]
    assert tree.predict([[1 + 1e-9, 1]]).tolist() == [0]
    with pytest.raises(ValueError, match=r"row 1, column 0 is 1.5, outside \[0.0, 1.0\]"):
        tree.partial_fit([[0.5, 0.5], [1.5, 0.5]])


def test_wider_bounds_stretch_the_outer_boxes_and_admit_new_rows():
    tree = small_tree(min_size=4).partial_fit([[7]] * 20)
    with pytest.raises(ValueError, match=r"column 0 must include \[0.0, 8.0\]"):
        tree.widen([1], [20])
    revision = tree.revision
    tree.widen(-8, 9)
    assert bounds(tree) == [[6, 9]]
    assert tree.revision > revision
    assert bounds(tree.partial_fit([[-5]]).partial_fit([[-5]] * 2)) == [[6, 9], [-8, 4]]


def test_new_parameters_apply_to_the_next_rows_and_bad_ones_change_nothing():
    tree = small_tree(min_size=4).partial_fit([[7]] * 20)
    with pytest.raises(ValueError, match="min_size"):
        tree.set_parameters(lifetime=3, min_size=-1)
    tree.set_parameters(min_size=2)
    assert bounds(tree) == [[6, 8]]
    assert bounds(tree.partial_fit([[7]])) == [[7, 8]]


@pytest.mark.parametrize("width", [2, 3, 9])
def test_the_defaults_separate_groups_that_share_coordinates(width):
    rows, groups = aligned_blobs(width)
    assert purity(groups, XTree(0, [1] * width).partial_fit(rows).predict(rows)) > 0.95


@pytest.mark.parametrize("value", [0, 0.3])
def test_repeated_rows_make_a_small_tree(value):
    tree = XTree(0, [1] * 27).partial_fit(np.full((60_000, 27), value))
    assert tree.n_concepts == 1
    assert tree.n_nodes < 27 * 8


@pytest.mark.parametrize("method", ["partial_fit", "predict", "transform"])
@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([[0.5, 0.5]] * 90 + [[0.5, np.nan]], "row 90, column 1 is NaN"),
        ([[np.nan, 0.5]], "row 0, column 0 is NaN"),
        ([[0.5, -np.inf]], "row 0, column 1 is -inf"),
        ([[0.5, 0.5, 0.5]], "row 0 has 3 columns, expected 2"),
        ([[0.5, 0.5], [0.5]], "row 1 has 1 columns, expected 2"),
        ([[0.5, "mint"]], "row 0, column 1 is 'mint'"),
        ([0.5, 0.5], r"single row as \[row\]"),
    ],
)
def test_bad_rows_are_named_and_change_nothing(method, rows, message):
    tree = XTree([0, 0], [1, 1]).partial_fit(np.random.default_rng(0).random((60, 2)))
    before = tree.state()
    with pytest.raises(ValueError, match=message):
        getattr(tree, method)(rows)
    assert tree.state().values == before.values
    np.testing.assert_equal(tree.state().arrays, before.arrays)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"high": [1, 1, 1]}, "low needs one number per dimension"),
        ({"high": [1, -1]}, "column 1 needs finite bounds"),
        ({"high": [np.inf, 1]}, "column 0 needs finite bounds"),
        ({"min_size": [1, 1, 1]}, "min_size needs one number per dimension"),
        ({"min_size": -1}, "min_size"),
        ({"lifetime": 0}, "lifetime"),
        ({"max_members": 2.5}, "max_members"),
        ({"max_concepts": 0}, "max_concepts"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        XTree(**{"low": [0, 0], "high": [1, 1], **options})


def test_the_docstring_example():
    result = doctest.testmod(xtree)
    assert result.attempted
    assert not result.failed
