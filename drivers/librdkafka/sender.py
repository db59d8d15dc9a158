"""A stock producer. Its own retries, of EndTxn too, are left as they are."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from confluent_kafka import KafkaError, KafkaException, Message, Producer, TopicPartition
from options import Options
from protocol import CallFailed, Json, decoded, describe, error_in


class Sender:
    """Replaces the producer after any failure, or with `keepProducer` only where librdkafka's manual says to."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.producer: Producer | None = None
        self.in_transaction = False
        # A call failed inside the open transaction, so the producer is good for one abort and no more.
        self.is_spoiled = False
        # How a kept producer must still end its last transaction: true for a commit.
        self.owed_ending: bool | None = None

    def begin(self) -> None:
        if self.in_transaction:
            raise CallFailed("a transaction is already open")
        try:
            if self.owed_ending is not None:
                self._finish(self.owed_ending)
            if self.producer is None:
                # With no connection yet, librdkafka would rest for half a second before it looked for its coordinator.
                self._connected().list_topics(timeout=self.options.call_timeout)
                self._connected().init_transactions(self.options.call_timeout)
            self._connected().begin_transaction()
        except KafkaException:
            self.discard()
            raise
        self.in_transaction = True

    def send(self, topic: str, partition: int, values: list[str]) -> int | None:
        outcomes = self._produce([{"topic": topic, "partition": partition, "value": value} for value in values], 0)
        for outcome in outcomes:
            if "error" in outcome:
                raise CallFailed(outcome["error"])
        first: int | None = outcomes[0]["offset"]
        return first

    def send_records(self, records: list[Json], gap: float) -> list[Json]:
        def arguments(record: Json) -> Json:
            headers = [(header["name"], decoded(header["value"])) for header in record["headers"]]
            return record | {"key": decoded(record["key"]), "value": decoded(record["value"]), "headers": headers}

        return self._produce([arguments(record) for record in records], gap)

    def send_offsets(self, offsets: list[TopicPartition], group: Any) -> None:
        self._require_transaction()
        with self._guarded():
            self._connected().send_offsets_to_transaction(offsets, group, self.options.call_timeout)

    def end(self, commit: bool) -> None:
        self._require_transaction()
        self.in_transaction = False
        try:
            self._finish(commit)
        except KafkaException as exception:
            error = error_in(exception)
            if self.options.keeps_producer and error is not None and (error.retriable() or error.txn_requires_abort()):
                self.owed_ending = commit and not error.txn_requires_abort()
            else:
                self.discard()
            raise
        if self.is_spoiled:
            self.discard()

    def discard(self) -> None:
        if self.producer is not None:
            # The last reference goes to another thread, since dropping it waits for librdkafka's own.
            last = [self.producer]
            self.producer = None
            threading.Thread(target=lambda: last.pop().purge(blocking=False)).start()
        self.in_transaction = self.is_spoiled = False
        self.owed_ending = None

    def _produce(self, records: list[Json], gap: float) -> list[Json]:
        outcomes: list[Json] = [{"error": "no delivery report came in time"} for _ in records]
        errors: list[KafkaError] = []

        def report(index: int, error: KafkaError | None, message: Message) -> None:
            if error is None:
                offset = message.offset()
                outcomes[index] = {"offset": None if offset is None or offset < 0 else offset}
            else:
                errors.append(error)
                outcomes[index] = {"error": describe(KafkaException(error))}

        producer = self._connected()
        for index, record in enumerate(records):
            if index > 0 and gap > 0:
                time.sleep(gap)
            try:
                producer.produce(**record, on_delivery=partial(report, index))
            except (KafkaException, BufferError) as exception:
                errors.extend(filter(None, [error_in(exception)]))
                outcomes[index] = {"error": describe(exception)}
        try:
            producer.flush(self.options.call_timeout + self.options.request_timeout)
        except (KafkaException, SystemError) as exception:
            # A fatal error is raised from a callback, which some releases of the binding wrap.
            errors.append(error_in(exception.__cause__ or exception) or KafkaError(KafkaError._FATAL))
            for outcome in outcomes:
                if "error" in outcome:
                    outcome["error"] += f"; {describe(exception.__cause__ or exception)}"
        del producer
        is_fatal = any(error.fatal() or error.code() == KafkaError._FATAL for error in errors)
        if is_fatal or any("error" in outcome for outcome in outcomes):
            self._failed(is_fatal)
        return list(outcomes)

    def _finish(self, commit: bool) -> None:
        producer = self._connected()
        (producer.commit_transaction if commit else producer.abort_transaction)(self.options.call_timeout)
        self.owed_ending = None

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except KafkaException as exception:
            error = error_in(exception)
            self._failed(error is None or error.fatal())
            raise

    def _failed(self, is_fatal: bool) -> None:
        if self.options.keeps_producer and not is_fatal:
            return
        if self.in_transaction:
            self.is_spoiled = True
        else:
            self.discard()

    def _require_transaction(self) -> None:
        if not self.in_transaction:
            raise CallFailed("no transaction is open")

    def _connected(self) -> Producer:
        if self.producer is None:
            self.producer = Producer(self.options.for_producer())
        return self.producer
