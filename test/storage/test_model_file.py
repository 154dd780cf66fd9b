"""Model files that are old, damaged, foreign or newer."""

import io
import json
import pickle
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pytest

from xtree_ros import ConceptEncoder, ModelFileError, XTree
from xtree_ros.storage import model_file

from helpers.paths import MODELS
from helpers.scenes import walk

FRAMES = walk(8, size=(24, 32), step=0.2)
MUTATIONS = 250  # of each learner's file
SMALL = {"width": 32, "max_concepts": 16, "lifetime": 300, "max_members": 20, "recent_seconds": 0}


def drive(encoder, frames=FRAMES):
    for i, frame in enumerate(frames):
        concepts = encoder.process(frame)
        encoder.places.observe(concepts, i * 10**9)
    return concepts


@pytest.fixture(params=["xtree", "scent"])
def saved(request, tmp_path):
    encoder = ConceptEncoder(learner=request.param, **SMALL)
    drive(encoder)
    encoder.save(tmp_path / "model.npz")
    return tmp_path / "model.npz"


def parts(path):
    with np.load(path) as file:
        arrays = dict(file)
    return json.loads(arrays.pop("header").tobytes()), arrays


def packed(header, arrays):
    file = io.BytesIO()
    np.savez(file, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)
    return file.getvalue()


@pytest.mark.parametrize("learner", ["xtree", "scent"])
def test_format_1_opens_whole(learner):
    """These files must never be made again: every later release has to read them."""
    encoder = ConceptEncoder.load(MODELS / f"format1-{learner}.npz")
    with np.load(MODELS / f"format1-{learner}-answers.npz") as answers:
        frame = answers["frame"]
        assert len(encoder.places) == answers["keyframes"]
        concepts = encoder.process(frame, learn=False)
        np.testing.assert_array_equal(concepts.labels, answers["labels"])
        assert encoder.places.match(concepts).match.stamp_ns == answers["stamp_ns"]
    assert encoder.process(frame.T).learned


@pytest.mark.parametrize("name", ["format1-xtree", "format1-scent"])
def test_a_format_1_map_keeps_its_pictures_and_finds_them_after_a_save(name, tmp_path):
    ConceptEncoder.load(MODELS / f"{name}.npz").save(tmp_path / "model.npz")
    encoder = ConceptEncoder.load(tmp_path / "model.npz")
    pictures = [keyframe.image for keyframe in encoder.places.keyframes]
    old = parts(MODELS / f"{name}.npz")[1]["places.pixels"]
    np.testing.assert_array_equal(np.concatenate(pictures, axis=None), old)
    places = [encoder.step(p, i * 10**9, None, False, False).place for i, p in enumerate(pictures)]
    assert [p.match.id for p in places if p.revisit] == list(range(len(pictures)))


def test_format_2_opens_whole():
    """Release 0.2.0 made this file, and it must never be made again."""
    encoder = ConceptEncoder.load(MODELS / "format2-xtree.npz")
    with np.load(MODELS / "format2-xtree-answers.npz") as answers:
        concepts, place = encoder.step(answers["frame"], 0, learn=False, remember=False)
        np.testing.assert_array_equal(concepts.labels, answers["labels"])
        np.testing.assert_allclose(concepts.colour, answers["colour"], atol=0.02)
        assert (concepts.scene, len(encoder.places)) == (answers["scene"], answers["keyframes"])
    assert encoder.settled
    assert place.revisit
    assert (place.match.id, place.match.name, place.match.pose[:3]) == (7, "hall", (7, 2, 0.5))


def test_format_3_opens_whole():
    """Release 0.3.0 made this file, and it must never be made again."""
    encoder = ConceptEncoder.load(MODELS / "format3-xtree.npz")
    with np.load(MODELS / "format3-xtree-answers.npz") as answers:
        concepts, place = encoder.step(answers["frame"], 0, learn=False, remember=False)
        np.testing.assert_array_equal(concepts.labels, answers["labels"])
        np.testing.assert_allclose(concepts.colour, answers["colour"], atol=0.02)
        assert (concepts.scene, len(encoder.places)) == (answers["scene"], answers["keyframes"])
        # Versions of OpenCV round differently, which can tip a cell at a boundary.
        assert np.mean(concepts.surfaces == answers["surfaces"]) > 0.98
        assert np.mean(concepts.classes == answers["classes"]) > 0.98
        assert np.abs(concepts.ground - answers["ground"]).mean() < 0.01
    assert encoder.settled and encoder.surfaces.settled
    assert encoder.classes.names == ["brick"]
    assert (place.match.id, place.match.name, place.match.pose[:3]) == (7, "hall", (2.1, 2, 0))
    assert encoder.places.map.places[7].ahead == {8: 1}


