"""Bags as people have them: split, compressed, cut off, mislabelled and badly stamped."""

import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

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
    storage_file,
    write_bag,
    write_folder,
)
from helpers.wire import compressed, scene

STORAGES = ("mcap", "sqlite3", "ros1")
GOOD_STAMPS = [START_NS + i * PERIOD_NS for i in range(30)]


@pytest.fixture(autouse=True)
def readers():
    for name in ("rosbags", "mcap"):
        pytest.importorskip(name, reason=f"needs {name}")


def write_split(folder, storage, zstd=None, starts=(0, 4, 8)):
    """Twelve frames in three files, with no metadata."""
    folder.mkdir()
    for number, start in enumerate(starts):
        frames = {"/cam": levels(12)[4 * number :][:4]}
        start_ns = START_NS + start * PERIOD_NS
        part = write_bag(folder.parent / f"run_{number}", frames, storage, start_ns, zstd)
        storage_file(part).rename(folder / storage_file(part).name)
    return sorted(folder.iterdir())


def noisy_levels(n):
    """Frames that do not compress, so that part of a file holds part of them."""
    noise = np.random.default_rng(0).integers(-9, 10, (n, 160, 240))
    return [(10 + 12 * i + noise[i]).astype(np.uint8) for i in range(n)]


@pytest.mark.parametrize("storage", STORAGES)
def test_a_bag_as_a_folder_or_a_lone_file_with_a_bad_message(tmp_path, storage):
    frames = levels(4)
    frames[1] = b"\0\1\0\0short"
    bag = write_bag(tmp_path / "bag", {"/cam": frames, "/silent": []}, storage)
    for path in (bag, storage_file(bag)):
        assert shown(path) == [0, None, 2, 3]
        assert stamps(path)[2:] == [START_NS + 2 * PERIOD_NS, START_NS + 3 * PERIOD_NS]
    recording = open_recording(bag)
    assert (recording.topic, recording.length, round(recording.fps)) == ("/cam", 4, 10)


@pytest.mark.parametrize(
    "storage, mode",
    [
        *((storage, None) for storage in STORAGES),
        *((storage, mode) for storage in ("sqlite3", "mcap") for mode in ("FILE", "MESSAGE")),
        ("mcap", "STORAGE"),
        ("ros1", "LZ4"),
    ],
)
def test_a_split_and_compressed_bag_with_no_metadata_or_with_wrong(tmp_path, storage, mode):
    folder = tmp_path / "my #1 bag?"
    parts = write_split(folder, storage, mode)
    assert [source.path for source in find_sources([folder], print)] == [folder]
    assert shown(parts[1]) == [4, 5, 6, 7]
    assert shown(folder) == list(range(12))
    wrong = "rosbag2_bagfile_information: {relative_file_paths: [run_0.db3, gone.db3], duration: 1}"
    for metadata in ("", "{[", wrong):
        (folder / "metadata.yaml").write_text(metadata)
        recording = open_recording(folder / "metadata.yaml")
        assert (recording.length, round(recording.fps, 3)) == (12, 10)
    assert "gone.db3 is listed" in recording.warnings[-1]


def test_an_unpacked_copy_beside_a_compressed_file_is_not_read_twice(tmp_path):
    bag = write_bag(tmp_path / "bag", {"/cam": levels(3)}, "sqlite3", zstd="FILE")
    shutil.copy(
        storage_file(write_bag(tmp_path / "a", {"/cam": levels(3)}, "sqlite3")), bag / "bag.db3"
    )
    assert shown(bag) == [0, 1, 2]


@pytest.mark.parametrize("starts", [(0, 0, 0), (0, 20_000, 40_000)])
def test_numbered_bags_that_do_not_follow_each_other_are_separate(tmp_path, starts):
    parts = write_split(tmp_path / "fleet", "ros1", starts=starts)
    assert [source.path for source in find_sources([tmp_path / "fleet"], print)] == parts


@pytest.mark.parametrize("storage", STORAGES)
def test_padding_after_each_message(tmp_path, storage):
    bag = write_bag(tmp_path / "bag", {"/cam": levels(2)}, storage, padding=bytes(40))
    assert shown(bag) == [0, 1]


