"""Teaching classes, in the library and by `xtree teach`."""

import cv2
import numpy as np
import pytest
from PIL import Image

from xtree_ros import ConceptEncoder
from xtree_ros.storage.file_lock import LockedFile
from xtree_ros.vision.drawing.regions import find_regions

from helpers.commands import arrays, summary, xtree
from helpers.recordings import write_folder
from helpers.scenes import walk
from helpers.street import BRICK, HEDGE, NAMES, ROAD, SKY, click_on, in_cells, street, with_box

FRAMES, TRUTH = street(40)
NEW_FRAMES, NEW_TRUTH = street(6, seed=1)
WHITE = np.where(TRUTH[0] == BRICK, 255, 0).astype(np.uint8)


@pytest.fixture(scope="module")
def learned():
    encoder = ConceptEncoder(settle_frames=40, max_surfaces=32)
    for frame in FRAMES:
        encoder.process(frame)
    return encoder


@pytest.fixture
def encoder(learned):
    return ConceptEncoder.from_state(learned.state())


@pytest.fixture
def model(encoder, tmp_path):
    encoder.save(tmp_path / "model.npz")
    cv2.imwrite(str(tmp_path / "frame.png"), FRAMES[0])
    return tmp_path / "model.npz"


def classes(encoder, frames=NEW_FRAMES):
    return np.array([encoder.process(frame, learn=False).classes for frame in frames])


def accuracy(encoder):
    return np.mean(classes(encoder) == in_cells(NEW_TRUTH))


def click_all(encoder):
    for label, name in enumerate(NAMES):
        encoder.classes.teach(FRAMES[0], click_on(TRUTH[0], label), name)


def test_one_click_or_mask_or_a_few_surfaces_teach_a_class(encoder):
    assert (classes(encoder) == -1).all()
    click_all(encoder)
    assert encoder.classes.names == list(NAMES) and accuracy(encoder) > 0.9
    for label, name in enumerate(NAMES):
        encoder.classes.forget(name)
        encoder.classes.teach(FRAMES[0], TRUTH[0] == label, name)
    assert accuracy(encoder) > 0.95
    surfaces = encoder.process(FRAMES[0], learn=False).surfaces
    for label, name in enumerate(NAMES):
        encoder.classes.forget(name)
        for surface in np.argsort(-np.bincount(surfaces[in_cells(TRUTH[0]) == label]))[:2]:
            if (in_cells(TRUTH[0])[surfaces == surface] == label).sum() > 9:
                encoder.classes.teach_surface(surface, name)
    assert accuracy(encoder) > 0.9


def test_what_resembles_nothing_taught_is_none_of_these(encoder):
    encoder.classes.teach(FRAMES[0], TRUTH[0] == BRICK, "brick")
    found, is_brick = classes(encoder), in_cells(NEW_TRUTH) == BRICK
    assert (found[is_brick] == 0).mean() > 0.9 and (found[~is_brick] == -1).mean() > 0.95
    click_all(encoder)
    found = classes(encoder, [with_box(NEW_FRAMES[0], range(20, 27), range(10, 20))])[0]
    assert (found[21:26, 11:19] == -1).all()


def test_a_click_corrects_what_was_taught_and_undo_takes_it_back(encoder):
    for frame, truth in zip(FRAMES[:5], TRUTH, strict=False):
        for label, name in enumerate(NAMES):
            encoder.classes.teach(frame, truth == label, name)
    before, click = classes(encoder, FRAMES[:1]), click_on(TRUTH[0], HEDGE)
    encoder.classes.teach(FRAMES[0], click, "ivy")
    row, column = np.argwhere(click)[0] // 4
    assert classes(encoder, FRAMES[:1])[0, row, column] == encoder.classes.names.index("ivy")
    assert encoder.classes.undo() == "ivy"
    assert (classes(encoder, FRAMES[:1]) == before).all()


def test_a_result_keeps_the_classes_of_its_own_moment(encoder):
    click_all(encoder)
    concepts = encoder.process(NEW_FRAMES[0], learn=False)
    encoder.classes.forget("sky")
    assert concepts.class_names == list(NAMES) and concepts.classes[0, 0] == SKY
    assert {region.name for region in find_regions(concepts) if region.is_taught} == set(NAMES)


def test_classes_taught_before_any_frame_survive_learning_and_a_restart(tmp_path):
    encoder = ConceptEncoder(settle_frames=40)
    click_all(encoder)
    for frame in FRAMES + walk(90, step=0.2):
        encoder.process(frame)
    encoder.save(tmp_path / "model.npz")
    loaded = ConceptEncoder.load(tmp_path / "model.npz")
    assert accuracy(loaded) > 0.85 and (classes(loaded) == classes(encoder)).all()


@pytest.mark.parametrize(
    ("mask", "name", "cause"),
    [
        (WHITE, "wall", "booleans"),
        (WHITE[::2] > 0, "wall", "frame's shape"),
        (WHITE > 255, "wall", "empty"),
        (WHITE > 0, " ", "needs a name"),
        (WHITE > 0, 7, "needs a name"),
        (WHITE > 0, "x" * 201, "needs a name"),
    ],
)
def test_a_bad_lesson_is_refused_and_changes_nothing(encoder, mask, name, cause):
    with pytest.raises(ValueError, match=cause):
        encoder.classes.teach(FRAMES[0], mask, name)
    assert encoder.classes.names == []


