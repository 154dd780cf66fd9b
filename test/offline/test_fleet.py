"""xtree run on many recordings, and xtree search among them."""

import csv
import os
import shutil
import signal
import socket
import sys
from contextlib import ExitStack

import cv2
import numpy as np
import pytest

from xtree_ros import ConceptEncoder

from helpers.commands import arrays, summary, xtree
from helpers.harness import Process, executable, wait_for
from helpers.recordings import write_folder, write_video
from helpers.scenes import noisy, walk

NAMES = ("001", '=a,"b"', "bad.mp4", "z.avi")
ROUTES = [walk(30, seed, size=(60, 80), step=0.1) for seed in range(3)]
FLAGS = "--fps", "2", "--grid", "--max-concepts", "32"


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    """A folder of recordings, with their results from one process in `out`."""
    root = tmp_path_factory.mktemp("fleet")
    (root / "all").mkdir()
    write_folder(root / "all" / NAMES[0], ROUTES[0] * 2)
    write_folder(root / "all" / NAMES[1], ROUTES[1] * 8)
    (root / "all" / NAMES[2]).write_text("nonsense")
    tinted = [np.dstack([frame, frame // 2, 255 - frame // 2]) for frame in ROUTES[2]]
    write_video(root / "all" / NAMES[3], tinted)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(root / "all")
        said = xtree("run", ".", "--out", root / "out", "--jobs", 1, *FLAGS, status=1).err
    assert "./bad.mp4: left out" in said and "1 of 4 recordings" in said
    return root


def assert_same_results(a, b):
    first, second = arrays(a), arrays(b)
    assert first.keys() == second.keys()
    for name in first:
        np.testing.assert_array_equal(first[name], second[name], name)
    for name in ("vectors.csv", "search/thumbnails.bin"):
        assert (a / name).read_bytes() == (b / name).read_bytes()


def finished(out):
    return {path: path.stat().st_mtime_ns for path in out.glob(".unfinished/*/outcome.json")}


def test_every_frame_is_in_the_terms_of_one_vocabulary(fleet):
    rows, encoder = arrays(fleet / "out"), ConceptEncoder.load(fleet / "out" / "model.npz")
    listed = summary(fleet / "out")["recordings"]
    assert [entry["name"] for entry in listed] == [f"./{name}" for name in NAMES]
    assert [entry["frames"] for entry in listed] == np.bincount(rows["recording"]).tolist()
    assert [bool(entry["error"]) for entry in listed] == [False, False, True, False]
    for row, frame in ((0, ROUTES[0][0]), (65, ROUTES[1][5])):
        concepts = encoder.process(frame, learn=False)
        assert np.array_equal(rows["vectors"][row], concepts.vector)
        assert np.array_equal(rows["grids"][row], concepts.grid)
    assert np.array_equal(rows["colours"].any(axis=1), rows["recording"] == 3)
    seen = rows["revisit"]
    assert seen.sum() > 150 and (rows["match_recording"] == rows["recording"])[seen].all()
    assert np.median((rows["frame"] - rows["match"] + 1)[seen] % 30) <= 2


def test_a_long_recording_has_no_more_say_than_a_short_one(tmp_path, monkeypatch):
    monkeypatch.setattr("xtree_ros.offline.fleet.SAMPLE_FRAMES", 20)
    long = write_folder(tmp_path / "long", ROUTES[1][:20] * 3)
    short = write_folder(tmp_path / "short", [np.full((60, 80), 9, np.uint8)] * 10)
    xtree("run", long, short, "--out", tmp_path / "out", "--jobs", 1)
    assert ConceptEncoder.load(tmp_path / "out" / "model.npz").frames_learned == 10


def test_names_stay_text_in_csv_and_parquet(fleet):
    with (fleet / "out" / "vectors.csv").open(newline="") as file:
        lines = list(csv.DictReader(file))
    rows = arrays(fleet / "out")
    for column in ("recording", "match_recording"):
        names = ["" if number < 0 else f"./{NAMES[number]}" for number in rows[column]]
        assert [line[column] for line in lines] == names
    pytest.importorskip("pyarrow", reason="needs pyarrow")
    table = pytest.importorskip("pandas", reason="needs pandas").read_parquet(
        fleet / "out" / "vectors.parquet"
    )
    assert list(table.columns) == [*lines[0], "grid", "colour_grid"]
    assert table["match_recording"].fillna("").tolist() == names
    assert np.array_equal(table["revisit"], rows["revisit"])
    assert np.array_equal(table.filter(like="concept_"), rows["vectors"])
    assert np.array_equal(table["grid"][70], rows["grids"][70].ravel())


def test_a_match_in_the_model_s_map_belongs_to_no_recording(fleet, tmp_path):
    taught, other = fleet / "all" / NAMES[0], fleet / "all" / NAMES[3]
    xtree("run", taught, "--out", tmp_path / "map", "--fps", 2)
    flags = "--model", tmp_path / "map" / "model.npz", "--frozen", "--jobs", 1, "--fps", 2
    xtree("run", other, taught, "--out", tmp_path / "out", *flags)
    rows = arrays(tmp_path / "out")
    assert rows["revisit"][30:].mean() > 0.8 and not rows["revisit"][:30].any()
    assert (rows["match_recording"] == -1).all()
    assert not (tmp_path / "out" / "model.npz").exists()


def test_nothing_is_left_when_no_recording_can_be_read(tmp_path):
    said = xtree("run", "a.mp4", "b.bag", "--out", tmp_path, "--jobs", 1, status=1).err
    assert "b.bag' does not exist" in said and "none of the 2" in said
    assert not list(tmp_path.glob("[!.]*")) and not (tmp_path / ".unfinished").exists()


def test_a_run_on_local_workers_stays_on_loopback_and_resumes_when_killed(
    fleet, tmp_path, monkeypatch
):
    pytest.importorskip("distributed", reason="needs dask")
    psutil = pytest.importorskip("psutil", reason="needs psutil")
    monkeypatch.chdir(fleet / "all")
    words, out = ("run", ".", "--out", tmp_path, *FLAGS), tmp_path
    with Process([executable("xtree"), *words, "--jobs", "2"]) as process:
        wait_for(lambda: finished(out), "a finished recording", 120)
        family = [parent := psutil.Process(process.pid), *parent.children(recursive=True)]
        for member in family:
            member.suspend()
        sockets = [one for member in family for one in member.net_connections()]
        parent.kill()
        for member in family[1:]:
            member.resume()
    assert sockets and {one.laddr.ip for one in sockets} == {"127.0.0.1"}
    assert "unfinished run with other" in xtree(*words, "--fps", 3, status=1).err
    done = {path.parent.name.partition("-")[0] for path in finished(out)}
    said = xtree(*words, "--jobs", 1, status=1).err
    assert f"resuming: {len(done)} of 4" in said
    assert_same_results(out, fleet / "out")
    assert not (out / ".unfinished").exists()


def test_a_cluster_gives_the_same_results_though_a_worker_is_killed(fleet, tmp_path, monkeypatch):
    pytest.importorskip("distributed", reason="needs dask")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    address, dask = f"tcp://127.0.0.1:{port}", [sys.executable, "-m", "dask"]
    local = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
    worker = *dask, "worker", address, *local, "--nthreads", "1", "--no-nanny"
    with ExitStack() as stack:
        monkeypatch.chdir(tmp_path)
        stack.enter_context(Process([*dask, "scheduler", *local, "--port", str(port)]))
        first = stack.enter_context(Process(worker))
        wait_for(lambda: "Registered to" in first.log, "a worker", 60)
        monkeypatch.chdir(fleet / "all")
        words = "run", ".", "--out", tmp_path / "out", *FLAGS, "--scheduler", address
        run = stack.enter_context(Process([executable("xtree"), *words]))
        wait_for(lambda: list(tmp_path.glob("out/.unfinished/drafts/*/hashes.bin")), "a draft", 60)
        first.stop(signal.SIGKILL)
        stack.enter_context(Process(worker))
        assert run.wait(120) == 1
    assert_same_results(tmp_path / "out", fleet / "out")


def found(*words):
    return list(csv.DictReader(xtree("search", *words).out.splitlines()))


def test_search_finds_each_visit_once_with_no_need_of_the_recordings(fleet, tmp_path):
    out, picture = shutil.copytree(fleet / "out", tmp_path / "moved"), tmp_path / "seen.jpg"
    darker = noisy(cv2.resize(ROUTES[1][12], (320, 240)) * 0.6, 3, np.random.default_rng(0))
    cv2.imwrite(os.fspath(picture), darker)
    moments = found(out, picture, "--top", 8)
    assert {moment["recording"] for moment in moments} == {f"./{NAMES[1]}"}
    assert sorted(int(moment["frame"]) for moment in moments) == list(range(12, 240, 30))
    assert all(float(moment["seconds"]) == int(moment["frame"]) / 2 for moment in moments)
    assert cv2.imread(os.fspath(out / "search.png")).std() > 20
    assert "unknown kind of picture" in xtree("search", out, __file__, status=1).err
    assert "has no summary.json" in xtree("search", tmp_path, picture, status=1).err


def test_a_stop_is_one_moment(tmp_path):
    clip = write_folder(tmp_path / "clip", ROUTES[0][:10] + ROUTES[0][10:11] * 20 + ROUTES[0][11:])
    xtree("run", clip, "--out", tmp_path / "out", "--fps", 1)
    frames = [int(moment["frame"]) for moment in found(tmp_path / "out", clip / "15.png")]
    assert [10 <= frame < 30 for frame in frames] == [True, False, False, False, False]
