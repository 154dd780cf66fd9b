"""The layer of surfaces, through the encoder."""

import cv2
import numpy as np
import pytest

from xtree_ros import ConceptEncoder
from xtree_ros.vision import views
from xtree_ros.vision.drawing.regions import find_regions
from xtree_ros.vision.layers.surfaces.cells import Cells
from xtree_ros.vision.resume import resume

from helpers.paths import MODELS
from helpers.scenes import noisy, walk
from helpers.street import in_cells, street, with_box

FRAMES, TRUTH = street(40)
NEW_FRAMES, NEW_TRUTH = street(6, seed=1)
ELSEWHERE = [cv2.applyColorMap(frame, cv2.COLORMAP_JET) for frame in walk(90, step=0.2)]


def trained(frames=FRAMES, **settings):
    encoder = ConceptEncoder(**{"settle_frames": 40, "max_surfaces": 32, **settings})
    for frame in frames:
        encoder.process(frame)
    return encoder


def surfaces(encoder, frames):
    return np.array([encoder.process(frame, learn=False).surfaces for frame in frames])


def grey(frames):
    return [cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY) for frame in frames]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("camera", [list, grey])
def test_each_surface_is_one_material_up_to_its_edges_in_any_light(camera, seed):
    encoder = trained(camera(FRAMES), seed=seed)
    table = np.zeros((32, 4), int)
    np.add.at(table, (surfaces(encoder, camera(FRAMES)), in_cells(TRUTH)), 1)
    for light in (1, 0.4):
        frames = [cv2.convertScaleAbs(frame, alpha=light) for frame in camera(NEW_FRAMES)]
        materials = table.argmax(axis=1)[surfaces(encoder, frames)]
        assert np.mean(materials == in_cells(NEW_TRUTH)) > 0.96


@pytest.mark.parametrize(
    ("shape", "rows"),
    [((3, 3), 40), ((480, 640), 30), ((90, 160, 3), 22), ((3, 900), 1), ((900, 5, 4), 160)],
)
def test_any_frame_has_cells_of_its_own_shape_and_a_vector_of_their_shares(shape, rows):
    encoder, rng = ConceptEncoder(min_change=0), np.random.default_rng(0)
    first = encoder.process(rng.integers(0, 256, shape, np.uint8))
    assert (first.surfaces == -1).all() and not first.surface_vector.any()
    concepts = encoder.process(rng.integers(0, 256, shape, np.uint8))
    assert concepts.surfaces.shape == concepts.classes.shape == concepts.ground.shape == (rows, 40)
    shares = np.bincount(concepts.surfaces.ravel(), minlength=128) / (40 * rows)
    assert concepts.surface_vector == pytest.approx(shares)
    assert views.surfaces(concepts).ndim == 3


def test_the_tree_has_a_leaf_and_a_real_crop_for_each_surface():
    encoder = trained()
    layer = encoder.surfaces
    parent, concept = layer.hierarchy()
    assert sorted(concept[concept >= 0]) == np.flatnonzero(layer.serials()).tolist()
    assert len(layer) == np.count_nonzero(layer.serials()) > 16
    assert parent[0] == -1 and (parent[1:] < np.arange(1, len(parent))).all()
    assert layer.picture(32) is None and layer.picture(-1) is None
    sky = encoder.process(FRAMES[0], learn=False).surfaces[1, 20]
    assert np.median(layer.picture(sky), axis=(0, 1)) == pytest.approx((240, 205, 170), abs=5)


def test_settled_surfaces_hold_still_in_known_surroundings():
    encoder = trained()
    before, serials = surfaces(encoder, NEW_FRAMES), encoder.surfaces.serials()
    for frame in street(150, seed=2)[0]:
        encoder.process(frame)
        assert encoder.surfaces.settled
    assert (surfaces(encoder, NEW_FRAMES) == before).all()
    assert (encoder.surfaces.serials() == serials).all()


@pytest.mark.parametrize("seed", range(3))
def test_new_surroundings_get_surfaces_and_a_kept_serial_keeps_its_meaning(seed):
    encoder = trained(seed=seed, max_surfaces=64)
    before, serials = surfaces(encoder, FRAMES), encoder.surfaces.serials()
    settled = []
    for frame in ELSEWHERE:
        encoder.process(frame)
        settled.append(encoder.surfaces.settled)
    assert not all(settled) and settled[-1]
    kept = np.flatnonzero(serials == encoder.surfaces.serials()[: len(serials)])
    assert len(kept) > 0 and np.isin(surfaces(encoder, ELSEWHERE[::9]), kept).mean() < 0.2
    after = surfaces(encoder, FRAMES)
    either = np.isin(before, kept) | np.isin(after, kept)
    assert (before == after)[either].mean() > 0.85


