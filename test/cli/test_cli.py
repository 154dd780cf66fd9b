"""xtree run, places and show."""

import csv
import os
import signal
import subprocess
import tracemalloc

import cv2
import numpy as np
import pytest

from xtree_ros import ConceptEncoder, Scent, XTree
from xtree_ros.offline.piece import PieceWriter
from xtree_ros.offline.report import COLUMNS, Report
from xtree_ros.offline.rows import VECTORS, Row, SavedRows
from xtree_ros.offline.search_index import IndexEntry
from xtree_ros.storage.file_lock import LockedFile

from helpers.commands import arrays, contents, summary, xtree
from helpers.harness import Process, executable, wait_for
from helpers.recordings import PERIOD_NS, START_NS, levels, write_bag, write_folder, write_video
from helpers.scenes import walk

FRAMES = walk(40, step=0.1)


@pytest.fixture
def clip(tmp_path):
    return write_folder(tmp_path / "my clip", FRAMES)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "my results"


def test_run_writes_what_the_library_computes(clip, out, monkeypatch):
    monkeypatch.setenv("HOME", str(out.parent))
    flags = "--fps", 10, "--max-concepts", 24, "--recent_seconds", 1, "--normalise", "True"
    xtree("run", "~/my clip", "--out", "~/my results", *flags)
    encoder = ConceptEncoder(max_concepts=24)
    expected = [encoder.process(frame).vector for frame in FRAMES]
    written = arrays(out)
    assert np.array_equal(written["vectors"], expected)
    assert written["stamp_ns"].tolist() == [i * PERIOD_NS for i in range(40)]
    assert np.isnan(written["novelty"][0]) and 0 <= written["novelty"][-1] <= 1
    table = np.genfromtxt(out / "vectors.csv", delimiter=",", skip_header=1)
    for name in "pose_frame", "place_name":
        assert set(written[name]) == {""}
        written[name] = np.full(40, np.nan)
    assert not written.pop("recording").any()
    assert np.array_equal(written.pop("match_recording"), written["match"].clip(-1, 0))
    assert np.allclose(table, np.column_stack([*written.values()]), atol=1e-4, equal_nan=True)
    assert (summary(out)["frames"], summary(out)["n_concepts"]) == (40, encoder.n_concepts)
    model = ConceptEncoder.load(out / "model.npz")
    assert np.array_equal(model.prototypes(), encoder.prototypes())
    assert cv2.imread(str(out / "report.png")).std() > 20


@pytest.mark.parametrize("storage", ["mcap", "sqlite3", "ros1"])
def test_a_bag_gives_the_vectors_of_its_pictures(clip, out, tmp_path, storage):
    pytest.importorskip("rosbags", reason="needs rosbags")
    bag = write_bag(tmp_path / "bag", {"/a": FRAMES, "/b": FRAMES[:1]}, storage)
    assert "/b (frames: 1)" in xtree("run", bag, "--out", out, status=1).err
    assert not out.exists()
    xtree("run", bag, "--out", out, "--topic", "/a")
    xtree("run", clip, "--out", tmp_path / "plain")
    assert np.array_equal(arrays(out)["vectors"], arrays(tmp_path / "plain")["vectors"])
    assert arrays(out)["stamp_ns"][1] == START_NS + PERIOD_NS


def test_damage_in_the_middle_of_a_bag_keeps_what_came_before(out, tmp_path):
    pytest.importorskip("rosbags", reason="needs rosbags")
    bag = write_bag(tmp_path / "bag", {"/a": FRAMES}, "ros1")
    data = bytearray(bag.read_bytes())
    start = data.index(FRAMES[20].tobytes()) + FRAMES[20].size
    data[start : start + 100] = b"\xff" * 100
    bag.write_bytes(data)
    assert "The frames before that" in xtree("run", bag, "--out", out, status=1).err
    assert summary(out)["frames"] == len(arrays(out)["vectors"]) == 21


