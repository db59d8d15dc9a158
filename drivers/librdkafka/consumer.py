"""One stock consumer, from its making to its close."""

from __future__ import annotations

import time
from concurrent import futures
from functools import partial

from confluent_kafka import (
    OFFSET_BEGINNING,
    OFFSET_END,
    OFFSET_STORED,
    Consumer,
    KafkaError,
    KafkaException,
    Message,
    TopicPartition,
)
from options import Options
from protocol import Json, Place, checked, committed, entry_of, error_in, place_of, written

LEAVE_SECONDS = 0.5
RETRY_SECONDS = 0.01
# After these a partition is no longer fetched, or the consumer is of no more use.
STOPPING_ERRORS = (KafkaError._AUTO_OFFSET_RESET, KafkaError._FATAL)


class StockConsumer:
    """A member of its group if it has topics, and otherwise one that is assigned its partitions."""

    def __init__(self, options: Options, is_member: bool) -> None:
        self.options = options
        self.handle = Consumer(options.for_consumer(is_member))
        # Where each partition was last put. librdkafka tells a position only once it has delivered from there.
        self.starts: dict[Place, int] = {}
        self.rebalances: list[Json] = []
        self.is_stopped = False
        # The offset after the last record that a poll gave, since each partition was last put.
        self._reached: dict[Place, int] = {}
        self._polled: dict[Place, list[Json]] = {}
        self._held_error: KafkaException | None = None
        self._is_closing = False
        # For the calls that take no time limit.
        self._background = futures.ThreadPoolExecutor(1)

    def subscribe(self, topics: list[str]) -> None:
        self.handle.subscribe(
            topics,
            on_assign=self._on_assign,
            on_revoke=partial(self._on_release, "revoked"),
            on_lost=partial(self._on_release, "lost"),
        )

    def add(self, starts: dict[Place, int]) -> None:
        if starts:
            self.handle.incremental_assign([TopicPartition(*at, offset) for at, offset in starts.items()])
            self.starts |= starts

    def remove(self, places: list[Place]) -> None:
        if places:
            self.handle.incremental_unassign([TopicPartition(*at) for at in places])
        for at in places:
            self._forget(at)

    def first_offsets(self, places: list[Place], timeout: float) -> dict[Place, int]:
        """Does what auto.offset.reset would, except for a position that is only said to be out of range."""
        reset = OFFSET_BEGINNING if self.options.given["offsetReset"] == "earliest" else OFFSET_END
        return dict.fromkeys(places, reset) | committed(self.handle, places, timeout)

    def seek(self, target: TopicPartition) -> None:
        deadline = time.monotonic() + self.options.call_timeout
        while True:
            try:
                self.handle.seek(target)
                break
            except KafkaException as exception:
                # A partition that was just assigned cannot be moved until its fetcher has started.
                error = error_in(exception)
                if error is None or error.code() != KafkaError._STATE or time.monotonic() > deadline:
                    raise
                time.sleep(RETRY_SECONDS)
        self._forget(place_of(target))
        self.starts[place_of(target)] = target.offset

    def last_positions(self) -> dict[Place, int]:
        """Like `positions`, with no call to the library, and so short of any markers that it has passed."""
        return self.starts | self._reached

    def positions(self) -> dict[Place, int]:
        known = self.handle.position([TopicPartition(*at) for at in self.starts]) if self.starts else []
        return self.starts | {place_of(at): at.offset for at in known if at.offset >= 0}

    def poll(self, wait: float) -> list[Json]:
        if self._held_error is None:
            try:
                self._drain(wait)
            except KafkaException as exception:
                self._held_error = exception
        polled, self._polled = self._polled, {}
        self._reached |= {at: records[-1]["offset"] + 1 for at, records in polled.items()}
        # Records have moved the positions, so a poll that has any must not fail.
        if polled or self._held_error is None:
            return [written(at) | {"records": records} for at, records in polled.items()]
        failure, self._held_error = self._held_error, None
        error = error_in(failure)
        self.is_stopped = error is not None and (error.fatal() or error.code() in STOPPING_ERRORS)
        raise failure

    def commit(self, offsets: list[TopicPartition]) -> None:
        call = self._background.submit(lambda: self.handle.commit(offsets=offsets, asynchronous=False))
        if futures.wait([call], self.options.call_timeout).not_done:
            # The binding lets only one thread at a time use a consumer.
            self.is_stopped = True
            raise KafkaException(KafkaError(KafkaError._TIMED_OUT, "the commit did not return in time"))
        checked(call.result())

    def close(self) -> None:
        self._is_closing = True
        # A member that cannot leave drops out when its session ends.
        futures.wait([self._background.submit(self.handle.close)], LEAVE_SECONDS)
        self._background.shutdown(wait=False)

    def _drain(self, wait: float) -> None:
        for count in range(self.options.given["maxPollRecords"]):
            message = self._next(0 if count > 0 else wait)
            if message is None:
                return
            if message.error() is not None:
                raise KafkaException(message.error())
            at = message.topic() or "", message.partition() or 0
            self._polled.setdefault(at, []).append(entry_of(message, self.options.is_whole))

    def _next(self, wait: float) -> Message | None:
        try:
            return self.handle.poll(wait)
        except SystemError as wrapper:
            # A fatal error is raised from a callback, which some releases of the binding wrap.
            raise wrapper.__cause__ or wrapper from None

    def _on_assign(self, handle: Consumer, partitions: list[TopicPartition]) -> None:
        if self._is_closing:
            return
        places = [place_of(at) for at in partitions]
        try:
            firsts = self.first_offsets(places, self.options.request_timeout)
        except KafkaException:
            firsts = {}
        self.starts |= {at: firsts.get(at, OFFSET_STORED) for at in places}
        # librdkafka looks up a committed offset itself, as it does for an application.
        placed = [TopicPartition(*at, self.starts[at] if self.starts[at] < 0 else OFFSET_STORED) for at in places]
        self._note("assigned", places)
        (handle.incremental_assign if self.options.is_cooperative() else handle.assign)(placed)

    def _on_release(self, kind: str, _: Consumer, partitions: list[TopicPartition]) -> None:
        if self._is_closing:
            return
        places = [place_of(at) for at in partitions]
        for at in places:
            self._forget(at)
        self._note(kind, places)

    def _forget(self, at: Place) -> None:
        self.starts.pop(at, None)
        self._reached.pop(at, None)
        # What an unfinished poll has gathered there is now the next owner's to read.
        self._polled.pop(at, None)

    def _note(self, kind: str, places: list[Place]) -> None:
        if places:
            self.rebalances.append({"type": kind, "partitions": [written(at) for at in places]})