def test_a_path_may_start_at_home_and_hold_spaces(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    XTree([0], [1], seed=4).save("~/new folder/my tree")
    assert XTree.load(tmp_path / "new folder" / "my tree").seed == 4
    assert [path.name for path in (tmp_path / "new folder").iterdir()] == ["my tree"]


def test_a_failed_save_leaves_the_old_file(saved):
    before = saved.read_bytes()
    unwritable = model_file.State("encoder", {}, {"bad": np.array([lambda: 0])})
    with pytest.raises(ValueError, match="allow_pickle"):
        model_file.write(saved, unwritable)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_other_files_are_named_for_what_they_are(saved):
    header, arrays = parts(saved)
    with pytest.raises(ModelFileError, match="kind 'encoder', not 'xtree'"):
        XTree.load(saved)
    other = io.BytesIO()
    np.savez(other, vectors=np.zeros(3))
    for contents, message in [
        (packed({**header, "version": 99}, arrays), "format 99.*Upgrade"),
        (other.getvalue(), "not an xtree_ros model"),
        (pickle.dumps([1]), "not an xtree_ros model"),
        (b"", "damaged .it is empty"),
        (saved.read_bytes()[:-40], "damaged.*backup"),
    ]:
        saved.write_bytes(contents)
        with pytest.raises(ModelFileError, match=message):
            ConceptEncoder.load(saved)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_loading_runs_no_code(saved):
    header, arrays = parts(saved)
    saved.write_bytes(packed(header, {**arrays, "usage": np.array([Trap(saved.parent / "ran")])}))
    with pytest.raises(ModelFileError, match="damaged"):
        ConceptEncoder.load(saved)
    assert not (saved.parent / "ran").exists()


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_small_file_cannot_claim_much_memory(saved, compression):
    array = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        array, {"descr": "|u1", "fortran_order": False, "shape": (10**8,)}
    )
    with zipfile.ZipFile(saved, "a", compression) as archive:
        archive.writestr("big.npy", array.getvalue() + bytes(10**8 if compression else 8))
    tracemalloc.start()
    with pytest.raises(ModelFileError, match="damaged"):
        ConceptEncoder.load(saved)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 * 10**6


def damaged_bytes(original, rng):
    data, at = bytearray(original), int(rng.integers(len(original)))
    at = rng.choice([at, at % 600, len(data) - 1 - at % 2000])  # anywhere, the head, the index
    how = rng.integers(4)
    if how == 0:
        data[at] ^= 1 << rng.integers(8)
    else:
        data[at : at + (0, 16, len(data))[how - 1]] = rng.bytes(16)
    return bytes(data)


def wrong_contents(path, rng):
    """Change one value or array, and keep the checksums right."""
    header, arrays = parts(path)
    if rng.random() < 0.4:
        holder, key = header, "values"
        while isinstance(holder[key], dict) and holder[key] and rng.random() < 0.95:
            holder, key = holder[key], str(rng.choice(list(holder[key])))
        odd = [None, -1, 0, 1, 3, 2**70, 0.5, np.nan, "x", [], {}, True]
        holder[key] = odd[rng.integers(len(odd))]
        return packed(header, arrays)
    name = str(rng.choice(list(arrays)))
    array, how = arrays.pop(name).copy(), rng.integers(8)
    if how > 3 and array.size:
        odd = (
            [np.nan, np.inf, 1e300, -1, 0] if array.dtype.kind == "f" else [-2, -1, 0, 1, 7, 2**62]
        )
        with np.errstate(all="ignore"):
            array.flat[rng.integers(array.size)] = np.array(rng.choice(odd)).astype(array.dtype)
    if how:
        arrays[name] = {1: array[1:], 2: array[None], 3: array.astype(np.int8)}.get(how, array)
    return packed(header, arrays)


@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")
def test_a_mutated_file_is_refused_or_works(saved):
    """Each is refused with a clear message, or gives a model that works."""
    rng, original, mutant = np.random.default_rng(0), saved.read_bytes(), saved.with_name("mutant")
    expected, refused = drive(ConceptEncoder.load(saved), FRAMES[:2]).vector, 0
    for number in range(MUTATIONS):
        mutant.write_bytes(
            wrong_contents(saved, rng) if number % 2 else damaged_bytes(original, rng)
        )
        try:
            encoder = ConceptEncoder.load(mutant)
        except ModelFileError as error:
            assert str(error).startswith(str(mutant))
            refused += 1
            continue
        concepts = drive(encoder, FRAMES[:2])
        assert np.isfinite(concepts.similarity).all()
        assert concepts.vector.sum() == pytest.approx(1)
        if not number % 2:  # the damage missed everything that matters
            np.testing.assert_array_equal(concepts.vector, expected)
    assert 0 < refused < MUTATIONS
