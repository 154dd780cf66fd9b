"""The estimators, as a scikit-learn user meets them."""

import pickle
from importlib.util import find_spec

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from xtree_ros import XTree

from helpers.clusters import aligned_blobs, purity

if INSTALLED := bool(find_spec("sklearn") and find_spec("pandas")):
    import pandas as pd
    from sklearn import datasets
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.metrics import adjusted_rand_score
    from sklearn.model_selection import GridSearchCV
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.utils import estimator_checks

    from xtree_ros import estimators
    from xtree_ros.estimators import ScentClustering, XTreeClustering


@pytest.fixture(autouse=True)
def extra():
    if not INSTALLED:
        pytest.skip("needs the pip extra `estimators`")


@pytest.fixture(params=["XTreeClustering", "ScentClustering"])
def make(request, extra):
    return getattr(estimators, request.param)


def robot_log(count=900):
    """Three situations, in columns of each kind that pandas has."""
    rng = np.random.default_rng(0)
    situation = rng.integers(3, size=count)
    columns = {
        "speed": rng.normal(np.take([1.4, 0.6, 0.1], situation), 0.04),
        "floor": pd.Categorical(np.take(["tile", "gravel", "carpet"], situation)),
        "bumper": situation == 2,
        "driver": np.array(["planner", None, "planner"])[situation],
    }
    return pd.DataFrame(columns), situation


@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_own_checks_pass(make):
    estimator = make()
    estimator_checks.check_estimator(estimator)
    estimator_checks.check_dataframe_column_names_consistency(make.__name__, estimator)
    estimator_checks.check_transformer_get_feature_names_out_pandas(make.__name__, estimator)


@pytest.mark.parametrize("width", [2, 3, 9])
def test_the_defaults_separate_groups_that_share_coordinates(make, width):
    rows, groups = aligned_blobs(width)
    assert purity(groups, make().fit_predict(rows)) > 0.95


@pytest.mark.parametrize("name", ["iris", "wine"])
def test_the_defaults_find_the_classes_of_real_data(make, name):
    rows, classes = getattr(datasets, f"load_{name}")(return_X_y=True)
    bare = XTree(rows.min(axis=0), rows.max(axis=0)).partial_fit(rows)
    for labels in make().fit_predict(rows), bare.predict(rows):
        assert purity(classes, labels) > 0.75
        assert len(set(labels)) <= 16


def test_an_outlier_and_a_constant_column_spoil_nothing(make):
    rows, groups = aligned_blobs(3)
    rows[0, 0], rows[:, 2] = 1e6, 7
    assert purity(groups, make().fit_predict(rows)) > 0.95


def test_a_grid_search_over_a_pipeline_finds_the_number_of_groups(make):
    rows, _ = datasets.make_blobs(300, 4, centers=3, random_state=2)
    budget = f"{make.__name__.lower()}__max_concepts"
    search = GridSearchCV(make_pipeline(StandardScaler(), make()), {budget: [1, 2, 3]}, cv=2)
    assert search.fit(rows).best_params_ == {budget: 3}
    assert search.cv_results_["mean_test_score"][0] == pytest.approx(0)


def test_reordered_columns_are_refused(make):
    table = pd.DataFrame(aligned_blobs(2, 100)[0], columns=["x", "y"])
    with pytest.raises(ValueError, match="same order"):
        make().fit(table).predict(table[["y", "x"]])


@pytest.mark.parametrize("batch", [1, 40, 700])
def test_a_stream_needs_no_bounds_however_it_is_cut(make, batch):
    (rows, groups), model = aligned_blobs(2, 700), make()
    for start in range(0, len(rows), batch):
        model.partial_fit(rows[start : start + batch] * [1000, 1])
    assert purity(groups, model.predict(rows * [1000, 1])) > 0.95


def test_a_stream_may_leave_its_first_range_and_bring_new_categories():
    table, _ = robot_log()
    model = XTreeClustering().partial_fit(table)
    later = table[:200].assign(speed=lambda t: t.speed / 9 + 5, floor="ice", bumper=False)
    assert model.transform(later).max() < 1
    before, held = model.predict(table), model.learner_
    assert not set(model.partial_fit(later).labels_) & set(before)
    assert held is model.learner_
    assert_array_equal(model.predict(table), before)
    assert "floor is ice" in model.describe()[model.labels_[0]]


def test_mixed_columns_are_taken_as_they_are_and_described():
    table, situation = robot_log()
    model = pickle.loads(pickle.dumps(XTreeClustering().fit(table)))
    assert table.equals(robot_log()[0])
    assert model.n_clusters_ <= 4
    assert purity(situation, model.labels_) == 1
    words = [
        model.describe()[np.bincount(model.labels_[situation == s]).argmax()] for s in range(3)
    ]
    assert words[0].endswith("floor is tile and bumper is False and driver is planner")
    assert words[1].endswith("floor is gravel and bumper is False and driver is missing")
    assert words[2].endswith("floor is carpet and bumper is True and driver is planner")
    retyped = table.astype({"floor": pd.CategoricalDtype(["ice", "tile", "gravel", "carpet"])})
    assert_array_equal(model.predict(retyped), model.labels_)
    with pytest.raises(ValueError, match="same order"):
        model.predict(table.iloc[:, ::-1])


