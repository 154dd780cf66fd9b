"""What SCENT does beyond the suite that all learners share."""

import doctest
from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from xtree_ros import ConceptEncoder, Scent
from xtree_ros.learners.scent import learner as scent_module
from xtree_ros.learners.scent import paper, variant, wins
from xtree_ros.learners.scent.tree import Tree

from helpers.scenes import walk

CORNERS = np.array([[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]])


def sixteen_clusters(seed=0, each=50):
    """Rows sorted by cluster, in four groups of four, and each row's cluster."""
    centres = (CORNERS[:, None] + 0.25 * CORNERS).reshape(16, 2)
    cluster = np.arange(16).repeat(each)
    return np.random.default_rng(seed).normal(centres[cluster], 0.04), cluster


def error(scent, rows):
    return ((rows - scent.prototypes()[scent.predict(rows)]) ** 2).sum(axis=1).mean()


def line_tree(ages=(9,) * 5):
    """On a line: the root has children at -4 and 4, and the second has children at 1 and 7."""
    centre = np.array([[0.0], [-4], [4], [1], [7]])
    return Tree(np.array([-1, 0, 0, 2, 2]), centre, np.array([-1, 0, -1, 1, 2]), np.array(ages))


def present(tree, values):
    rows = np.array(values, float)[:, None]
    return wins.compete(tree, rows, np.full(len(rows), 1 / len(rows)))


def test_the_search_stays_in_the_winning_branch():
    rows = np.array([[-0.5], [0.5], [9]])  # the first is nearest to node 3, in the other branch
    assert line_tree().winners(rows).tolist() == [1, 3, 4]
    assert line_tree().winners(rows, depth=1).tolist() == [1, 2, 2]


def test_the_variants_winners_move_to_the_mean_of_their_inputs():
    won = present(line_tree(), [-6, -4, 1, 3])
    assert_allclose(won.activity, [1, 0.5, 0.5, 0.5, 0])
    assert_allclose(variant.move(line_tree(), won).centre.ravel(), [-1.5, -5, 2, 2, 7])


def test_the_papers_winners_move_after_each_input():
    # The first input pulls node 2 so far that it loses the second, which it would have won.
    tree, won = paper.present(line_tree(), np.array([[104.0], [1.0]]))
    assert_allclose(tree.centre.ravel(), [4.99, -3.75, 9, 1, 11.85])
    assert_allclose(won.activity, [1, 2 / 3, 1 / 3, 0, 1 / 3])  # the newer input weighs more


def test_relative_activity_decides_who_grows():
    won = present(line_tree(), [-4] * 60 + [1] * 37 + [7] * 3)
    assert paper.most_active(line_tree(), won) == [1, 3]
    won = present(line_tree(), [-4] * 94 + [1] * 4 + [7] * 2)
    assert paper.most_active(line_tree(), won) == [1, 3, 4]


def test_tolerance_holds_two_thirds_at_the_root_and_shrinks_by_up_to_40_percent():
    # The tolerances are 5 at the root, then 3, and then 2.4, as node 2 holds only a third.
    won = present(line_tree(), [-4, -2, -1.1, -0.9, 5, 9.3, 9.5])
    assert_allclose(paper.within_tolerance(line_tree(), won), [5 / 7, 3 / 4, 1 / 3, 0, 2 / 3])


@pytest.mark.parametrize(("inputs", "parents"), [([-4.1, -3.9], [1, 1]), ([-0.1, -0.2], [0])])
def test_tolerance_decides_between_children_and_a_sibling(inputs, parents):
    tree, won = line_tree(), present(line_tree(), [*inputs, 1, 1, 3, 3])
    grown = paper.grow(tree, won, [1], paper.errors(tree, won), np.random.default_rng(0))
    assert grown.parent[5:].tolist() == parents
    assert not grown.age[5:].any()
    assert 0 < abs(grown.centre[-1, 0] + 4) < 0.05


def test_new_growth_that_saves_little_is_rejected_less_often_when_hot():
    tree, rng = line_tree([9, 9, 9, 0, 0]), np.random.default_rng(0)

    def rejected(values, temperature):
        won = present(tree, values)
        arguments = tree, won, paper.errors(tree, won), temperature, rng
        return np.mean([paper.is_rejected(*arguments) for _ in range(500)], axis=0)

    for temperature, chance in (1, 0.4), (0.5, 0.8), (0.1, 1):
        assert_allclose(
            rejected([-99, -1, 1, 7], temperature), [0, 0, 0, chance, chance], atol=0.06
        )
    assert not rejected([-5, -3, 1, 7], 0).any()


