"""Videos and image folders give their frames in order, bad ones in their turn."""

import re
import struct

import cv2
import numpy as np
import pytest

from xtree_ros.sources import SourceError, open_recording
from xtree_ros.sources.finding import find_sources, one_source
from xtree_ros.sources.recording import Choices

from helpers.recordings import (
    PERIOD_NS,
    START_NS,
    level,
    levels,
    shown,
    stamps,
    write_folder,
    write_video,
)

N = 14
TIMES = [1700000000.0123 + 0.1003719 * i for i in range(N)]


def write_named(folder, names):
    for name, frame in zip(names, levels(len(names)), strict=True):
        cv2.imwrite(str(folder / name), frame)


def test_a_folder_is_read_in_natural_order_past_stray_files(tmp_path, monkeypatch):
    folder = tmp_path / "my [frames]"
    folder.mkdir()
    names = ("f1.PNG", "f2.jpg", "F03.Tiff", "f10.png", "f10b.bmp")
    for name, frame in zip(names, levels(5), strict=True):
        cv2.imwrite(str(folder / name), frame)
    for stray in ("._f1.png", "Thumbs.db", "f2.pose.txt", "metadata.yaml"):
        (folder / stray).write_text("stray")
    (folder / "old.png").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path))
    assert shown("~/my [frames]") == [0, 1, 2, 3, 4]
    assert shown(folder / "f10.png") == [3]
    assert stamps(folder, fps=10) == [i * PERIOD_NS for i in range(5)]


def test_pictures_named_by_unix_time_are_stamped_and_ordered_by_it(tmp_path):
    names = ("1700000000.25", "1700000000.5", "1700000001000000007")
    for name, frame in zip(names, levels(3), strict=True):
        cv2.imwrite(str(tmp_path / f"{name}.png"), frame)
    assert shown(tmp_path) == [0, 1, 2]
    assert [s - START_NS for s in stamps(tmp_path)] == [250_000_000, 500_000_000, 1_000_000_007]


def test_a_damaged_frame_of_a_video_keeps_its_place(tmp_path):
    video = write_video(tmp_path / "clip", levels(6))
    data = bytearray(video.read_bytes())
    start, end = (list(re.finditer(mark, data))[2].start() for mark in (b"\xff\xd8", b"\xff\xd9"))
    data[start:end] = bytes(end - start)
    video.write_bytes(data)
    assert shown(video) == [0, 1, None, 3, 4, 5]
    assert stamps(video) == [i * PERIOD_NS for i in range(6)]
    assert stamps(video, fps=5)[-1] == 10**9


@pytest.mark.parametrize(
    "name",
    [
        lambda t: f"img_{t}",
        lambda t: f"frame.{t:.6f}",
        lambda t: f"cam0-{t:.3f}-colour",
        lambda t: f"{t * 1e3:.0f}",
        lambda t: f"{t * 1e6:.0f}",
        lambda t: f"left{t * 1e9:.0f}",
        lambda t: f"{t:.9f}".replace(".", "_"),
        lambda t: f"{int(t)}.{round(t % 1 * 1e9)}",  # f"{sec}.{nanosec}", with no padding
        lambda t: f"run_1699999999_{t}",
        lambda t: f"t{round(t - 1699999990.9, 4)}",
    ],
    ids=lambda name: name(TIMES[0]),
)
def test_times_in_names_give_the_order_and_the_stamps_past_stray_pictures(tmp_path, name):
    write_named(tmp_path, [*(f"{name(t)}.png" for t in TIMES), "map 2.png", "report.png"])
    assert shown(tmp_path) == list(range(N))
    assert np.allclose(np.diff(stamps(tmp_path)), np.diff(TIMES) * 1e9, atol=1e6)
    (warning,) = open_recording(tmp_path).warnings
    assert "passing over 1 such as map 2.png" in warning


@pytest.mark.parametrize(
    "name",
    [
        lambda i: f"frame.{i}",
        lambda i: f"cam0.{i}",
        lambda i: f"12.30.{i + 3}",
        lambda i: f"1700000000_{i:06}",
        lambda i: f"2024-01-01_12-00-55_{i:04}",
        lambda i: f"frame_{i}_steer_{(-1) ** i * 0.25 * (i % 5)}",
        lambda i: f"{i}_{('left', 'right')[i % 2]}",
        lambda i: f"lap{i // 7}_{i % 7}",
        lambda i: f"n{i // 2}_{(0.25, 0.5)[i % 2] + i // 2}",
        lambda i: "abcdefghijklmn"[i],
    ],
    ids=lambda name: name(11),
)
def test_other_numbers_and_words_in_names_lose_no_frame(tmp_path, name):
    write_named(tmp_path, [f"{name(i)}.png" for i in range(N)])
    assert shown(tmp_path) == list(range(N))
    assert stamps(tmp_path)[3] == 10**8


