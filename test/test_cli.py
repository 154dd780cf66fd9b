"""xtree run, places and show."""

import csv
import json
import os
import signal
import subprocess
import tracemalloc

import cv2
import numpy as np
import pytest
from harness import Process, executable, wait_for
from recordings import PERIOD_NS, START_NS, levels, write_bag, write_folder, write_video
from scenes import walk

from xtree_ros import ConceptEncoder, Scent, XTree
from xtree_ros.cli.main import main
from xtree_ros.offline.report import COLUMNS, Report
from xtree_ros.offline.tables import Row, Tables
from xtree_ros.storage.file_lock import LockedFile

FRAMES = walk(40, step=0.1)


@pytest.fixture
def xtree(capsys):
    """Run a command, check its status, and return what it printed."""

    def xtree(*words, status=0):
        assert main([str(word) for word in words]) == status
        return capsys.readouterr()

    return xtree


@pytest.fixture
def clip(tmp_path):
    return write_folder(tmp_path / "my clip", FRAMES)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "my results"


def summary(out):
    return json.loads((out / "summary.json").read_text())


def arrays(out):
    with np.load(out / "vectors.npz") as archive:
        return dict(archive)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_run_writes_what_the_library_computes(xtree, clip, out, monkeypatch):
    monkeypatch.setenv("HOME", str(out.parent))
    flags = "--fps", 10, "--max-concepts", 24, "--recent_seconds", 1, "--normalise", "True"
    xtree("run", "~/my clip", "--out", "~/my results", *flags)
    encoder = ConceptEncoder(max_concepts=24)
    expected = [encoder.process(frame).vector for frame in FRAMES]
    written = arrays(out)
    assert np.array_equal(written["vectors"], expected)
    assert written["stamp_ns"].tolist() == [i * PERIOD_NS for i in range(40)]
    assert np.isnan(written["novelty"][0]) and 0 <= written["novelty"][-1] <= 1
    table = np.loadtxt(out / "vectors.csv", delimiter=",", skiprows=1)
    assert np.allclose(table, np.column_stack([*written.values()]), atol=1e-4, equal_nan=True)
    assert (summary(out)["frames"], summary(out)["n_concepts"]) == (40, encoder.n_concepts)
    model = ConceptEncoder.load(out / "model.npz")
    assert np.array_equal(model.prototypes(), encoder.prototypes())
    assert cv2.imread(str(out / "report.png")).std() > 20


@pytest.mark.parametrize("storage", ["mcap", "sqlite3", "ros1"])
def test_a_bag_gives_the_vectors_of_its_pictures(xtree, clip, out, tmp_path, storage):
    pytest.importorskip("rosbags", reason="needs `pip install rosbags`")
    bag = write_bag(tmp_path / "bag", {"/a": FRAMES, "/b": FRAMES[:1]}, storage)
    assert "/b (frames: 1)" in xtree("run", bag, "--out", out, status=1).err
    assert not out.exists()
    xtree("run", bag, "--out", out, "--topic", "/a")
    xtree("run", clip, "--out", tmp_path / "plain")
    assert np.array_equal(arrays(out)["vectors"], arrays(tmp_path / "plain")["vectors"])
    assert arrays(out)["stamp_ns"][1] == START_NS + PERIOD_NS


def test_damage_in_the_middle_of_a_bag_keeps_what_came_before(xtree, out, tmp_path):
    pytest.importorskip("rosbags", reason="needs `pip install rosbags`")
    bag = write_bag(tmp_path / "bag", {"/a": FRAMES}, "ros1")
    data = bytearray(bag.read_bytes())
    start = data.index(FRAMES[20].tobytes()) + FRAMES[20].size
    data[start : start + 100] = b"\xff" * 100
    bag.write_bytes(data)
    assert "The frames before that" in xtree("run", bag, "--out", out, status=1).err
    assert summary(out)["frames"] == len(arrays(out)["vectors"]) == 21


