"""A rosbag2 file in SQLite. Its tables of topics and messages are the same in every version."""

from __future__ import annotations

import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager

from xtree_ros.sources.bags.part import Channel, Contents, Message, Part, ros2_name

MAGIC = b"SQLite format 3\0"


class SqlitePart(Part):
    def index(self) -> Contents:
        query = "SELECT topic_id, count(*), min(timestamp), max(timestamp) FROM messages GROUP BY 1"
        with self._open() as (database, channels):
            rows = database.execute(query).fetchall()
        counts: Counter[Channel] = Counter()
        for topic_id, count, _, _ in rows:
            counts[channels[topic_id]] += count
        start_ns = min((row[2] for row in rows), default=0)
        return Contents(counts, start_ns, max((row[3] for row in rows), default=0))

    def read(self, topics: Collection[str]) -> Iterator[Message]:
        with self._open() as (database, channels):
            ids = ",".join(
                str(int(n)) for n, channel in channels.items() if channel.topic in topics
            )
            # Only the ids are sorted: without an index on time, SQLite would copy every picture.
            order = f"SELECT id FROM messages WHERE topic_id IN ({ids}) ORDER BY timestamp, id"
            for (row,) in database.execute(order):
                topic_id, recorded_ns, data = database.execute(
                    "SELECT topic_id, timestamp, data FROM messages WHERE id = ?", (row,)
                ).fetchone()
                yield Message(channels[topic_id], recorded_ns, data)

    def scan(self) -> Iterator[Message]:
        query = (
            "SELECT id, topic_id, timestamp, data FROM messages WHERE id > ? ORDER BY id LIMIT 1"
        )
        with self._open(cut_off=True) as (database, channels):
            last = -1  # row by row, as a cursor that meets damage loses the row before it too
            while row := database.execute(query, (last,)).fetchone():
                last, topic_id, recorded_ns, data = row
                yield Message(channels[topic_id], recorded_ns, data)

    @contextmanager
    def _open(
        self, cut_off: bool = False
    ) -> Iterator[tuple[sqlite3.Connection, dict[int, Channel]]]:
        """Open the file without writing to it or beside it, with any log that a crash has left."""
        log = self.path.with_name(f"{self.path.name}-wal")
        logged = log.exists() and log.stat().st_size
        how = "mode=ro&vfs=unix-none" if logged else "immutable=1"
        uri = f"{self.path.resolve().as_uri()}?{how}"
        with closing(sqlite3.connect(uri, uri=True, check_same_thread=False)) as database:
            database.execute("PRAGMA locking_mode = EXCLUSIVE")  # keeps the log's index in memory
            if cut_off:  # accepts a file that is shorter than its header says
                database.execute("PRAGMA writable_schema = ON")
            topics = database.execute("SELECT id, name, type, serialization_format FROM topics")
            channels = {
                topic_id: Channel(name, ros2_name(kind), encoding)
                for topic_id, name, kind, encoding in topics
            }
            yield database, channels