@pytest.mark.parametrize(
    "wanted, other",
    [
        ("frame-{i:06}.color.png", "frame-{i:06}.depth.png"),
        ("rgb_{i}.png", "depth_{i}.png"),
        ("left{i:04}.png", "right{i:04}.png"),
        ("cam0_{i}.png", "cam1_{i}.png"),
        ("{i}_0.png", "{i}_1.png"),
        ("{i}.jpg", "{i}.png"),
        ("{i}.png", "{i}_mask.png"),
        ("{t}_cam1.png", "{t}_cam2.png"),
        ("rgb_{t}.png", "depth_{later}.png"),
        ("a_{later}.png", "b_{t}.png"),
    ],
)
def test_two_streams_in_one_folder_are_never_interleaved(tmp_path, wanted, other):
    numbers = [{"i": i, "t": t, "later": t + 0.01} for i, t in enumerate(TIMES[:8])]
    write_named(tmp_path, [name.format(**n) for name in (wanted, other) for n in numbers])
    assert shown(tmp_path) == list(range(8))
    assert "8 such as" in open_recording(tmp_path).warnings[0]
    chosen = one_source(tmp_path).open(Choices(pictures=re.sub("{.*}", "*", other)))
    assert [level(frame.pixels) for frame in chosen.frames()] == list(range(8, 16))


@pytest.mark.parametrize("quarters", range(4))
def test_a_phone_s_video_is_set_upright(tmp_path, quarters):
    stored, video = np.zeros((32, 48, 3), np.uint8), tmp_path / "phone.mp4"
    stored[:16, :16] = 255
    writer = cv2.VideoWriter(str(video), cv2.VideoWriter_fourcc(*"mp4v"), 10, (48, 32))
    writer.write(stored)
    writer.release()
    data = bytearray(video.read_bytes())
    cos, sin = ((1, 0), (0, 1), (-1, 0), (0, -1))[quarters]
    matrix = (value << 16 for value in (cos, sin, 0, -sin, cos))  # turns it clockwise
    struct.pack_into(">5i", data, data.index(b"tkhd") + 44, *matrix)
    video.write_bytes(data)
    (frame,) = open_recording(video).frames()
    assert np.array_equal(frame.pixels > 128, np.rot90(stored[..., 0] > 128, -quarters))


@pytest.mark.parametrize("every", [3, 60])
def test_a_sample_is_spread_over_a_recording(tmp_path, every):
    frames = levels(20) * 7
    for path in (write_folder(tmp_path / "a", frames), write_video(tmp_path / "b", frames)):
        sample = [level(frame.pixels) for frame in open_recording(path).frames(every)]
        assert sample == [i % 20 for i in range(every // 2, 140, every)]


def test_recordings_are_found_at_any_depth_and_once(tmp_path):
    (tmp_path / "day 2").mkdir()
    pictures = write_folder(tmp_path / "day 10", levels(20))
    write_folder(pictures / "depth", levels(3))
    write_video(pictures / "preview", levels(3))
    videos = [write_video(tmp_path / "day 2" / name, levels(2)) for name in ("a", "b")]
    write_named(tmp_path, ["map.png"])
    (tmp_path / "day 2" / "up").symlink_to(tmp_path)
    warnings = []
    found = find_sources([tmp_path, videos[1]], warnings.append)
    assert [source.path for source in found] == [*videos, pictures, pictures / "preview.avi"]
    assert sorted(warnings) == [
        f"{tmp_path}/day 10: passing over depth, as no photographs",
        f"{tmp_path}: passing over map.png among its recordings",
    ]


@pytest.mark.parametrize(
    "name, content, cause",
    [
        ("missing", None, "does not exist"),
        ("", None, "holds no pictures"),
        ("clip.mp4", b"", "is empty"),
        ("clip.mp4", b"nonsense", "not a video"),
        ("caf\udce9.mp4", b"nonsense", "not valid UTF-8"),
        ("notes.txt", b"some words\n" * 500, "not a video"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_what_is_no_recording_is_refused(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(SourceError, match=cause):
        open_recording(tmp_path / name)