def test_a_description_of_numbers_selects_the_clusters_rows():
    table = datasets.load_iris(as_frame=True).data.set_axis(list("abcd"), axis=1)
    model = XTreeClustering().fit(table)
    inside = model.transform(table) == 1
    described = np.transpose([table.eval(words) for words in model.describe()])
    assert (described == inside).mean() > 0.99  # the edges are rounded


def test_columns_that_cannot_be_used_are_named():
    table, _ = robot_log(50)
    with pytest.raises(ValueError, match="column 'when' holds times"):
        XTreeClustering().fit(table.assign(when=pd.Timestamp(2020, 1, 1)))
    with pytest.raises(ValueError, match="column 'speed' has missing values"):
        XTreeClustering().fit(table.assign(speed=np.nan))
    with pytest.raises(ValueError, match="column 'floor' holds categories"):
        ScentClustering().fit(table)


def test_finding_one_cluster_is_said():
    with pytest.warns(ConvergenceWarning, match="fewer than two clusters"):
        XTreeClustering(**XTree.PAPER).fit(datasets.load_digits().data[:100, :20])


def test_cluster_centres_are_in_the_columns_own_units():
    rows = np.array([[0, 1000], [1, 5000]] * 10)
    centres = ScentClustering(rescale=True).fit(rows).cluster_centers_
    assert_allclose(sorted(centres.tolist()), rows[:2], atol=1e-9)


def three_groups(count=600):
    rng = np.random.default_rng(5)
    groups = rng.integers(3, size=count)
    speed, current = rng.normal(groups, 0.05), rng.normal(1000 + 2000 * groups, 100)
    return pd.DataFrame({"speed": speed, "current": current}), groups, rng


@pytest.mark.parametrize(
    "column",
    [
        lambda rng: [f"run {index}" for index in range(600)],
        lambda rng: rng.choice([f"site {index}" for index in range(50)], 600),
        lambda rng: rng.choice(list("abcde"), 600),
        lambda rng: rng.random(600) < 0.5,
        lambda rng: np.arange(600),
    ],
    ids=["id", "site", "shift", "flag", "row number"],
)
def test_an_unrelated_column_does_not_split_the_groups(column):
    table, groups, rng = three_groups()
    table = table.assign(kind=[f"kind {group}" for group in groups], other=column(rng))
    model = XTreeClustering().fit(table)
    assert adjusted_rand_score(groups, model.labels_) == 1
    assert all("kind is" in words and "other" not in words for words in model.describe())


def test_new_ids_change_nothing_in_a_stream():
    table, groups, _ = three_groups(1200)
    table["id"] = [f"run {index}" for index in range(1200)]
    model = XTreeClustering().fit(table[:600])
    assert model.transform(table[600:]).max(axis=1).mean() > 0.95
    assert adjusted_rand_score(groups[600:], model.partial_fit(table[600:]).labels_) == 1


def test_categories_alone_are_clustered_although_nothing_goes_with_them():
    model = XTreeClustering().fit(pd.DataFrame({"floor": ["tile", "carpet"] * 50}))
    assert sorted(model.describe()) == ["floor is carpet", "floor is tile"]


@pytest.mark.parametrize("make", [lambda: XTreeClustering(), lambda: ScentClustering(3)])
@pytest.mark.parametrize("count", [1, 12])
def test_a_marker_for_no_reading_does_not_disturb_the_other_rows(make, count):
    table, groups, _ = three_groups()
    table.iloc[:count, 0] = table.iloc[count : 2 * count, 1] = -9999
    labels = make().fit_predict(table)
    assert adjusted_rand_score(groups[2 * count :], labels[2 * count :]) > 0.97


@pytest.mark.parametrize("make", [lambda: XTreeClustering(), lambda: ScentClustering(4)])
def test_a_small_group_far_from_the_rest_is_a_cluster(make):
    table, _, rng = three_groups()
    table.iloc[:48, 0] = rng.normal(500, 0.05, 48)
    table.iloc[:48, 1] = rng.normal(3000, 100, 48)
    labels = make().fit_predict(table)
    assert not set(labels[:48]) & set(labels[48:])


@pytest.mark.parametrize("make", [lambda: XTreeClustering(), lambda: ScentClustering(2)])
def test_a_stray_word_among_numbers_is_named(make):
    table, _, _ = three_groups()
    table["speed"] = [*map(str, table["speed"][1:]), "?"]
    with pytest.raises(ValueError, match=r"column 'speed' holds numbers, but also '\?'"):
        make().fit(table)


@pytest.mark.parametrize("make", [lambda: XTreeClustering(), lambda: ScentClustering(3)])
def test_numbers_that_were_read_as_text_are_numbers(make):
    table, _, _ = three_groups()
    assert_array_equal(make().fit_predict(table.astype(str)), make().fit_predict(table))
    with pytest.raises(ValueError, match=r"column 'speed' holds numbers, but also '.*,"):
        make().fit(table.assign(speed=table["speed"].astype(str).str.replace(".", ",")))
