"""An MCAP file, through the package mcap."""

from __future__ import annotations

import struct
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from io import BytesIO
from typing import IO

from mcap import records
from mcap.data_stream import ReadDataStream
from mcap.opcode import Opcode
from mcap.reader import SeekingReader

from xtree_ros.sources.bags.part import (
    Channel,
    Contents,
    Message,
    Part,
    decompress,
    read_up_to,
    ros2_name,
)

MAGIC = b"\x89MCAP0\r\n"
RECORD_HEAD = struct.Struct("<BQ")  # the opcode and the length
CUT_OFF = "it ends in the middle of its data"


class McapPart(Part):
    def index(self) -> Contents:
        with self.path.open("rb") as file:
            summary = SeekingReader(file).get_summary()
        figures = summary and summary.statistics
        if not (summary and figures and figures.channel_message_counts and summary.chunk_indexes):
            raise ValueError("it has no index")
        if not all(chunk.message_index_offsets for chunk in summary.chunk_indexes):
            raise ValueError("it has no index of its messages")
        counts: Counter[Channel] = Counter()
        for number, count in figures.channel_message_counts.items():
            counts[_channel(summary.channels[number], summary.schemas)] += count
        return Contents(+counts, figures.message_start_time, figures.message_end_time)

    def read(self, topics: Collection[str]) -> Iterator[Message]:
        with self.path.open("rb") as file:
            reader = SeekingReader(file, validate_crcs=True)
            for schema, channel, message in reader.iter_messages(topics):
                schemas = {schema.id: schema} if schema else {}
                yield Message(_channel(channel, schemas), message.log_time, message.data)

    def scan(self) -> Iterator[Message]:
        schemas: dict[int, records.Schema] = {}
        channels: dict[int, Channel] = {}
        with self.path.open("rb") as file:
            file.seek(len(MAGIC))
            for opcode, body in _records(file):
                stream = ReadDataStream(BytesIO(body))
                if opcode == Opcode.SCHEMA:
                    schema = records.Schema.read(stream)
                    schemas[schema.id] = schema
                elif opcode == Opcode.CHANNEL:
                    channel = records.Channel.read(stream)
                    channels[channel.id] = _channel(channel, schemas)
                elif opcode == Opcode.MESSAGE:
                    message = records.Message.read(stream, len(body))
                    yield Message(channels[message.channel_id], message.log_time, message.data)
                elif opcode in (Opcode.DATA_END, Opcode.FOOTER):
                    return
        raise ValueError(CUT_OFF)


def _records(stream: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    """Yield opcodes and bodies. The library's own reader drops all of a chunk that was cut off."""
    while head := stream.read(RECORD_HEAD.size):
        if len(head) < RECORD_HEAD.size or not head[0]:  # a power cut can leave zeros
            raise ValueError(CUT_OFF)
        opcode, length = RECORD_HEAD.unpack(head)
        body = read_up_to(stream, length)
        whole = len(body) == length
        if opcode == Opcode.CHUNK:
            try:
                chunk = records.Chunk.read(ReadDataStream(BytesIO(body)))
            except Exception:
                raise ValueError(CUT_OFF) from None
            data = decompress(chunk.data, chunk.compression)
            yield from _records(BytesIO(data))
            whole = whole and len(data) == chunk.uncompressed_size
        if not whole:
            raise ValueError(CUT_OFF)
        yield opcode, body


def _channel(channel: records.Channel, schemas: Mapping[int, records.Schema]) -> Channel:
    schema = schemas.get(channel.schema_id)
    return Channel(
        channel.topic, ros2_name(schema.name) if schema else "", channel.message_encoding
    )
