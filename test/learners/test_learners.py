"""One suite of checks that every learner passes."""

import contextlib
import copy
import json
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from xtree_ros import Scent, XTree
from xtree_ros.storage import model_file
from xtree_ros.storage.model_file import ModelFileError

from helpers.clusters import purity
from helpers.paths import MODELS

WIDTH = 3
LEARNERS = {
    "xtree": lambda **options: XTree([0] * WIDTH, [1] * WIDTH, 400, 30, 5, 0.01, **options),
    "scent": Scent,
    "paper": partial(Scent, rules="paper"),
}


@pytest.fixture(params=LEARNERS)
def make(request):
    return LEARNERS[request.param]


def stream(count, seed=0):
    """Rows from six clusters; each seed has other clusters."""
    rng = np.random.default_rng(seed)
    centres = rng.uniform(0.1, 0.9, (6, WIDTH))
    return rng.normal(rng.choice(centres, count), 0.03).clip(0, 1)


def contents(state):
    arrays = {name: (array.shape, array.tobytes()) for name, array in state.arrays.items()}
    return json.dumps(state.values, sort_keys=True), arrays


def check_consistent(learner, rows):
    """Check that all the ways of asking about the concepts agree."""
    serials, (parent, concept) = learner.serials(), learner.hierarchy()
    (live,) = serials.nonzero()
    assert (len(serials), len(live)) == (learner.n_ids, learner.n_concepts)
    assert len(set(serials[live])) == len(live)
    assert learner.prototypes().shape == (learner.n_ids, WIDTH)
    assert parent[0] == -1
    assert all(0 <= above < node for node, above in enumerate(parent[1:], 1))
    assert sorted(concept[concept >= 0]) == list(live)
    assert (concept[parent[1:]] == -1).all()
    similarity, nearest = learner.transform(rows), learner.predict(rows)
    assert similarity.shape == (len(rows), learner.n_ids)
    assert ((similarity >= 0) & (similarity <= 1)).all()
    assert not similarity[:, serials == 0].any()
    assert_array_equal(nearest, similarity.argmax(axis=1) if len(live) else -1)


def test_a_new_learner_has_no_concept(make):
    learner = make().partial_fit(np.zeros((0, WIDTH))).partial_fit([])
    assert learner.n_concepts == 0
    assert learner.predict(stream(2)).tolist() == [-1, -1]
    assert learner.transform(stream(2)).shape == (2, 0)
    assert learner.hierarchy().concept.tolist() == [-1]


def test_no_rows_get_no_answers(make):
    learner = make().partial_fit(stream(500))
    assert learner.predict([]).shape == (0,)
    assert learner.transform([]).shape == (0, learner.n_ids)


