"""What a client is assigned or subscribed to, across the consumers that serve it."""

from __future__ import annotations

from typing import Any

from confluent_kafka import OFFSET_BEGINNING, OFFSET_STORED, TopicPartition
from consumer import StockConsumer
from options import Options
from protocol import Json, Place, place_of, written


class Reader:
    """Makes a new consumer to join or leave the group, and when librdkafka has stopped fetching after an error."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self._consumer: StockConsumer | None = None
        self._topics: list[str] = []
        # Assigned partitions that the consumer has yet to be given, each with where it starts.
        self._waiting: dict[Place, int] = {}
        self._rebalances: list[Json] = []

    def assign(self, places: list[Place], from_start: bool) -> None:
        if self._topics or from_start:
            self.close()
        consumer = self._current()
        consumer.remove([at for at in consumer.starts if at not in places])
        first = OFFSET_BEGINNING if from_start else OFFSET_STORED
        self._waiting = {at: self._waiting.get(at, first) for at in places if at not in consumer.starts}

    def subscribe(self, topics: list[str]) -> None:
        if self._topics and topics:
            self._current().subscribe(topics)
        else:
            if not self._topics:
                self._note("revoked", [*self._waiting, *(self._consumer.starts if self._consumer else [])])
            self.close()
        self._topics = topics

    def seek(self, targets: list[TopicPartition]) -> None:
        consumer = self._current()
        for target in targets:
            if place_of(target) in self._waiting:
                self._waiting[place_of(target)] = target.offset
            elif place_of(target) in consumer.starts:
                consumer.seek(target)

    def poll(self, wait: float) -> list[Json]:
        consumer = self._placed()
        return consumer.poll(wait) if self._topics or consumer.starts else []

    def positions(self) -> dict[Place, int]:
        """A position is negative while it is only known as the start, the end or the committed offset."""
        return self._placed().positions()

    def commit(self, offsets: list[TopicPartition]) -> None:
        self._current().commit(offsets)

    def group(self) -> Any:
        return self._current().handle.consumer_group_metadata()

    def take_rebalances(self) -> list[Json]:
        taken, self._rebalances = self._rebalances, []
        if self._consumer is not None:
            taken += self._consumer.rebalances
            self._consumer.rebalances = []
        return taken

    def close(self) -> None:
        self._retire("revoked")
        self._topics, self._waiting = [], {}

    def _retire(self, kind: str) -> None:
        if self._consumer is None:
            return
        self._rebalances = self.take_rebalances()
        if self._topics:
            self._note(kind, list(self._consumer.starts))
        self._consumer.close()
        self._consumer = None

    def _current(self) -> StockConsumer:
        if self._consumer is not None and self._consumer.is_stopped:
            if not self._topics:
                self._waiting |= self._consumer.last_positions()
            self._retire("lost")
        if self._consumer is None:
            self._consumer = StockConsumer(self.options, is_member=bool(self._topics))
            if self._topics:
                self._consumer.subscribe(self._topics)
        return self._consumer

    def _placed(self) -> StockConsumer:
        consumer = self._current()
        unknown = [at for at, offset in self._waiting.items() if offset == OFFSET_STORED]
        consumer.add(self._waiting | consumer.first_offsets(unknown, self.options.call_timeout))
        self._waiting = {}
        return consumer

    def _note(self, kind: str, places: list[Place]) -> None:
        if places:
            self._rebalances.append({"type": kind, "partitions": [written(at) for at in places]})