@pytest.mark.parametrize(("age", "chance"), [(0, 0), (1, 0.9), (10, 0.35), (60, 0)])
def test_an_idle_leaf_is_pruned_more_often_when_young_and_high_in_the_tree(age, chance):
    tree, rng = line_tree([age] * 5), np.random.default_rng(0)
    won = present(tree, [-4] * 4 + [1] * 4 + [7] * 92)
    pruned = np.mean([paper.is_pruned(tree, won, rng) for _ in range(500)], axis=0)
    assert_allclose(pruned, [0, chance, 0, 0, 0], atol=0.06)


def test_tentative_nodes_live_in_the_tree_for_an_epoch():
    rng, scent, sizes = np.random.default_rng(0), Scent(rules="paper"), []
    rows = rng.normal(size=(300, 40))  # so many columns that no split saves enough
    for _ in range(5):
        sizes.append(scent.learn_epoch(rows, temperature=0).n_concepts)
    assert sizes == [1, 2, 1, 2, 1]


def test_the_papers_rules_find_the_clusters():
    rows, cluster = sixteen_clusters()
    scent = Scent(rules="paper").fit(rows)
    assert len(set(zip(scent.predict(rows), cluster, strict=True))) == scent.n_concepts


def test_unknown_rules_are_named():
    with pytest.raises(ValueError, match="rules must be one of variant, paper, not 'Paper'"):
        Scent(rules="Paper")


def test_a_caller_can_pace_the_epochs_and_raise_the_budget():
    (rows, cluster), scent = sixteen_clusters(), Scent(max_concepts=4)
    for _ in range(10):
        scent.learn_epoch(rows, 0.2)
    serials = scent.serials()
    scent.set_budget(16)
    resumed = Scent.from_state(scent.state())
    assert_array_equal(Scent.from_state(scent.state()).learn_epoch([], 1).serials(), serials)
    for _ in range(30):
        assert_array_equal(*(s.learn_epoch(rows, 0.2).prototypes() for s in (scent, resumed)))
    assert len(serials) == 4
    assert len(set(zip(scent.predict(rows), cluster, strict=True))) == scent.n_concepts == 16


@pytest.mark.parametrize(("leaf", "concepts"), [(1, [-1, 1, 2]), (3, [-1, 0, 2])])
def test_an_only_child_takes_its_parents_place(leaf, concepts):
    tree = line_tree().without([leaf])
    assert (tree.parent.tolist(), tree.concept.tolist()) == ([-1, 0, 0], concepts)


