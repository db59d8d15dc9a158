"""The options of an open call, and what they mean in librdkafka's terms."""

from __future__ import annotations

from protocol import Json

# Keeps the values of one send in one batch. The flush that follows them ends the wait at once.
LINGER_MS = 100
# librdkafka takes no less for a transaction, or for setting up a connection.
SHORTEST_TIMEOUT_MS = 1000
LONGEST_REQUEST_MS = 300_000
# A consumer that only assigns is no member, and the broker would refuse its commits if it spoke as one.
MEMBER_SETTINGS = ("group.protocol", "group.remote.assignor", "group.instance.id")


class Options:
    def __init__(self, given: Json) -> None:
        self.given = given
        self.settings: dict[str, str] = given.get("set") or {}
        self.request_timeout: float = given["requestTimeoutMs"] / 1000
        self.call_timeout: float = given["callTimeoutMs"] / 1000
        self.is_whole: bool = given.get("wholeRecords", False)
        self.keeps_producer: bool = given.get("keepProducer", False)

    def for_admin(self) -> Json:
        return self._common() | self._settings_outside_a_group()

    def for_producer(self) -> Json:
        given = self.given
        config = self._common() | {
            "acks": given["acks"],
            "enable.idempotence": given["idempotence"],
            "linger.ms": 0 if self.is_whole else LINGER_MS,
            "request.timeout.ms": given["requestTimeoutMs"],
            "message.timeout.ms": given["callTimeoutMs"],
            "retry.backoff.ms": 20,
        }
        if "maxBatchBytes" in given:
            config["message.max.bytes"] = given["maxBatchBytes"]
        if given.get("transactionalId"):
            limit_ms = max(given["transactionTimeoutMs"], SHORTEST_TIMEOUT_MS)
            config["transactional.id"] = given["transactionalId"]
            config["transaction.timeout.ms"] = limit_ms
            # librdkafka lets nothing in a transaction outlast it.
            for key in ("message.timeout.ms", "socket.timeout.ms"):
                config[key] = min(config[key], limit_ms)
        return config | self._settings_outside_a_group()

    def for_consumer(self, is_member: bool) -> Json:
        given = self.given
        settings = self.settings if is_member else self._settings_outside_a_group()
        config = self._common() | {
            "group.id": given["groupId"],
            "isolation.level": given["isolation"],
            # A deposed leader says that committed offsets are out of range, and a reset would rewind in silence.
            "auto.offset.reset": "error",
            "enable.auto.commit": given["autoCommit"],
            "auto.commit.interval.ms": 1000,
            "max.poll.interval.ms": given["sessionTimeoutMs"] + given["callTimeoutMs"],
            "max.partition.fetch.bytes": given["partitionFetchBytes"],
            # A waiting fetch holds up the next one to that broker, which may be for a new assignment.
            "fetch.wait.max.ms": min(100, given["requestTimeoutMs"] // 2),
            "fetch.error.backoff.ms": 100,
            # Off by default, and then a batch that the broker damaged would pass for what was written.
            "check.crcs": True,
            # A topic that a broker has yet to hear of would otherwise stay unread for five minutes.
            "topic.metadata.refresh.interval.ms": given["sessionTimeoutMs"],
        }
        # Under KIP-848 these are the broker's to choose.
        if settings.get("group.protocol") != "consumer":
            config["session.timeout.ms"] = given["sessionTimeoutMs"]
            config["heartbeat.interval.ms"] = given["sessionTimeoutMs"] // 10
        return config | settings

    def for_lookups(self, isolation: str) -> Json:
        return self.for_consumer(is_member=False) | {"isolation.level": isolation, "enable.auto.commit": False}

    def is_cooperative(self) -> bool:
        strategy = self.settings.get("partition.assignment.strategy", "")
        return self.settings.get("group.protocol") == "consumer" or "cooperative" in strategy

    def _settings_outside_a_group(self) -> dict[str, str]:
        return {key: value for key, value in self.settings.items() if key not in MEMBER_SETTINGS}

    def _common(self) -> Json:
        given = self.given
        tls, sasl = given.get("tls"), given.get("sasl")
        config = {
            "bootstrap.servers": ",".join(given["bootstrap"]),
            "client.id": given["clientId"],
            "socket.timeout.ms": min(given["requestTimeoutMs"], LONGEST_REQUEST_MS),
            "socket.connection.setup.timeout.ms": max(given["requestTimeoutMs"], SHORTEST_TIMEOUT_MS),
            "socket.nagle.disable": True,
            "reconnect.backoff.ms": 20,
            "reconnect.backoff.max.ms": 400,
            "allow.auto.create.topics": False,
            "security.protocol": ("" if sasl is None else "SASL_") + ("PLAINTEXT" if tls is None else "SSL"),
        }
        for name, key in (("ca", "ssl.ca.pem"), ("cert", "ssl.certificate.pem"), ("key", "ssl.key.pem")):
            if tls and tls.get(name):
                config[key] = tls[name]
        if sasl is not None:
            config |= {f"sasl.{name}": sasl[name] for name in ("mechanism", "username", "password")}
        return config
