"""A producer, a consumer and an admin client, each made on first use. One thread calls them."""

from __future__ import annotations

import threading
from typing import Any

from confluent_kafka import OFFSET_BEGINNING, OFFSET_END, Consumer, KafkaError, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic
from options import Options
from protocol import CallFailed, Json, Place, checked, committed, error_in, offsets_in, place_of, places_in, written
from reader import Reader
from sender import Sender

KEEP_FOR_EVER = {"retention.ms": "-1", "retention.bytes": "-1"}


def check_settings(options: Options) -> None:
    """librdkafka checks its settings as a client is made. These have no broker to connect to."""
    quiet = {"log_level": 0}
    try:
        Producer(options.for_producer() | quiet)
        Consumer(options.for_consumer(is_member=True) | quiet).close()
    except (TypeError, ValueError) as error:
        raise CallFailed(str(error)) from error


class Client:
    def __init__(self, options: Options) -> None:
        self.options = options
        self.sender = Sender(options)
        self.reader = Reader(options)
        self._admin: AdminClient | None = None
        # By isolation level, which decides what librdkafka asks when it looks an offset up.
        self._lookups: dict[str, Consumer] = {}

    def perform(self, request: Json) -> Any:
        sender, reader = self.sender, self.reader
        calls = {
            "open": lambda: None,
            "createTopic": lambda: self._create_topic(request["topic"], request["partitionCount"]),
            "send": lambda: sender.send(request["topic"], request["partition"], request["values"]),
            "sendRecords": lambda: sender.send_records(request["records"], request["gapMs"] / 1000),
            "begin": sender.begin,
            "sendOffsets": lambda: sender.send_offsets(offsets_in(request["offsets"]), reader.group()),
            "commit": lambda: sender.end(commit=True),
            "abort": lambda: sender.end(commit=False),
            "assign": lambda: reader.assign(places_in(request["partitions"]), request["fromStart"]),
            "subscribe": lambda: reader.subscribe(request["topics"]),
            "seek": lambda: reader.seek(offsets_in(request["offsets"])),
            "poll": lambda: reader.poll(request["waitMs"] / 1000),
            "unread": self._unread,
            "commitOffsets": lambda: reader.commit(offsets_in(request["offsets"])),
            "committedOffsets": lambda: self._committed_offsets(places_in(request["partitions"])),
            "close": self._close,
        }
        if request["call"] not in calls:
            raise CallFailed(f"unknown call {request['call']}")
        return calls[request["call"]]()

    def _create_topic(self, name: str, partition_count: int) -> None:
        if self._admin is None:
            self._admin = AdminClient(self.options.for_admin())
        replicas = self.options.given["replicationFactor"]
        topic = NewTopic(name, num_partitions=partition_count, replication_factor=replicas, config=KEEP_FOR_EVER)
        pending = self._admin.create_topics(
            [topic], request_timeout=self.options.call_timeout, operation_timeout=self.options.request_timeout
        )
        try:
            pending[name].result()
        except KafkaException as exception:
            error = error_in(exception)
            if error is None or error.code() != KafkaError.TOPIC_ALREADY_EXISTS:
                raise

    def _unread(self) -> list[Json]:
        positions = self.reader.positions()
        ends = self._bounds(list(positions), OFFSET_END)
        positions |= self._bounds([at for at in positions if positions[at] == OFFSET_BEGINNING], OFFSET_BEGINNING)
        return [written(at) for at, position in positions.items() if position != OFFSET_END and position < ends[at]]

    def _bounds(self, places: list[Place], which: int) -> dict[Place, int]:
        """Under read_committed the end would stop at an open transaction, and hide one that hangs."""
        if not places:
            return {}
        asked = [TopicPartition(*at, which) for at in places]
        found = checked(self._lookup("read_uncommitted").offsets_for_times(asked, self.options.call_timeout))
        if any(at.offset < 0 for at in found):
            raise CallFailed("a partition has no leader to tell its offsets")
        return {place_of(at): at.offset for at in found}

    def _committed_offsets(self, places: list[Place]) -> list[Json]:
        """librdkafka asks with require_stable only under read_committed."""
        if not places:
            return []
        found = committed(self._lookup("read_committed"), places, self.options.call_timeout)
        return [written(at) | {"offset": offset} for at, offset in found.items()]

    def _lookup(self, isolation: str) -> Consumer:
        if isolation not in self._lookups:
            self._lookups[isolation] = Consumer(self.options.for_lookups(isolation))
        return self._lookups[isolation]

    def _close(self) -> None:
        self.sender.discard()
        self.reader.close()
        threading.Thread(target=self._close_the_rest).start()

    def _close_the_rest(self) -> None:
        self._admin = None
        for lookup in self._lookups.values():
            lookup.close()