def test_bad_frames_are_counted_and_shift_no_number(out, tmp_path):
    clip = write_folder(tmp_path / "laps", FRAMES * 2)
    for number in (0, 7, 8):
        (clip / f"{number}.png").write_bytes(b"nonsense")
    assert xtree("run", clip, "--out", out, "--fps", 2).err.count("skipped frame") == 1
    written = arrays(out)
    assert written["frame"].tolist() == [i for i in range(80) if i not in (0, 7, 8)]
    assert (summary(out)["frames"], summary(out)["bad_frames"]) == (77, 3)
    assert np.array_equal(written["match"][-20:] * 5 * PERIOD_NS, written["match_stamp_ns"][-20:])
    assert np.median(np.abs(written["frame"] - 40 - written["match"])[-20:]) <= 1


def test_a_model_is_never_overwritten_unasked(clip, out, tmp_path):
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


def test_a_frozen_run_applies_a_model(clip, out, tmp_path):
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


def test_the_node_loads_the_model(clip, out, rig):
    xtree("run", clip, "--out", out)
    expected = ConceptEncoder.load(out / "model.npz").process(FRAMES[3], learn=False).vector
    node = rig(model_path=out / "model.npz", learn=False)
    assert np.array_equal(node.answer(FRAMES[3]), expected)


def stop_a_long_run(clip, out, how, *flags):
    for number in range(40, 5000):
        os.link(clip / f"{number % 40}.png", clip / f"{number}.png")
    with Process([executable("xtree"), "run", clip, "--out", out, *flags]) as process:
        wait_for(lambda: any(path.stat().st_size for path in out.glob(".*/thumbnails.bin")))
        process.popen.send_signal(signal.SIGSTOP)
        second = xtree("run", clip / "0.png", "--out", out, "--overwrite", status=1)
        process.popen.send_signal(signal.SIGCONT)
        assert "another run is writing" in second.err
        assert process.stop(how) == 128 + how
    assert "Traceback" not in process.log
    assert not list(out.glob(".unfinished*"))


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_keeps_what_was_done(clip, out, how):
    stop_a_long_run(clip, out, how)
    assert summary(out)["interrupted"]
    assert 0 < summary(out)["frames"] == len(arrays(out)["vectors"]) < 5000
    assert ConceptEncoder.load(out / "model.npz").n_concepts == summary(out)["n_concepts"]


def test_an_interrupted_run_never_replaces_results(clip, out):
    xtree("run", clip, "--out", out)
    before = contents(out)
    stop_a_long_run(clip, out, signal.SIGINT, "--overwrite")
    assert before.items() <= contents(out).items()
    assert summary(out / "interrupted-1")["interrupted"]
    assert ConceptEncoder.load(out / "interrupted-1" / "model.npz").n_concepts


def test_the_model_that_is_read_is_never_written(clip, out, tmp_path):
    xtree("run", clip, "--out", out)
    before, link = contents(out), tmp_path / "link.npz"
    link.symlink_to(out / "model.npz")
    again = "run", clip, "--out", out, "--overwrite", "--model", link
    assert "--model is only read" in xtree(*again, status=1).err
    assert contents(out) == before
    xtree(*again, "--frozen")
    assert link.read_bytes() == before[out / "model.npz"]


def test_a_rerun_into_the_folder_of_pictures_reads_none_of_its_own(clip):
    xtree("run", clip, "--out", clip)
    xtree("search", clip, clip / "3.png")
    xtree("run", clip, "--out", clip, "--overwrite")
    assert summary(clip)["frames"] == 40


def test_remembering_is_chosen_apart_from_learning(clip, out, tmp_path):
    said = xtree("run", clip, "--out", out, "--fps", 2, "--remember", "false").err
    assert "no place answers: the map is empty" in said
    learned = ConceptEncoder.load(out / "model.npz")
    assert learned.n_concepts and not len(learned.places)
    flags = "--model", out / "model.npz", "--frozen", "--remember", "--fps", 2
    assert "no place answers" not in xtree("run", clip, "--out", tmp_path / "map", *flags).err
    mapped = ConceptEncoder.load(tmp_path / "map" / "model.npz")
    assert mapped.frames_learned == learned.frames_learned and len(mapped.places) > 10


def test_a_short_recording_is_told_why_it_has_no_answers(clip, out):
    assert "recent_seconds" in xtree("run", clip, "--out", out).err
    assert "recent_seconds" in summary(out)["recordings"][0]["warnings"][-1]


