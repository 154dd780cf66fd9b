"""Whatever holds pictures is read, or named."""

import shutil

import cv2
import numpy as np
import pytest

from xtree_ros.sources import open_recording
from xtree_ros.sources.finding import find_sources

from helpers.commands import summary, xtree
from helpers.recordings import PERIOD_NS, encoded, levels, shown, stamps, write_folder, write_video
from helpers.scenes import walk


def found(folder):
    warnings = []
    paths = [source.path for source in find_sources([folder], warnings.append)]
    return [str(path.relative_to(folder)) for path in paths], " ".join(warnings)


def test_plots_beside_recordings_are_named_and_do_not_hide_them(tmp_path):
    site = write_folder(tmp_path / "site", levels(5))
    for day in "abcd":
        write_folder(site / day, walk(3))
    run = xtree("run", site, "--out", tmp_path / "out", "--jobs", 1)
    assert summary(tmp_path / "out")["frames"] == 12
    assert "passing over 5 pictures such as 0.png" in run.err


def test_videos_beside_snapshots_are_read(tmp_path):
    folder = write_folder(tmp_path / "camera", levels(3))
    write_video(folder / "clip", levels(7))
    assert found(folder) == (["clip.avi"], f"{folder}: passing over 3 pictures such as 0.png"
                             " among its recordings")  # fmt: skip
    assert shown(folder) == list(range(7))
    assert "3 pictures" in open_recording(folder).warnings[0]


def test_transport_streams_and_bare_streams_are_videos_and_typescript_is_not(tmp_path):
    av = pytest.importorskip("av", reason="needs av")
    frames = [cv2.resize(frame, (64, 64)) for frame in levels(6)]
    (tmp_path / "a.h265").write_bytes(b"".join(encoded(frames, "libx265")))
    with av.open(tmp_path / "b.ts", "w") as file:
        stream = file.add_stream("libx264", 10, width=64, height=64)
        for frame in frames:
            file.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "bgr24")))
        file.mux(stream.encode(None))
    (tmp_path / "page.ts").write_text("export const pages = [];\n" * 20)
    assert found(tmp_path) == (["a.h265", "b.ts"], "")
    assert shown(tmp_path / "a.h265") == shown(tmp_path / "b.ts") == list(range(6))
    assert "assuming" in open_recording(tmp_path / "a.h265").warnings[0]


def test_a_format_that_is_not_read_is_named(tmp_path):
    folder = write_folder(tmp_path / "camera", levels(3))
    (folder / "raw.dng").write_bytes(b"II*")
    assert "raw.dng, whose format is not read" in found(folder)[1]


def test_a_label_after_the_time_is_no_other_camera(tmp_path):
    labels = ["forward"] * 5 + ["left", "forward", "right", "forward", "forward", "left", "stop"]
    for number, (label, frame) in enumerate(zip(labels, levels(12), strict=True)):
        cv2.imwrite(str(tmp_path / f"{1700000000000 + 100 * number}_{label}.png"), frame)
    assert shown(tmp_path) == list(range(12))


def test_a_cameras_chapters_are_one_recording_with_one_clock(tmp_path):
    frames = levels(9)
    write_video(tmp_path / "GH020007", frames[5:])
    write_video(tmp_path / "GH010007", frames[:5])
    assert shown(tmp_path) == list(range(9))
    assert np.allclose(np.diff(stamps(tmp_path)), PERIOD_NS)
    shutil.copy(tmp_path / "GH010007.avi", tmp_path / "GH010008.avi")
    assert found(tmp_path)[0] == ["GH010007.avi", "GH010008.avi"]