def test_other_mistakes_name_their_cause(encoder):
    for mistake, cause in (
        (encoder.classes.undo, "nothing has been taught"),
        (lambda: encoder.classes.forget("sky"), "no class 'sky'"),
        (lambda: encoder.classes.teach_surface(99, "sky"), "no surface 99"),
        (lambda: click_all(ConceptEncoder("paper")), "max_surfaces is 0"),
    ):
        with pytest.raises(ValueError, match=cause):
            mistake()
    for number in range(64):
        encoder.classes.teach(FRAMES[0], WHITE > 0, str(number))
    with pytest.raises(ValueError, match="at most 64 classes"):
        click_all(encoder)


def layers(*channels):
    return np.dstack([np.broadcast_to(each, WHITE.shape) for each in channels]).astype(np.uint8)


AS_SAVED = {
    "white.png": WHITE,
    "ones.png": WHITE // 255,
    "deep.png": WHITE.astype(np.uint16) * 257,
    "soft.png": cv2.GaussianBlur(WHITE, (3, 3), 0),
    "lossy.jpg": WHITE,
    "red on black.png": layers(0, 0, WHITE),
    "red on white.png": layers(255 - WHITE, 255 - WHITE, 255),
    "black on nothing.png": layers(0, 0, 0, WHITE),
    "opaque.png": layers(WHITE, WHITE, WHITE, 255),
}


@pytest.mark.parametrize("name", AS_SAVED)
def test_a_mask_teaches_the_same_however_it_was_saved(encoder, model, name):
    cv2.imwrite(str(mask := model.parent / name), AS_SAVED[name])
    assert mask.stem in xtree("teach", model, model.parent / "frame.png", mask).out
    encoder.classes.teach(FRAMES[0], WHITE > 0, mask.stem)
    taught = ConceptEncoder.load(model)
    assert taught.classes.names == [mask.stem] and (classes(taught) == classes(encoder)).all()


@pytest.mark.parametrize("palette", [False, True])
def test_a_picture_of_class_numbers_teaches_what_xtree_run_then_records(model, tmp_path, palette):
    labels = Image.fromarray(TRUTH[0])
    if palette:
        labels.putpalette([200, 0, 0, 0, 90, 0, 9, 9, 9, 0, 0, 250])
    labels.save(tmp_path / "labels.png")
    xtree(
        "teach", model, tmp_path / "frame.png", tmp_path / "labels.png", "--names", ",".join(NAMES)
    )
    clip, out = write_folder(tmp_path / "clip", NEW_FRAMES), tmp_path / "out"
    said = xtree("run", clip, "--model", model, "--frozen", "--masks", "--grid", "--out", out).out
    table = arrays(out)
    assert summary(out)["classes"] == list(NAMES) and "ground is not learned" in said
    assert np.mean(table["class_masks"] == in_cells(NEW_TRUTH)) > 0.95
    assert table["classes"][:, ROAD] == pytest.approx((table["class_masks"] == ROAD).mean((1, 2)))
    assert table["surfaces"][0].argmax() == np.bincount(table["surface_masks"][0].ravel()).argmax()
    assert np.isnan(table["ground"]).all() and table["colour_grids"].shape == (6, 6, 8, 32)
    lines = np.genfromtxt(out / "vectors.csv", delimiter=",", names=True)
    assert lines["class_3"] == pytest.approx(table["classes"][:, ROAD], abs=1e-5)


def test_the_command_teaches_surfaces_and_takes_lessons_back(model):
    xtree("teach", model, "--surface", 0, 1, "--name", "first")
    xtree("teach", model, "--surface", 2, "--name", "second")
    assert "first, second" in xtree("show", model).out
    assert xtree("teach", model, "--undo").out.endswith(": first\n")
    assert xtree("teach", model, "--forget", "first").out.endswith(": none\n")


@pytest.mark.parametrize(
    ("picture", "cause"),
    [
        (FRAMES[1], "looks like a photograph"),
        (TRUTH[0], "more than two colours"),
        (WHITE[:60], "is 160x60, but the picture is 160x120"),
        (0 * WHITE, "nothing is painted"),
        (layers(WHITE, 0, 255 - WHITE), "neither is black or white"),
    ],
)
def test_a_bad_mask_leaves_the_model_as_it_was(model, tmp_path, picture, cause):
    cv2.imwrite(str(good := tmp_path / "good.png"), WHITE)
    cv2.imwrite(str(bad := tmp_path / "bad.png"), picture)
    before = model.read_bytes()
    assert cause in xtree("teach", model, tmp_path / "frame.png", good, bad, status=1).err
    assert model.read_bytes() == before


def test_the_command_leaves_a_running_nodes_model_alone(model):
    lock = LockedFile(model)
    lock.claim()
    assert (
        "a node is learning" in xtree("teach", model, "--surface", 0, "--name", "a", status=1).err
    )
    lock.release()