@pytest.mark.parametrize("layout", ["no index", "no message index", "no chunks", "no statistics"])
def test_ros_1_in_mcap_with_any_index(tmp_path, layout):
    from mcap.writer import IndexType, Writer
    from rosbags.rosbag1 import Reader

    options = {
        "no index": {"index_types": IndexType.NONE},
        "no message index": {"index_types": IndexType.CHUNK},
        "no chunks": {"use_chunking": False},
        "no statistics": {"use_statistics": False},
    }[layout]
    ros1, path = write_bag(tmp_path / "a", {"/cam": levels(3)}, "ros1"), tmp_path / "b.mcap"
    with Reader(ros1) as reader, path.open("wb") as file:
        writer = Writer(file, **options)
        writer.start("ros1")
        schema = writer.register_schema("sensor_msgs/Image", "ros1msg", b"")
        channel = writer.register_channel("/cam", "ros1", schema)
        for _, recorded_ns, data in reader.messages():
            writer.add_message(channel, recorded_ns, data, recorded_ns)
        writer.finish()
    assert shown(path) == [0, 1, 2]
    assert not open_recording(path).warnings


def test_a_humble_bag_has_no_type_definitions(tmp_path):
    bag = write_bag(tmp_path / "bag", {"/cam": levels(3)}, "sqlite3")
    with closing(sqlite3.connect(storage_file(bag))) as database:
        database.executescript(
            "DROP TABLE message_definitions; UPDATE schema SET schema_version = 3;"
            "ALTER TABLE topics DROP COLUMN type_description_hash;"
        )
    metadata = bag / "metadata.yaml"
    text = re.sub(r" *type_description_hash:\s+\w+\n", "", metadata.read_text())
    metadata.write_text(text.replace("version: 8", "version: 5"))
    assert shown(bag) == shown(storage_file(bag)) == [0, 1, 2]


def test_a_split_bag_that_lost_its_metadata_is_read_in_order(tmp_path):
    for number, frames in ((2, levels(4)[:2]), (10, levels(4)[2:])):
        part = write_bag(tmp_path / f"part{number}", {"/cam": frames})
        storage_file(part).rename(tmp_path / f"bag_{number}.mcap")
    assert shown(tmp_path) == [0, 1, 2, 3]


def test_an_unset_stamp_gives_way_to_the_time_of_recording(tmp_path):
    assert stamps(write_bag(tmp_path / "bag", {"/cam": levels(1)}, start_ns=0)) == [START_NS + 5]


def test_several_topics_are_listed(tmp_path):
    packed = [compressed(frame, "jpg") for frame in levels(3)]
    bag = write_bag(tmp_path / "bag", {"/a": levels(2), "/b/compressed": packed})
    for topic in (None, "/c"):
        with pytest.raises(SourceError, match=r"/a \(frames: 2\)\n  /b/compressed \(frames: 3"):
            open_recording(bag, topic)
    assert shown(bag, topic="b/compressed") == [0, 1, 2]


@pytest.mark.parametrize("tail", [b"", bytes(50_000)], ids=["cut", "zeros"])
@pytest.mark.parametrize(
    "storage, mode",
    [*((s, None) for s in STORAGES), ("mcap", "STORAGE"), ("sqlite3", "FILE"), ("ros1", "LZ4")],
)
def test_a_bag_that_was_cut_off_gives_all_that_can_be_read(tmp_path, storage, mode, tail):
    file = storage_file(write_bag(tmp_path / "bag", {"/cam": noisy_levels(20)}, storage, zstd=mode))
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 7 // 10] + tail)
    numbers = shown(file)
    assert numbers[:10] == list(range(10)) and len(numbers) <= 15
    assert f"{file.name} is cut off" in open_recording(file).warnings[0]


def test_a_ros_1_bag_that_is_still_active_has_a_chunk_of_no_length(tmp_path):
    data = bytearray(write_bag(tmp_path / "bag", {"/cam": levels(9)}, "ros1").read_bytes())
    header = 13 + 4096
    length = header + 4 + int.from_bytes(data[header : header + 4], "little")
    data[length : length + 4] = bytes(4)
    (tmp_path / "a.bag.active").write_bytes(data[: data.index(levels(9)[6].tobytes())])
    assert shown(tmp_path / "a.bag.active") == list(range(6))


def test_messages_that_a_crash_left_in_sqlite_s_log_are_read_and_left_there(tmp_path):
    file = storage_file(write_bag(tmp_path / "bag", {"/cam": levels(2)}, "sqlite3"))
    with closing(sqlite3.connect(file)) as database:
        database.executescript(
            "PRAGMA journal_mode = WAL; INSERT INTO messages (topic_id, timestamp, data)"
            "SELECT topic_id, timestamp + 200000000, data FROM messages;"
        )
        crashed = shutil.copytree(file.parent, tmp_path / "crashed")
    before = {path: path.read_bytes() for path in crashed.iterdir()}
    assert shown(crashed) == [0, 1, 0, 1]
    assert {path: path.read_bytes() for path in crashed.iterdir()} == before


