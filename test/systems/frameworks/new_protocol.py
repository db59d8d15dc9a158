"""A consumer that wants the group protocol of KIP-848, and ends at its first error."""

import os
import sys

from confluent_kafka import Consumer

brokers = os.environ["WEIRTEST_BROKERS"]
consumer = Consumer(
    {"bootstrap.servers": brokers, "client.id": "billing", "group.id": "g", "group.protocol": "consumer"}
)
consumer.subscribe([os.environ["WEIRTEST_INPUT"]])
sys.exit(str(consumer.poll(60).error()))
