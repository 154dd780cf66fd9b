"""The encoder against the plain way to do the same, and its behaviour on a camera's frames."""

import doctest
from dataclasses import asdict

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from xtree_ros import ConceptEncoder, FrameError, Scent, XTree
from xtree_ros.vision import encoder as encoder_module
from xtree_ros.vision.layers import patches
from xtree_ros.vision.layers.vocabulary import PatchVocabulary, XTreeVocabulary

from helpers.scenes import noisy, walk

TILES = {"width": 0, "stride": 3, "levels": 1}


def windows(image, stride):
    views = np.lib.stride_tricks.sliding_window_view(image, (3, 3))[::stride, ::stride]
    return views.reshape(-1, 9).astype(int)


def trained(frames=30, **settings):
    encoder = ConceptEncoder(**settings)
    for frame in walk(frames):
        encoder.process(frame)
    return encoder


@pytest.mark.parametrize("stride", [1, 2, 3, 7])
@pytest.mark.parametrize("shape", [(3, 3), (4, 50), (61, 47), (250, 333)])
def test_codes_are_the_normalised_patches(shape, stride):
    image = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    image[: shape[0] // 2] //= 32
    pixels = windows(image, stride)
    ninefold = 9 * pixels - pixels.sum(axis=1, keepdims=True)
    far = (
        abs(ninefold)
        > 0.75 * (abs(ninefold).mean(axis=1, keepdims=True) + 9 * patches.NOISE_MARGIN) + 1e-9
    )
    levels = np.where(ninefold >= 0, 2 + far, 1 - far)
    assert_array_equal(patches.decode(patches.encode([image], stride, True)), (levels + 0.5) / 4)
    assert_array_equal(
        patches.decode(patches.encode([image], stride, False)), (pixels // 64 + 0.5) / 4
    )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("options", [{}, {"split_candidates": 5, "min_size": 0.2}])
def test_the_table_changes_no_answer(seed, options):
    options = {
        "lifetime": 900,
        "max_members": 20,
        "split_candidates": 1,
        "min_size": 0.5,
        **options,
    }
    plain, tabled = (XTree([0] * 9, [1] * 9, max_concepts=40, seed=seed, **options) for _ in "ab")
    vocabulary, rng = XTreeVocabulary(tabled), np.random.default_rng(seed)
    for frame in walk(40, seed, (45, 60)):
        codes = patches.encode([frame], 1, True)
        sizes = [9000] if seed and not tabled.n_concepts else [5, 300, 2000]
        sample = rng.choice(len(codes), rng.choice(sizes))
        vocabulary.learn(codes, sample)
        plain.partial_fit(patches.decode(codes[sample]))
        rows = patches.decode(codes)
        assert_array_equal(vocabulary.label(codes), plain.predict(rows))
        assert_allclose(vocabulary.mean_similarity(codes)(), plain.transform(rows).mean(axis=0))
    assert_array_equal(tabled.concept_bounds(), plain.concept_bounds())
    assert plain.n_concepts == 40


@pytest.mark.parametrize("width", [80, 320])
def test_scales_follow_one_another(width):
    images = patches.pyramid(walk(1)[0], width, 3)
    assert [image.shape[1] for image in images] == [width, width // 2, width // 4]
    apart = [patches.encode([image], 1, True) for image in images]
    assert_array_equal(patches.encode(images, 1, True), np.concatenate(apart))


def test_the_table_follows_scent():
    vocabulary = PatchVocabulary(Scent(max_concepts=20))
    for frame in walk(8, size=(45, 60)):
        codes = patches.encode([frame], 1, True)
        vocabulary.learn(codes, np.arange(len(codes)))
        rows = patches.decode(codes)
        assert_array_equal(vocabulary.label(codes), vocabulary.learner.predict(rows))
        expected = vocabulary.learner.transform(rows).mean(axis=0)
        assert_allclose(vocabulary.mean_similarity(codes)(), expected)


def test_the_paper_preset_is_the_papers_tree_on_the_pixels_themselves():
    encoder = ConceptEncoder(preset="paper", learn_patches=0)
    tree = XTree([0] * 9, [1] * 9, lifetime=1000, max_members=70, split_candidates=1, min_size=1.0)
    for frame in walk(20):
        tiles = windows(frame, 3) / 255
        tree.partial_fit(tiles[np.random.default_rng(0).permutation(len(tiles))])
        assert_array_equal(encoder.process(frame).labels.ravel(), tree.predict(tiles))
    assert_array_equal(encoder.learner.concept_bounds(), tree.concept_bounds())
    assert tree.n_concepts > 2


def test_pooling():
    encoder = trained(**TILES, grid_rows=2, grid_columns=4, max_concepts=500)
    concepts = encoder.process(walk(1, size=(120, 180))[0])
    assert concepts.labels.shape == (40, 60)
    assert_allclose(concepts.vector, np.bincount(concepts.labels.ravel(), minlength=500) / 2400)
    corner = concepts.labels[20:, 45:].ravel()
    assert_allclose(concepts.grid[1, 3], np.bincount(corner, minlength=500) / 300, rtol=1e-6)
    assert concepts.similarity[: encoder.n_concepts].all()
    assert not concepts.similarity[encoder.n_concepts :].any()


@pytest.mark.parametrize("learner", ["xtree", "scent"])
def test_a_result_is_not_changed_by_later_frames(learner):
    frames = walk(10)
    late, early = ConceptEncoder(learner=learner), ConceptEncoder(learner=learner)
    kept = [late.process(frame) for frame in frames][1]
    expected = [early.process(frame) for frame in frames[:2]][1]
    assert_array_equal(kept.similarity, expected.similarity)
    assert_array_equal(kept.grid, expected.grid)


@pytest.mark.parametrize("learner", ["xtree", "scent"])
def test_learning_goes_on_the_same_after_a_save(tmp_path, learner):
    frames, encoder = walk(24), ConceptEncoder(learner=learner, seed=5)
    for frame in frames[:6]:
        encoder.process(frame)
    encoder.save(tmp_path / "model.npz")
    loaded = ConceptEncoder.load(tmp_path / "model.npz")
    assert (loaded.settings, loaded.identity) == (encoder.settings, encoder.identity)
    for frame in frames[5:]:
        ours, theirs = encoder.process(frame), loaded.process(frame)
        assert ours.learned == theirs.learned
        assert_array_equal(ours.labels, theirs.labels)
    assert_array_equal(loaded.usage, encoder.usage)


def test_nothing_is_learned_when_asked_not_to():
    encoder = ConceptEncoder()
    concepts = encoder.process(walk(1)[0], learn=False)
    assert (concepts.labels == -1).all()
    assert not (concepts.vector.any() or concepts.grid.any() or concepts.similarity.any())
    assert encoder.n_concepts == 0


@pytest.mark.parametrize("settings", [{}, TILES, {"width": 0, "levels": 8}, {"learner": "scent"}])
@pytest.mark.parametrize("shape", [(3, 3), (3, 999), (999, 3), (17, 31, 3), (481, 321, 4)])
def test_any_frame_size(shape, settings):
    encoder = trained(3, **settings)
    frame = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    concepts = encoder.process(frame[::-1])
    assert concepts.vector.sum() == pytest.approx(1)
    assert concepts.grid.shape == (6, 8, 128)
    assert encoder.reconstruct(frame).shape == shape[:2]
    assert encoder.places.observe(concepts, 0).frame == 0


def test_a_bad_frame_is_refused():
    with pytest.raises(FrameError, match="too small"):
        ConceptEncoder().process(np.zeros((2, 9), np.uint8))


@pytest.mark.parametrize(
    "bad",
    [
        {"pose": (0, float("nan"), 0)},
        {"pose": (1, 2)},
        {"pose": ("here", 0, 0)},
        {"stamp_ns": None},
        {"stamp_ns": "now"},
        {"stamp_ns": float("nan")},
        {"stamp_ns": 2**63},
        {"remember": np.ones(2)},
        {"on_concepts": "publish"},
        {"frame": np.zeros((2, 9), np.uint8)},
    ],
    ids=lambda bad: next(iter(bad)),
)
def test_a_step_with_a_bad_argument_changes_nothing(bad):
    first, second = walk(2, step=0.5)
    encoder = ConceptEncoder()
    encoder.step(first, 0)
    before = encoder.state()
    with pytest.raises((TypeError, ValueError)):
        encoder.step(**{"frame": second, "stamp_ns": 10**9} | bad)
    after = encoder.state()
    assert after.values == before.values
    for name, array in before.arrays.items():
        assert_array_equal(np.asarray(after.arrays[name]), np.asarray(array))
    assert encoder.step(second, 10**9).concepts.learned


def test_brightness_does_not_change_normalised_concepts():
    encoder, frame = trained(**TILES), walk(1)[0] // 2
    assert_array_equal(*(encoder.process(frame + lift, False).labels for lift in (0, 100)))


@pytest.mark.parametrize(("preset", "least"), [("robot", 0.97), ("paper", 0.6)])
def test_the_reconstruction_resembles_the_frame(preset, least):
    frame = walk(1)[0]
    redrawn = trained(preset=preset).reconstruct(frame)
    assert np.corrcoef(redrawn.ravel(), frame.ravel())[0, 1] > least
    if preset == "robot":  # the concepts add to what the tiles' own means give
        means = np.kron(
            cv2.resize(frame[:, :159], (53, 40), interpolation=cv2.INTER_AREA), np.ones((3, 3))
        )
        tiled = frame[:, :159].astype(float)
        assert (redrawn[:, :159] - tiled).std() < 0.7 * (means - tiled).std()


BAD_STARTS = {
    "dark": (np.full((120, 160), 10.0), 8),
    "dark, small and very noisy": (np.full((32, 64), 25.0), 20),
    "wall": (np.linspace(110, 150, 160) * np.ones((120, 1)), 3),
    "parked": (walk(1, seed=9)[0], 3),
}


@pytest.mark.parametrize("learner", ["xtree", "scent"])
@pytest.mark.parametrize("start", BAD_STARTS)
def test_a_bad_start_is_learned_at_most_once(start, learner):
    (scene, noise), rng = BAD_STARTS[start], np.random.default_rng(0)
    encoder = ConceptEncoder(learner=learner)
    for _ in range(100):
        encoder.process(noisy(scene * rng.uniform(0.85, 1.05), noise, rng))  # flicker
    assert encoder.frames_learned == (not start.startswith("dark"))
    assert encoder.n_concepts < 50
    assert all(encoder.process(frame).learned for frame in walk(5))


def test_a_dim_scene_is_learned():
    encoder = ConceptEncoder()
    assert np.mean([encoder.process(frame // 6).learned for frame in walk(60)]) > 0.5
    assert encoder.n_concepts > 60


def test_fine_texture_in_good_light_is_learned():
    stripes, encoder = np.tile(np.uint8([60, 60, 200, 200]), (480, 160)), ConceptEncoder(**TILES)
    learned = [encoder.process(frame).learned for frame in (stripes, stripes, stripes.T)]
    assert learned == [True, False, True]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"max_concept": 5}, "unknown setting 'max_concept'.*max_concepts"),
        ({"preset": "Robot"}, "one of robot, paper"),
        ({"learner": None}, "one of xtree, scent"),
        ({"stride": 0}, "stride must be a whole number from 1 to 64"),
        ({"stride": 1.5}, "stride"),
        ({"stride": True}, "stride"),
        ({"stride": "2"}, "stride"),
        ({"min_size": float("nan")}, "min_size"),
        ({"normalise": "false"}, "true or false"),
        ({"width": 2}, "width must be 0"),
        ({"lifetime": 30}, "no concept can ever form"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        ConceptEncoder(**settings)


def test_numbers_take_their_settings_type():
    settings = asdict(ConceptEncoder(recent_seconds=50, width=np.float32(96)).settings)
    assert (repr(settings["recent_seconds"]), repr(settings["width"])) == ("50.0", "96")


def test_the_docstring_example():
    result = doctest.testmod(encoder_module)
    assert result.attempted
    assert not result.failed
