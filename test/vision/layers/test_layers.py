"""Light, settling, colours and scenes, and settings that change for a saved model."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from xtree_ros import ConceptEncoder
from xtree_ros.vision.layers.pooling import Labels
from xtree_ros.vision.resume import resume

from helpers.paths import MODELS
from helpers.scenes import noisy, walk

QUICK = {"settle_frames": 30, "max_keyframes": 0}
FRAMES = walk(60, step=0.1)


def stripes(count, seed=0):
    rng = np.random.default_rng(seed)
    return [cv2.resize(rng.integers(0, 256, (1, 24), np.uint8), (160, 120)) for _ in range(count)]


def painted(frames):
    """Paint the upper left of each frame red and its floor green."""
    paint = np.full((120, 160, 3), 0.7)
    paint[:70, :60], paint[90:] = (0.3, 0.4, 0.8), (0.45, 0.7, 0.45)
    return [(frame[..., None] * paint).astype(np.uint8) for frame in frames]


def trained(frames=FRAMES, **settings):
    encoder = ConceptEncoder(**QUICK | settings)
    for frame in frames:
        encoder.process(frame)
    return encoder


def look(encoder, frame):
    return encoder.process(frame, learn=False)


def moved(before, after):
    return abs(before - after).sum() / 2


def test_dim_light_moves_little_of_the_vector():
    def by_dimming(encoder):
        pairs = ((frame, (0.4 * frame).astype(np.uint8)) for frame in FRAMES[::6])
        return np.mean([moved(*(look(encoder, f).vector for f in pair)) for pair in pairs])

    assert by_dimming(trained()) < 0.05
    assert by_dimming(trained(normalise_light=False)) > 0.15


@pytest.mark.parametrize("learner", ["xtree", "scent"])
def test_settled_concepts_hold_still_and_leave_some_budget(learner):
    encoder = trained(FRAMES[:29], learner=learner, max_concepts=40)
    assert not encoder.settled
    labels, serials = encoder.process(FRAMES[29]).labels, encoder.patches.serials()
    for frame in walk(80, seed=1, step=0.1):
        assert encoder.process(frame).learned and encoder.settled
    assert_array_equal(look(encoder, FRAMES[29]).labels, labels)
    assert_array_equal(encoder.patches.serials(), serials)
    assert 1 < encoder.n_concepts < 40


def test_a_parked_robot_does_not_settle():
    rng = np.random.default_rng(0)
    assert not trained([noisy(FRAMES[0], 2, rng) for _ in range(60)]).settled


def test_new_surroundings_add_concepts_and_a_changed_meaning_gets_a_new_serial():
    encoder = trained(stripes(35))
    count, serials, probe = encoder.n_concepts, encoder.patches.serials(), FRAMES[-1]
    before, settled = look(encoder, probe).labels, []
    for frame in FRAMES:
        encoder.process(frame)
        settled.append(encoder.settled)
    assert settled[0] and not all(settled) and settled[-1]
    assert encoder.n_concepts > count + 20
    after = look(encoder, probe).labels
    (kept,) = (encoder.patches.serials()[:count] == serials).nonzero()
    assert np.mean(before != after) > 0.3
    assert np.mean((before != after) & (np.isin(before, kept) | np.isin(after, kept))) < 0.005
    assert len(set(encoder.patches.serials())) == encoder.n_concepts


@pytest.mark.parametrize("learner", ["xtree", "scent"])
def test_a_held_learner_stays_live_when_its_budget_grows(learner):
    encoder = ConceptEncoder(learner=learner, max_concepts=40, max_surfaces=0, **QUICK)
    held, first_budget = encoder.learner, encoder.learner.max_concepts
    for frame in stripes(35) + FRAMES:
        encoder.process(frame)
    assert held is encoder.learner
    assert held.max_concepts > first_budget


def test_colours_see_a_swap_but_not_white_balance_or_exposure():
    frames = painted(FRAMES)
    encoder = trained(frames)
    seen = look(encoder, frames[5])
    assert seen.bgr is not None and seen.frame.ndim == 2
    assert seen.colour.sum() == pytest.approx(1)
    assert_allclose(seen.colour_grid.sum(axis=2), np.ones((6, 8)), rtol=1e-5)
    assert seen.colour_grid[0, 0].argmax() != seen.colour_grid[0, 7].argmax()
    for gains in [(0.4, 0.4, 0.4), (1.3, 1.0, 0.6)]:
        lit = look(encoder, (frames[5] * gains).round().astype(np.uint8))
        assert moved(seen.colour, lit.colour) < 0.05
    assert moved(seen.colour, look(encoder, frames[5][..., ::-1]).colour) > 0.25


@pytest.mark.parametrize("frame", [FRAMES[0], np.dstack([FRAMES[0]] * 3)], ids=["2-D", "BGR"])
def test_a_grey_camera_has_no_colours(frame):
    encoder = ConceptEncoder()
    concepts = encoder.process(frame)
    assert concepts.bgr is None and concepts.chroma is None and not len(encoder.colours)
    assert_array_equal(concepts.colour, np.zeros(32))
    assert_array_equal(concepts.colour_grid, np.zeros((6, 8, 32)))


def test_a_camera_that_turns_grey_still_settles():
    assert trained(painted(FRAMES[:3]) + FRAMES[3:30]).settled


def test_layers_can_be_turned_off():
    encoder = trained(painted(FRAMES[:5]), max_colours=0, max_scenes=0)
    concepts = look(encoder, painted(FRAMES[:1])[0])
    assert (concepts.scene, concepts.colour.shape, encoder.uses_colour) == (-1, (0,), False)
    assert concepts.colour_grid.shape == (6, 8, 0)


def test_scenes_tell_kinds_of_view_apart_and_last():
    kinds = [stripes(40), [cv2.resize(f.T, (160, 120)) for f in stripes(40, 1)], painted(FRAMES)]
    route = [frame for kind in kinds for frame in kind]
    encoder = trained(route * 2, max_scenes=8)
    serials = encoder.scenes.serials()
    second, third = ([encoder.process(frame).scene for frame in route] for _ in range(2))
    assert second[1:] == third[1:]
    assert_array_equal(encoder.scenes.serials(), serials)
    groups = [set(part) for part in np.split(third, [40, 80])]
    assert sum(map(len, groups)) == len(set(third)) <= len(encoder.scenes) <= 8
    assert min(third) >= 0
    assert set(encoder.scenes.hierarchy().concept) >= set(third)
    upright = encoder.scenes.picture(third[10])
    assert upright.shape == (48, 64, 3) and np.ptp(upright, axis=0).max() <= 2
    assert encoder.scenes.picture(-1) is None and encoder.scenes.picture(8) is None


def test_a_scene_does_not_flicker_at_a_boundary():
    upright, level = stripes(1)[0], cv2.resize(stripes(1)[0].T, (160, 120))
    encoder, rng = trained([upright, level] * 5), np.random.default_rng(0)
    blends = [cv2.addWeighted(upright, 1 - w, level, w, 0) for w in np.linspace(0, 1, 101)]
    forth, back = ([look(encoder, f).scene for f in way] for way in (blends, blends[::-1]))
    assert forth[0] != forth[-1]
    boundary = (forth.index(forth[-1]) + 100 - back.index(back[-1])) // 2
    parked = [look(encoder, noisy(blends[boundary], 3, rng)).scene for _ in range(40)]
    assert len(set(parked)) == 1


def test_every_layer_goes_on_the_same_after_a_save(tmp_path):
    frames = stripes(32) + painted(FRAMES)
    encoder = trained(frames[:45])
    assert not encoder.settled  # for the second time
    encoder.save(tmp_path / "model.npz")
    loaded = ConceptEncoder.load(tmp_path / "model.npz")
    for frame in frames[45:]:
        ours, theirs = encoder.process(frame), loaded.process(frame)
        assert (ours.scene, encoder.settled) == (theirs.scene, loaded.settled)
        assert_array_equal(ours.labels, theirs.labels)
        assert_array_equal(ours.colour, theirs.colour)
    assert_array_equal(loaded.patches.serials(), encoder.patches.serials())
    assert_array_equal(*(e.scenes.picture(ours.scene) for e in (loaded, encoder)))


@pytest.mark.parametrize(
    "change",
    [
        {"lifetime": 500},
        {"max_members": 30},
        {"split_candidates": 5},
        {"min_size": 1.0},
        {"seed": 3},
    ],
    ids=str,
)
def test_a_learning_setting_may_change_for_a_saved_model(tmp_path, change):
    trained(FRAMES[:2]).save(tmp_path / "model.npz")
    same, changed = (resume(tmp_path / "model.npz", given, "") for given in ({}, change))
    assert_array_equal(look(changed, FRAMES[0]).labels, look(same, FRAMES[0]).labels)
    ((name, value),) = change.items()
    assert np.all(getattr(changed.learner, name) == value)
    for frame in FRAMES[2:10]:
        labels = [encoder.process(frame).labels for encoder in (same, changed)]
    assert not np.array_equal(*labels)


@pytest.mark.parametrize("learner", ["xtree", "scent"])
def test_a_saved_models_budget_may_grow_but_not_lose_concepts(tmp_path, learner):
    small = trained(FRAMES[:30], max_concepts=10, learner=learner)
    small.save(tmp_path / "model.npz")
    with pytest.raises(ValueError, match=r"max_concepts=10 and uses 8, so not 4.*start over"):
        resume(tmp_path / "model.npz", {"max_concepts": 4}, "start over")
    with pytest.raises(ValueError, match="width=80, not 64"):
        resume(tmp_path / "model.npz", {"width": 64}, "")
    large = resume(tmp_path / "model.npz", {"max_concepts": 40}, "")
    assert_array_equal(look(large, FRAMES[0]).vector[:10], look(small, FRAMES[0]).vector)
    for frame in FRAMES[30:]:
        large.process(frame)
    assert large.n_concepts > 15 and large.settled and large.identity == small.identity


def test_a_format_1_model_can_take_up_settling_and_colours():
    path = MODELS / "format1-xtree.npz"
    old, new = (resume(path, given, "") for given in ({}, {"settle_frames": 3, "max_colours": 8}))
    assert not old.uses_colour and new.uses_colour
    frames = painted(FRAMES[:4])
    assert_array_equal(look(old, frames[0]).vector, look(new, frames[0]).vector)
    for frame in frames:
        plain, coloured = old.process(frame), new.process(frame)
    assert new.settled and not old.settled
    assert coloured.colour.sum() == pytest.approx(1) and not plain.colour.size


def test_the_papers_scent_can_form_the_concepts():
    encoder = trained(FRAMES[:6], learner="scent", scent_rules="paper")
    assert ConceptEncoder.from_state(encoder.state()).learner.rules == "paper"
    assert encoder.n_concepts > 2


def test_the_concepts_are_handed_over_before_scenes_are_learned():
    encoder, counts = ConceptEncoder(), []
    encoder.step(FRAMES[0], 0, on_concepts=lambda _: counts.append(len(encoder.scenes)))
    assert counts == [0] and len(encoder.scenes) == 1


@pytest.mark.parametrize("size", [1, 255, 256, 300])
def test_a_vector_counts_every_id_and_no_missing_label(size):
    flat = np.random.default_rng(size).integers(-1, size, 5000, np.int16)
    expected = np.bincount(flat[flat >= 0], minlength=size) / len(flat)
    np.testing.assert_allclose(Labels(flat, ((50, 100),), size).vector, expected, rtol=1e-6)