def test_bad_frames_are_counted_and_shift_no_number(xtree, out, tmp_path):
    clip = write_folder(tmp_path / "laps", FRAMES * 2)
    for number in (0, 7, 8):
        (clip / f"{number}.png").write_bytes(b"nonsense")
    assert xtree("run", clip, "--out", out, "--fps", 2).err.count("skipped frame") == 1
    written = arrays(out)
    assert written["frame"].tolist() == [i for i in range(80) if i not in (0, 7, 8)]
    assert (summary(out)["frames"], summary(out)["bad_frames"]) == (77, 3)
    assert np.array_equal(written["match"][-20:] * 5 * PERIOD_NS, written["match_stamp_ns"][-20:])
    assert np.median(np.abs(written["frame"] - 40 - written["match"])[-20:]) <= 1


def test_a_model_is_never_overwritten_unasked(xtree, clip, out, tmp_path):
    xtree("run", clip, "--out", out)
    before = contents(out)
    assert "--overwrite" in xtree("run", clip, "--out", out, status=1).err
    (tmp_path / "bad.png").write_bytes(b"nonsense")
    failed = xtree("run", tmp_path / "bad.png", "--out", out, "--overwrite", status=1)
    assert "no usable frame" in failed.err
    node = LockedFile(out / "model.npz")
    node.claim()
    assert "another node" in xtree("run", clip, "--out", out, "--overwrite", status=1).err
    node.release()
    xtree("run", clip, "--out", tmp_path / "more", "--model", out / "model.npz")
    assert contents(out) == before
    first, more = (ConceptEncoder.load(f / "model.npz") for f in (out, tmp_path / "more"))
    assert more.identity == first.identity and more.frames_learned > first.frames_learned
    xtree("run", clip, "--out", out, "--overwrite")
    assert ConceptEncoder.load(out / "model.npz").identity != first.identity


def test_a_frozen_run_applies_a_model(xtree, clip, out, tmp_path):
    xtree("run", clip, "--out", tmp_path / "first", "--learner", "scent")
    model = tmp_path / "first" / "model.npz"
    clash = xtree("run", clip, "--out", out, "--model", model, "--learner", "xtree", status=1)
    assert "learner=scent, not xtree" in clash.err
    xtree("run", clip, "--out", out, "--model", model, "--frozen")
    encoder = ConceptEncoder.load(model)
    expected = [encoder.process(frame, learn=False).vector for frame in FRAMES]
    assert np.array_equal(arrays(out)["vectors"], expected)
    assert not (out / "model.npz").exists()
    assert (arrays(out)["match"] == -1).all() and (arrays(out)["match_stamp_ns"][-10:] >= 0).all()


def test_the_node_loads_the_model(xtree, clip, out, rig):
    xtree("run", clip, "--out", out)
    expected = ConceptEncoder.load(out / "model.npz").process(FRAMES[3], learn=False).vector
    node = rig(model_path=out / "model.npz", learn=False)
    assert np.array_equal(node.answer(FRAMES[3]), expected)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_keeps_what_was_done(clip, out, how):
    for number in range(40, 10_000):
        os.link(clip / f"{number % 40}.png", clip / f"{number}.png")
    with Process([executable("xtree"), "run", clip, "--out", out]) as process:
        wait_for(lambda: any(path.stat().st_size for path in out.glob(".*/vectors.csv")))
        assert process.stop(how) == 128 + how
    assert "Traceback" not in process.log
    assert summary(out)["interrupted"]
    assert 0 < summary(out)["frames"] == len(arrays(out)["vectors"]) < 10_000
    assert ConceptEncoder.load(out / "model.npz").n_concepts == summary(out)["n_concepts"]


