"""A ROS 1 bag file, through the package rosbags."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator
from io import BytesIO
from typing import BinaryIO

from rosbags.rosbag1.reader import Header, Reader, ReaderError, RecordType, normalize, read_uint32

from xtree_ros.sources.bags.part import (
    Channel,
    Contents,
    Message,
    Part,
    decompress,
    read_up_to,
    ros2_name,
)

MAGIC = b"#ROSBAG V2.0\n"
CUT_OFF = "its recording was never closed"


class Ros1Part(Part):
    def index(self) -> Contents:
        counts: Counter[Channel] = Counter()
        with Reader(self.path) as reader:
            for connection in reader.connections:
                counts[Channel(connection.topic, connection.msgtype, "ros1")] += connection.msgcount
            return Contents(+counts, reader.start_time, reader.end_time) if +counts else Contents()

    def read(self, topics: Collection[str]) -> Iterator[Message]:
        with Reader(self.path) as reader:
            if wanted := [one for one in reader.connections if one.topic in topics]:
                for connection, recorded_ns, data in reader.messages(wanted):
                    channel = Channel(connection.topic, connection.msgtype, "ros1")
                    yield Message(channel, recorded_ns, data)

    def scan(self) -> Iterator[Message]:
        channels: dict[int, Channel] = {}
        with self.path.open("rb") as file:
            file.seek(len(MAGIC))
            for header, data in _records(file):
                opcode = header.get_uint8("op")
                if opcode == RecordType.CONNECTION:
                    fields = Header.read(BytesIO(len(data).to_bytes(4, "little") + data))
                    topic, kind = normalize(header.get_string("topic")), fields.get_string("type")
                    channels[header.get_uint32("conn")] = Channel(topic, ros2_name(kind), "ros1")
                elif opcode == RecordType.MSGDATA:
                    yield Message(
                        channels[header.get_uint32("conn")], header.get_time("time"), data
                    )
        raise ValueError(CUT_OFF)  # or it would have an index


def _records(stream: BinaryIO) -> Iterator[tuple[Header, bytes]]:
    """Yield each record's header and data, also of those inside chunks."""
    while stream.read(1):
        stream.seek(-1, 1)
        try:
            header, length = Header.read(stream), read_uint32(stream)
            is_chunk = header.get_uint8("op") == RecordType.CHUNK
        except (ReaderError, UnicodeError):
            raise ValueError(CUT_OFF) from None
        if header.get("encryptor"):
            raise ValueError("it is encrypted")
        if is_chunk and not length:  # the recorder fills the length in when it closes the chunk
            length = 2**32
        data = read_up_to(stream, length)
        if is_chunk:
            yield from _records(BytesIO(decompress(data, header.get_string("compression"))))
        if len(data) < length:
            raise ValueError(CUT_OFF)
        yield header, data
