"""Bags whose camera topic is a video, or is packed by the zstd transport."""

import gzip
import struct
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from xtree_ros.sources import SourceError, open_recording
from xtree_ros.sources.transports import FFMPEG, FOXGLOVE_VIDEO

from helpers.recordings import PERIOD_NS, START_NS, encoded, levels, shown, stamps, write_bag

FRAMES = [cv2.resize(frame, (64, 64)) for frame in levels(12)]
ALL = list(range(12))


@pytest.fixture(autouse=True)
def readers():
    pytest.importorskip("rosbags", reason="needs rosbags")
    pytest.importorskip("av", reason="needs av")


def video(packets, format):
    return {"/camera/compressed": [SimpleNamespace(format=format, data=data) for data in packets]}


def write_messages(path, topics):
    """`topics` maps names to a type, and a function from the types and a time to each message."""
    from rosbags.rosbag2 import Writer

    from xtree_ros.sources.bags.serialised import type_store

    store = type_store("cdr")
    with Writer(path, version=8) as writer:
        for topic, (kind, makers) in topics.items():
            connection = writer.add_connection(topic, kind, msgdef="", rihs01="RIHS01_0")
            for number, make in enumerate(makers):
                stamp_ns = START_NS + number * PERIOD_NS
                stamp = store.types["builtin_interfaces/msg/Time"](*divmod(stamp_ns, 10**9))
                header = store.types["std_msgs/msg/Header"](stamp, "camera")
                fields = make(header)
                data = store.serialize_cdr(store.types[kind](*fields), kind) if fields else b"?"
                writer.write(connection, stamp_ns, data)
    return path


@pytest.mark.parametrize("codec, format", [("libx264", "h264"), ("libx265", "h265")])
def test_video_in_compressed_images_gives_every_frame(tmp_path, codec, format):
    bag = write_bag(tmp_path / "bag", video(encoded(FRAMES, codec), format))
    assert shown(bag) == ALL
    assert stamps(bag) == [START_NS + number * PERIOD_NS for number in ALL]


@pytest.mark.parametrize(
    "kind, fields",
    [
        (FFMPEG, lambda header, data: (header, 64, 64, "libx264", 0, 0, False, data)),
        (FOXGLOVE_VIDEO, lambda header, data: (header.stamp, "camera", data, "h264")),
    ],
    ids=["ffmpeg", "foxglove"],
)
def test_the_video_transports_own_messages_give_every_frame(tmp_path, kind, fields):
    packets = [np.frombuffer(data, np.uint8) for data in encoded(FRAMES, "libx264")]
    makers = [lambda header, data=data: fields(header, data) for data in packets]
    assert shown(write_messages(tmp_path / "bag", {"/camera": (kind, makers)})) == ALL


def test_packets_before_the_first_key_frame_keep_their_turn_as_bad_frames(tmp_path):
    packets = encoded(FRAMES, "libx264")[2:]
    assert shown(write_bag(tmp_path / "bag", video(packets, "h264"))) == [None] * 4 + ALL[6:]


def test_the_zstd_transport_is_read(tmp_path):
    header = struct.pack("<IIBII", 64, 64, 0, 192, 4) + b"bgr8"
    packed = [header + gzip.compress(frame.tobytes()) for frame in FRAMES]
    assert shown(write_bag(tmp_path / "bag", video(packed, "zstd"))) == ALL


def test_depth_is_not_taken_in_silence_for_colour_that_cannot_be_read(tmp_path):
    def depth(header):
        return header, 16, 16, "16UC1", 0, 32, np.ones(512, np.uint8)

    topics = {
        "/depth": ("sensor_msgs/msg/Image", [depth]),
        "/colour/theora": ("theora_image_transport/msg/Packet", [lambda header: None]),
    }
    bag = write_messages(tmp_path / "bag", topics)
    with pytest.raises(SourceError, match=r"/colour/theora \(theora.* cannot be read"):
        open_recording(bag)
    assert len(shown(bag, topic="/depth")) == 1