def test_the_map_keeps_the_poses_of_a_bag(out, tmp_path):
    pytest.importorskip("rosbags", reason="needs rosbags")
    topics = {"/odom": [(0.05 * i, 0) for i in range(40)], "/amcl_pose": [(3, 4)], "/a": FRAMES}
    xtree("run", write_bag(tmp_path / "bag", topics), "--out", out)
    keyframes = ConceptEncoder.load(out / "model.npz").places.keyframes
    assert len(keyframes) > 1
    for keyframe in keyframes[1:]:
        assert keyframe.pose[:4] == (pytest.approx(3 + 0.05 * keyframe.frame), 4, 0, "map")


def test_a_long_recording_takes_no_more_memory_and_keeps_its_most_novel_frame(
    tmp_path, monkeypatch
):
    monkeypatch.setattr("xtree_ros.offline.rows.BLOCK_BYTES", 2**19)
    count, grid, writer = 2 * COLUMNS, np.ones(2048, np.float32), PieceWriter(tmp_path, None)
    plain = Row(*[0] * len(Row._fields))._replace(pose_frame="", **dict.fromkeys(VECTORS, grid[:2]))
    entry = IndexEntry.of(FRAMES[0][:3, :3])
    tracemalloc.start()
    for i in range(count):
        novelty, name = (0.9, "a longer name") if i == 1500 else (0.1, "hall")
        row = plain._replace(frame=i, novelty=novelty, place_name=name, grids=grid + i)
        writer.add(row, FRAMES[0], entry)
    writer.finish()
    for column in "grids", "place_name":
        with (tmp_path / f"{column}.npy").open("wb") as file:
            SavedRows([tmp_path]).write_npy(column, file)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    grids = np.load(tmp_path / "grids.npy")
    assert peak < grids.nbytes / 5
    assert np.array_equal(grids[:, -1], np.arange(count) + 1)
    assert np.load(tmp_path / "place_name.npy")[1499:1501].tolist() == ["hall", "a longer name"]
    assert len((tmp_path / "vectors.csv").read_text().splitlines()) == 1 + count
    assert Report([tmp_path], None, several=False).most_novel[0].frame == 1500


@pytest.mark.parametrize("frames", [levels(1), [FRAMES[0][:3, :3]], [FRAMES[0], FRAMES[1].T[:9]]])
def test_blank_tiny_and_changing_frames(out, tmp_path, frames):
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
def test_a_mistake_gets_one_line_and_leaves_nothing(clip, out, flags, cause):
    error = xtree("run", clip, "--out", out, *flags, status=1).err
    assert cause in error and error.count("\n") == 1
    assert not out.exists()


def test_places_numbers_frames_as_they_are_on_disk(clip, tmp_path):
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


def test_places_never_uses_later_frames(tmp_path):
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


def test_show_describes_and_draws(clip, out):
    xtree("run", clip, "--out", out, "--max-concepts", 9)
    lines = xtree("show", out / "model.npz", "--out", out / "nine.png").out.splitlines()
    assert ["concepts", str(summary(out)["n_concepts"])] in [line.split() for line in lines]
    assert any("▒" in line for line in lines)
    assert cv2.imread(str(out / "nine.png")).std() > 20
    assert "is not an xtree_ros model" in xtree("show", out / "vectors.npz", status=1).err


@pytest.mark.parametrize("learner", [XTree([0, 0], [1, 1]), Scent()])
def test_show_describes_a_learner_alone(tmp_path, learner):
    learner.partial_fit(np.random.default_rng(0).random((300, 2))).save(tmp_path / "tree")
    fields = dict(
        line.rsplit(None, 1) for line in xtree("show", tmp_path / "tree").out.splitlines()
    )
    assert (fields["learner"], fields["columns"]) == (learner.kind, "2")


@pytest.mark.parametrize(
    "command", ["demo", "map", "places", "run", "search", "show", "sim", "teach"]
)
def test_each_command_has_its_help(command):
    done = subprocess.run([executable("xtree"), command, "--help"], capture_output=True, text=True)
    assert done.returncode == 0 and f"usage: xtree {command}" in done.stdout