@pytest.mark.parametrize("seed", range(5))
def test_the_tree_mirrors_groups_of_clusters(seed):
    rows, cluster = sixteen_clusters(seed)
    scent = Scent(seed).fit(rows)
    top, leaf = scent.predict(rows, depth=1), scent.predict(rows)
    assert len(set(zip(top, cluster // 4, strict=True))) == len(set(top)) == 4
    assert len(set(zip(leaf, cluster, strict=True))) == scent.n_concepts
    assert min(Counter(scent.hierarchy().parent[1:]).values()) >= 2
    assert_array_equal(scent.hierarchy().concept[scent.predict(rows, depth=99)], leaf)


def test_a_square_is_covered_almost_as_well_as_by_a_grid():
    rows = np.random.default_rng(0).random((20_000, 2))
    scent = Scent().fit(rows[np.argsort(rows[:, 0])])
    assert error(scent, rows) < 1.2 / (6 * scent.n_concepts)


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize(("scale", "offset"), [(1e-100, 0), (1e100, 0), (0.37, -1e5), (7.1, 3.3)])
@pytest.mark.parametrize("lattice", [False, True])
def test_scale_and_offset_do_not_matter(method, scale, offset, lattice):
    rng = np.random.default_rng(0)
    rows = rng.integers(4, size=(1200, 3)) if lattice else rng.normal(size=(1200, 3))
    moved = rows * scale + offset
    plain, other = (getattr(Scent(), method)(data) for data in (rows, moved))
    assert_array_equal(plain.predict(rows), other.predict(moved))
    assert_allclose(plain.transform(rows), other.transform(moved), atol=1e-6)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (10, 2), (10, 500)])
def test_each_of_a_few_rows_becomes_a_concept(shape):
    rows = np.random.default_rng(0).normal(size=shape)
    scent = Scent().fit(rows.repeat(3, axis=0))
    assert scent.n_concepts == len(rows)
    assert_allclose(scent.prototypes()[scent.predict(rows)], rows)


def test_an_outlier_gets_one_concept_and_spoils_nothing():
    rows, cluster = sixteen_clusters()
    scent = Scent().fit([*rows, [1e6, 1e6]])
    assert len(set(zip(scent.predict(rows), cluster, strict=True))) == scent.n_concepts - 1


def test_a_tree_fitted_to_few_rows_outlasts_a_few_more():
    assert Scent().fit(np.eye(3)).partial_fit(np.eye(3)).n_concepts == 3


def test_fit_forgets_and_a_stream_can_follow_it(tmp_path):
    rows, _ = sixteen_clusters()
    scent = Scent().fit(np.eye(5))
    old = set(scent.serials())
    assert_array_equal(scent.fit(rows).prototypes(), Scent().fit(rows).prototypes())
    assert not old & set(scent.serials())
    scent.save(tmp_path / "model.npz")
    later = np.random.default_rng(0).normal(9, 1, (8000, 2))
    loaded = Scent.load(tmp_path / "model.npz").partial_fit(later)
    assert_array_equal(loaded.prototypes(), scent.partial_fit(later).prototypes())
    assert error(scent, later) < 0.4


@pytest.mark.parametrize(
    ("rows", "message"),
    [([], "at least one row"), ([[0, np.nan]], "column 1 is NaN"), ([[1e200]], "outside")],
)
def test_a_refused_fit_keeps_the_tree(rows, message):
    scent = Scent().fit(np.eye(3))
    with pytest.raises(ValueError, match=message):
        scent.fit(rows)
    assert scent.n_concepts == 3


def test_a_steady_stream_freezes_the_tree_and_a_new_one_thaws_it():
    rng, scent = np.random.default_rng(0), Scent()
    revision = scent.partial_fit(rng.normal(size=(300_000, 2))).revision
    assert scent.partial_fit(rng.normal(size=(700_000, 2))).revision == revision
    elsewhere, vacancies = rng.normal(12, 3, (250_000, 2)), 0
    for _ in range(50):  # until the first stream has left the window
        vacancies += scent.partial_fit(elsewhere).n_ids - scent.n_concepts
    assert vacancies
    assert error(scent, elsewhere) < 1.2 * error(Scent().fit(elsewhere), elsewhere)


def test_a_long_constant_start_does_no_harm():
    rows = np.random.default_rng(0).normal(size=(900_000, 2))
    assert error(Scent().partial_fit(np.zeros((300_000, 2))).partial_fit(rows), rows) < 0.3


def test_a_concept_that_drifts_away_gets_a_new_serial():
    rng, scent, born, furthest = np.random.default_rng(0), Scent(max_concepts=6), {}, 0
    for step in range(300):
        scent.partial_fit(rng.normal(step / 10, 1, (64, 1)))
        for concept, serial in enumerate(scent.serials()):
            point = scent.prototypes()[concept]
            if serial not in born:  # the search may pass over a newborn at its own centre
                born[serial] = point if serial > 1 and scent.predict([point]) == concept else None
            elif born[serial] is not None:
                assert scent.predict([born[serial]]) == concept
                furthest = max(furthest, abs(point - born[serial])[0])
    assert furthest > 0.3


def test_the_encoder_learns_and_resumes_with_scent(tmp_path):
    frames, encoder = walk(12), ConceptEncoder(learner="scent", max_concepts=48)
    for frame in frames[:-1]:
        encoder.process(frame)
    assert encoder.n_concepts > 36
    encoder.save(tmp_path / "model.npz")
    vector = ConceptEncoder.load(tmp_path / "model.npz").process(frames[-1]).vector
    assert_array_equal(vector, encoder.process(frames[-1]).vector)
    assert vector.sum() == pytest.approx(1)


def test_the_docstring_example():
    result = doctest.testmod(scent_module)
    assert result.attempted
    assert not result.failed
