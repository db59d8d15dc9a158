"""Issues one invoice for each shipment."""

import json
import os
import signal
import threading

from confluent_kafka import Consumer, KafkaException, Message, Producer

BROKERS = os.environ["KAFKA_BROKERS"]

consumer = Consumer(
    {"bootstrap.servers": BROKERS, "group.id": "invoices", "auto.offset.reset": "earliest", "enable.auto.commit": False}
)
producer = Producer({"bootstrap.servers": BROKERS, "transactional.id": f"invoices-{os.environ['REPLICA']}"})


def invoice(message: Message) -> None:
    if message.error():
        raise KafkaException(message.error())
    shipment = json.loads(message.value() or b"")
    body = {"shipment_id": shipment["id"], "cents": shipment["weight"] * 35}
    producer.begin_transaction()
    producer.produce("invoices", key=message.key(), value=json.dumps(body))
    offsets = consumer.position(consumer.assignment())
    producer.send_offsets_to_transaction(offsets, consumer.consumer_group_metadata())
    producer.commit_transaction()


def main() -> None:
    """Any error ends the process. Its next start aborts what it left open, and resumes from the committed offsets."""
    stopping = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    producer.init_transactions()
    consumer.subscribe(["shipments"])
    try:
        while not stopping.is_set():
            message = consumer.poll(0.2)
            if message is not None:
                invoice(message)
    finally:
        consumer.close()


if __name__ == "__main__":
    main()
