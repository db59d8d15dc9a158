"""The client protocol's partitions, records and errors, in confluent-kafka's terms."""

from __future__ import annotations

from base64 import b64decode, b64encode
from collections.abc import Iterable
from typing import Any

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, TopicPartition

Json = dict[str, Any]
Place = tuple[str, int]


class CallFailed(Exception):
    """A failure that the driver found, and not the library."""


def error_in(exception: BaseException) -> KafkaError | None:
    cause = exception.args[0] if exception.args else None
    return cause if isinstance(cause, KafkaError) else None


def describe(exception: BaseException) -> str:
    error = error_in(exception)
    if error is None:
        return str(exception)
    return f"{error.name()}{' (fatal)' if error.fatal() else ''}: {error.str()}"


def checked(partitions: Iterable[TopicPartition] | None) -> list[TopicPartition]:
    """librdkafka reports a partition's failure in the partition, and the call succeeds."""
    listed = list(partitions or [])
    for partition in listed:
        if partition.error is not None:
            raise KafkaException(partition.error)
    return listed


def committed(consumer: Consumer, places: list[Place], timeout: float) -> dict[Place, int]:
    """The group's offsets, where it has any. Some brokers know a group only once it has one."""
    try:
        found = checked(consumer.committed([TopicPartition(*at) for at in places], timeout)) if places else []
    except KafkaException as exception:
        error = error_in(exception)
        if error is None or error.code() != KafkaError.GROUP_ID_NOT_FOUND:
            raise
        return {}
    return {place_of(at): at.offset for at in found if at.offset >= 0}


def place_of(partition: TopicPartition) -> Place:
    return partition.topic, partition.partition


def places_in(partitions: list[Json]) -> list[Place]:
    return [(at["topic"], at["partition"]) for at in partitions]


def offsets_in(offsets: list[Json]) -> list[TopicPartition]:
    return [TopicPartition(at["topic"], at["partition"], at["offset"]) for at in offsets]


def written(place: Place) -> Json:
    return {"topic": place[0], "partition": place[1]}


def decoded(text: str | None) -> bytes | None:
    return None if text is None else b64decode(text)


def encoded(data: str | bytes | None) -> str | None:
    return None if data is None else b64encode(data.encode() if isinstance(data, str) else data).decode()


def entry_of(message: Message, is_whole: bool) -> Json:
    if not is_whole:
        return {"offset": message.offset(), "value": (message.value() or b"").decode(errors="replace")}
    headers: Any = message.headers() or []
    return {
        "offset": message.offset(),
        "key": encoded(message.key()),
        "value": encoded(message.value()),
        "headers": [{"name": name, "value": encoded(value)} for name, value in headers],
    }