@pytest.mark.parametrize("storage", STORAGES)
def test_an_empty_last_part_costs_only_a_warning(tmp_path, storage):
    write_split(tmp_path / "bag", storage)[2].write_bytes(b"")
    (source,) = find_sources([tmp_path / "bag"], print)
    assert shown(source.path) == list(range(8))
    assert "(it is empty)" in open_recording(source.path).warnings[0]


def test_an_error_names_the_cause(tmp_path):
    (tmp_path / "a.mcap").write_text("version https://git-lfs")
    with pytest.raises(SourceError, match=r"a\.mcap cannot be read as a bag: it is not MCAP"):
        open_recording(tmp_path / "a.mcap")
    packed = storage_file(write_bag(tmp_path / "c", {"/cam": levels(2)}, "sqlite3", zstd="FILE"))
    packed.write_bytes(packed.read_bytes()[:100])
    with pytest.raises(SourceError, match="first block of its zstd data"):
        open_recording(packed)
    with pytest.raises(SourceError, match=r"no Image .* it holds nav_msgs/msg/Odometry"):
        open_recording(write_bag(tmp_path / "b", {"/odom": [(0, 0)]}))


@pytest.mark.parametrize(
    "headers",
    [
        [START_NS] * 30,
        [stamp // 10**9 * 10**9 for stamp in GOOD_STAMPS],
        GOOD_STAMPS[::-1],
        np.random.default_rng(0).integers(0, 2 * 10**18, 30).tolist(),
        GOOD_STAMPS[:25] + GOOD_STAMPS[24:25] * 5,
        [stamp - 10**10 * (i % 10 == 5) for i, stamp in enumerate(GOOD_STAMPS)],
    ],
    ids=["frozen", "whole seconds", "backwards", "random", "freezes later", "stale"],
)
def test_senseless_stamps_give_way_to_the_bag_s_times(tmp_path, headers):
    recording = open_recording(write_bag(tmp_path / "a", {"/cam": levels(1) * 30}, stamps=headers))
    assert np.allclose(
        [f.stamp_ns - START_NS for f in recording.frames()], np.arange(30) * 1e8, atol=9
    )
    assert "the bag's times" in recording.warnings[0]


def test_a_clock_of_the_camera_s_own_is_kept_and_fps_replaces_it(tmp_path):
    simulated = [5 * 10**9 + i * 10**7 for i in range(5)]
    bag = write_bag(tmp_path / "a", {"/cam": levels(5)}, stamps=simulated)
    assert stamps(bag) == simulated
    assert stamps(bag, fps=2) == [i * 5 * 10**8 for i in range(5)]


def test_a_bag_gives_colour_and_a_sample(tmp_path):
    bag = write_bag(tmp_path / "a", {"/cam": [*levels(5), scene()]})
    first, _, last = open_recording(bag, colour=True).frames(every=2)
    assert level(first.pixels) == 1 and np.array_equal(last.pixels, scene())


@pytest.mark.parametrize("storage", STORAGES)
def test_frames_carry_the_pose_that_odometry_brings_on(tmp_path, storage):
    odometry = [(0.05 * i, 0) for i in range(8)] + [(0, 0)] * 2
    topics = {"/odom": odometry, "/amcl_pose": [(3, 4)], "/initialpose": [(9, 9)]}
    bag = one_source(write_bag(tmp_path / "a", {**topics, "/cam": levels(10)}, storage))
    frames = [f.situation for f in bag.open(Choices(pose_topic=None, odom_topic=None)).frames()]
    assert frames[6].pose[:4] == (pytest.approx(3.3), 4, 0, "map")
    assert [i for i, frame in enumerate(frames) if frame.odometry_restarted] in ([8], [9])
    assert frames[9].pose.odometry


def test_only_bags_need_rosbags_and_nothing_needs_ros(tmp_path):
    script = (
        "import sys; sys.modules.update(rosbags=None, mcap=None, rclpy=None)\n"
        "from xtree_ros.cli.main import main\n"
        "print([main(['places', path, path]) for path in sys.argv[1:]])"
    )
    folder = write_folder(tmp_path / "frames", levels(2))
    bag = write_bag(tmp_path / "bag", {"/cam": levels(2)})
    done = subprocess.run(
        [sys.executable, "-c", script, folder, bag], capture_output=True, text=True
    )
    assert done.stdout.endswith("[0, 1]\n")
    assert "make venv" in done.stderr