def test_a_still_view_does_not_flicker_but_a_small_new_thing_shows():
    encoder, rng = trained(), np.random.default_rng(0)
    still = surfaces(encoder, [noisy(FRAMES[0], 2, rng) for _ in range(5)])
    assert (still == still[0]).all()
    changed = surfaces(encoder, [with_box(FRAMES[0], range(22, 25), range(5, 8))])[0]
    assert changed[23, 6] != still[0, 23, 6]


def test_a_result_is_the_same_however_late_it_is_read():
    early, late = ConceptEncoder(settle_frames=20), ConceptEncoder(settle_frames=20)
    expected, results, reused = [], [], np.empty((120, 160), np.uint8)
    for frame in grey(FRAMES[:25]):
        expected.append(early.process(frame).surfaces)
        reused[:] = frame
        results.append(late.process(reused))
    assert np.array_equal([each.surfaces for each in results], expected)


def test_a_settled_encoder_describes_hardly_any_frame_that_nobody_reads(monkeypatch):
    encoder, described = trained(), []
    real = Cells._kinds
    monkeypatch.setattr(Cells, "_kinds", lambda cells: described.append(1) or real(cells))
    for frame in FRAMES:
        encoder.process(frame, learn=False)
    assert not described
    for frame in FRAMES:
        encoder.process(frame)
    assert len(described) < len(FRAMES) / 10


def test_a_frame_is_described_alike_before_and_after_a_long_run():
    encoder = trained()
    before = encoder.process(ELSEWHERE[0], learn=False).cells.rows
    surfaces(encoder, NEW_FRAMES * 80)
    assert (encoder.process(ELSEWHERE[0], learn=False).cells.rows == before).all()


@pytest.fixture(scope="module")
def never_restarted():
    return trained(FRAMES + ELSEWHERE)


@pytest.mark.parametrize("stop", [0, 1, 17, 40, 100])
def test_learning_goes_on_after_a_restart_as_if_there_had_been_none(
    tmp_path, never_restarted, stop
):
    frames = FRAMES + ELSEWHERE
    trained(frames[:stop]).save(tmp_path / "model.npz")
    loaded, whole = ConceptEncoder.load(tmp_path / "model.npz"), never_restarted
    for frame in frames[stop:]:
        loaded.process(frame)
    assert (loaded.surfaces.serials() == whole.surfaces.serials()).all()
    assert (surfaces(loaded, frames[::10]) == surfaces(whole, frames[::10])).all()
    assert (views.gallery(loaded) == views.gallery(whole)).all()


def test_a_saved_budget_may_grow_but_not_lose_surfaces(tmp_path):
    encoder = trained()
    encoder.save(path := tmp_path / "model.npz")
    with pytest.raises(ValueError, match="max_surfaces=32 and uses"):
        resume(path, {"max_surfaces": 8}, "start anew")
    larger = resume(path, {"max_surfaces": 64}, "start anew")
    assert (surfaces(larger, NEW_FRAMES) == surfaces(encoder, NEW_FRAMES)).all()
    for frame in ELSEWHERE:
        larger.process(frame)
    assert len(larger.surfaces) > 32


@pytest.mark.parametrize("name", ["format1-xtree", "format1-scent", "format2-xtree"])
def test_a_released_model_has_no_surfaces_and_can_gain_them(tmp_path, name):
    encoder = ConceptEncoder.load(MODELS / f"{name}.npz")
    assert (surfaces(encoder, FRAMES[:1]) == -1).all()
    for frame in FRAMES:
        encoder.process(frame)
    encoder.save(tmp_path / "model.npz")
    found = surfaces(ConceptEncoder.load(tmp_path / "model.npz"), NEW_FRAMES)
    assert len(np.unique(found)) > 3 and (found == surfaces(encoder, NEW_FRAMES)).all()


def test_the_view_draws_each_material_as_a_few_regions():
    regions = find_regions(trained().process(NEW_FRAMES[0], learn=False))
    truth = in_cells(NEW_TRUTH[0])
    assert 4 <= len(regions) <= 8
    assert all(np.bincount(truth[each.cells]).max() > 0.9 * each.cells.sum() for each in regions)