@pytest.mark.parametrize("seed", range(3))
def test_answers_stay_consistent_as_the_stream_changes(make, seed):
    learner = make(seed=seed)
    for part in range(8):
        learner.partial_fit(stream(1500, seed=part // 2))
        check_consistent(learner, stream(200, seed=part))


def test_separate_clusters_get_separate_concepts(make):
    rng = np.random.default_rng(0)
    source = rng.integers(3, size=3000)
    rows = rng.normal(np.array([0.2, 0.5, 0.8])[source, None], 0.02, (3000, WIDTH))
    assert purity(source, make().partial_fit(rows).predict(rows)) > 0.98


def test_asking_changes_nothing(make):
    learner, rows = make().partial_fit(stream(1000)), stream(100, seed=1)
    before = contents(learner.state()), learner.revision
    answers = learner.predict(rows), learner.transform(rows), learner.prototypes()
    for answer in (*answers, learner.serials(), *learner.hierarchy()):
        answer.fill(0)
    assert (contents(learner.state()), learner.revision) == before
    assert_array_equal(rows, stream(100, seed=1))


def test_a_row_gets_the_same_answer_alone(make):
    learner, rows = make().partial_fit(stream(2000)), stream(50)
    assert_array_equal([learner.predict([row])[0] for row in rows], learner.predict(rows))
    assert_allclose([learner.transform([row])[0] for row in rows], learner.transform(rows))


@pytest.mark.parametrize("batch", [1, 7, 256, 2999])
def test_batches_do_not_matter_even_in_a_reused_buffer(make, batch):
    rows, learner, buffer = stream(4000), make(), np.empty((batch, WIDTH))
    for part in np.split(rows, range(batch, len(rows), batch)):
        buffer[: len(part)] = part
        learner.partial_fit(buffer[: len(part)])
    assert contents(learner.state()) == contents(make().partial_fit(rows).state())


def test_the_seed_decides(make):
    states = [make(seed=seed).partial_fit(stream(2000)).prototypes().tolist() for seed in (1, 1, 2)]
    assert states[0] == states[1] != states[2]


@pytest.mark.parametrize("pause", [0, 1, 3, 700, 5001])
def test_saving_and_loading_does_not_matter(make, pause, tmp_path):
    rows, learner = stream(7000), make(seed=3, max_concepts=20)
    learner.partial_fit(rows[:pause]).save(tmp_path / "model.npz")
    loaded = type(learner).load(tmp_path / "model.npz").partial_fit(rows[pause:])
    assert contents(loaded.state()) == contents(learner.partial_fit(rows[pause:]).state())
    assert_array_equal(loaded.transform(rows), learner.transform(rows))


def test_learning_leaves_a_snapshot_alone(make):
    learner = make().partial_fit(stream(700))
    snapshot = learner.state()
    before = contents(snapshot)
    learner.partial_fit(stream(3000, seed=1))
    type(learner).from_state(snapshot).partial_fit(stream(3000, seed=2))
    assert contents(snapshot) == before


def test_the_revision_shows_every_change(make):
    learner, probe, answers = make(), stream(30), {}
    for part in np.split(stream(3000), 150):
        now = learner.partial_fit(part).transform(probe)
        assert_array_equal(answers.setdefault(learner.revision, now), now)
    assert len(answers) > 5


def test_a_serial_never_moves_or_comes_back(make):
    learner, place, retired = make(max_concepts=12), {}, set()
    for part in range(60):
        serials = learner.partial_fit(stream(300, seed=part // 15)).serials().tolist()
        assert not retired & set(serials)
        for concept, serial in enumerate(serials):
            assert not serial or place.setdefault(serial, concept) == concept
        retired |= place.keys() - set(serials)


@pytest.mark.parametrize("budget", [1, 2, 5])
def test_the_budget_is_used_and_kept(make, budget):
    learner = make(max_concepts=budget)
    for seed in range(4):
        assert learner.partial_fit(stream(1500, seed)).n_concepts == budget


def test_the_budget_may_grow_but_not_lose_concepts(make):
    learner, rows = make(max_concepts=3).partial_fit(stream(1500)), stream(100)
    before = learner.transform(rows)
    with pytest.raises(ValueError, match="max_concepts must be a whole number from 3"):
        learner.set_budget(2)
    learner.set_budget(5)
    assert_array_equal(learner.transform(rows), before)
    loaded = type(learner).from_state(learner.state())
    states = [contents(each.partial_fit(stream(3000)).state()) for each in (learner, loaded)]
    assert states[0] == states[1]
    assert learner.n_concepts == 5


def test_memory_is_bounded(make):
    learner, rows, sizes = make(max_concepts=16), stream(100_000), []
    for _ in range(4):
        sizes.append(sum(a.nbytes for a in learner.partial_fit(rows).state().arrays.values()))
    assert max(sizes) < 1.1 * sizes[0] < rows.nbytes / 5


def test_duplicates_and_constant_columns_are_ordinary(make):
    points = [[0.1, 0.7, 0.1], [0.9, 0.7, 0.9]]
    learner = make().partial_fit(points * 1000)
    assert sorted(learner.predict(points)) == [0, 1]
    assert learner.transform(points).max(axis=1).tolist() == [1, 1]
    check_consistent(learner, stream(20))


@pytest.mark.parametrize("method", ["partial_fit", "predict", "transform"])
@pytest.mark.parametrize(
    ("last_row", "message"),
    [
        ([0.5, np.nan, 0.5], "row 600, column 1 is NaN"),
        ([0.5, 0.5, np.inf], "row 600, column 2 is inf"),
        ([0.5, "tile", 0.5], "row 600, column 1 is 'tile'"),
        ([0.5, 0.5], "row 600 has 2 columns, expected 3"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_learned(make, method, last_row, message):
    learner = make().partial_fit(stream(500))
    before = contents(learner.state())
    with pytest.raises(ValueError, match=message):
        getattr(learner, method)([*stream(600).tolist(), last_row])
    assert contents(learner.state()) == before


@pytest.mark.parametrize("options", [{"seed": -1}, {"seed": "one"}, {"max_concepts": 0}])
def test_a_bad_setting_is_named(make, options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} must be a whole number"):
        make(**options)


@pytest.mark.parametrize("kind", [XTree, Scent])
def test_a_learner_of_format_1_gives_the_answers_that_it_gave(kind):
    """Release 0.1.0 made these files, and they must never be made again."""
    learner = kind.load(MODELS / f"format1-bare-{kind.kind}.npz")
    with np.load(MODELS / f"format1-bare-{kind.kind}-answers.npz") as answers:
        probes = answers["probes"]
        assert_array_equal(learner.predict(probes), answers["nearest"])
        assert_allclose(learner.transform(probes), answers["similarity"], rtol=1e-12)
        assert_array_equal(learner.serials(), answers["serials"])
        check_consistent(learner.partial_fit(answers["later"]), probes)
        if kind is XTree:  # it also goes on learning as it would have, with its old settings
            assert_array_equal(learner.transform(probes), answers["similarity_later"])


def test_one_learner_refuses_the_others_file(tmp_path):
    Scent().save(tmp_path / "model.npz")
    with pytest.raises(ModelFileError, match="kind 'scent', not 'xtree'"):
        XTree.load(tmp_path / "model.npz")


def mutated(state, rng):
    """Change one value, one cell or one shape."""
    state = copy.deepcopy(state)
    name = rng.choice(list(state.arrays))
    array, how = state.arrays[name], rng.integers(5)
    if how == 0:
        values = state.values
        while isinstance(values[key := rng.choice(list(values))], dict) and values[key]:
            values = values[key]
        values[key] = [None, "x", -1, 0, 1, 0.5, 10**6, 2**61, 10**30, float("nan")][
            rng.integers(10)
        ]
    elif how == 1:
        state.arrays[name] = [array[:0], array[1:], array[::-1], array[..., :1]][rng.integers(4)]
    else:
        extremes = [1e300, 1e140, 1e-320, np.nan] if array.dtype.kind == "f" else [2**62, 2]
        array.flat[rng.integers(array.size)] = rng.choice([-1, 0, 1, array.flat[-1], *extremes])
    return state


@pytest.mark.filterwarnings("error")
def test_a_mutated_file_is_refused_or_works(make, tmp_path):
    learner, rng, path = make().partial_fit(stream(900)), np.random.default_rng(0), tmp_path / "m"
    loaded = []
    for _ in range(120):
        model_file.write(path, mutated(learner.state(), rng))
        with contextlib.suppress(ModelFileError):
            loaded.append(type(learner).load(path))
    assert 0 < len(loaded) < 120
    for survivor in loaded:
        check_consistent(survivor, stream(20))
        check_consistent(survivor.partial_fit(stream(400, seed=1)), stream(20))