def test_a_long_recording_takes_no_more_memory_and_keeps_its_most_novel_frame(tmp_path):
    encoder, count = ConceptEncoder(max_concepts=128), 6 * COLUMNS
    concepts = encoder.process(FRAMES[0])
    report = Report(128, count)
    tracemalloc.start()
    with Tables(tmp_path, 128) as tables:
        for i in range(count):
            row = Row(i, i, 0.9 if i == 5000 else 0.1, -1, -1, 0.0, False, concepts.vector + i)
            tables.add(row)
            report.add(row, concepts)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < count * concepts.vector.nbytes / 3
    assert np.array_equal(arrays(tmp_path)["vectors"][-1], concepts.vector + (count - 1))
    assert report.most_novel()[0] == 5000
    assert report.draw(encoder).std() > 20


@pytest.mark.parametrize("frames", [levels(1), [FRAMES[0][:3, :3]], [FRAMES[0], FRAMES[1].T[:9]]])
def test_blank_tiny_and_changing_frames(xtree, out, tmp_path, frames):
    xtree("run", write_folder(tmp_path / "clip", frames), "--out", out)
    assert summary(out)["frames"] == len(frames)
    xtree("show", out / "model.npz", "--out", out)


@pytest.mark.parametrize(
    "flags, cause",
    [
        (["--stride", 0], "stride must be a whole number from 1"),
        (["--preset", "robto"], "one of robot, paper"),
        (["--frozen"], "needs a --model"),
        (["--model", "missing.npz"], "missing.npz: No such file"),
        (["--model", __file__], "is not an xtree_ros model"),
        (["--out", __file__], "must be a folder"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing(xtree, clip, out, flags, cause):
    error = xtree("run", clip, "--out", out, *flags, status=1).err
    assert cause in error and error.count("\n") == 1
    assert not out.exists()


def test_places_numbers_frames_as_they_are_on_disk(xtree, clip, tmp_path):
    query = write_folder(tmp_path / "query", FRAMES[10:30])
    for bad in (clip / "2.png", clip / "3.png", clip / "4.png", query / "5.png", query / "19.png"):
        bad.write_bytes(b"")
    rows = list(csv.DictReader(xtree("places", clip, query, "--history", 1).out.splitlines()))
    assert [int(row["query"]) for row in rows] == list(range(20))
    assert list(rows[5].values()) == ["5", "-1", "nan", "nan"]
    assert rows[19]["match"] == "-1"
    good = [row for row in rows if row["match"] != "-1"]
    assert len(good) == 18
    assert all(abs(int(row["match"]) - int(row["query"]) - 10) <= 1 for row in good)


def test_places_never_uses_later_frames(xtree, tmp_path):
    ref = write_video(tmp_path / "ref", FRAMES)
    long, short = (write_folder(tmp_path / str(n), FRAMES[:n]) for n in (30, 15))
    assert xtree("places", ref, long).out.startswith(xtree("places", ref, short).out)


def test_a_closed_pipe_is_no_error(clip):
    reader, writer = os.pipe()
    os.close(reader)
    command = [executable("xtree"), "places", clip, clip]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (128 + signal.SIGPIPE, b"")


def test_show_describes_and_draws(xtree, clip, out):
    xtree("run", clip, "--out", out, "--max-concepts", 9)
    lines = xtree("show", out / "model.npz", "--out", out / "nine.png").out.splitlines()
    assert ["concepts", "9"] in [line.split() for line in lines]
    assert any("▒" in line for line in lines)
    assert cv2.imread(str(out / "nine.png")).std() > 20
    assert "is not an xtree_ros model" in xtree("show", out / "vectors.npz", status=1).err


@pytest.mark.parametrize("learner", [XTree([0, 0], [1, 1]), Scent()])
def test_show_describes_a_learner_alone(xtree, tmp_path, learner):
    learner.partial_fit(np.random.default_rng(0).random((300, 2))).save(tmp_path / "tree")
    fields = dict(
        line.rsplit(None, 1) for line in xtree("show", tmp_path / "tree").out.splitlines()
    )
    assert (fields["learner"], fields["columns"]) == (learner.kind, "2")
