"""aiokafka with its default settings. It prints what it saw."""

import asyncio
import json
import sys

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient

BROKER = {"bootstrap_servers": sys.argv[1]}
ORDERS = TopicPartition("orders", 0)


async def main():
    seen = {}
    async with AIOKafkaProducer(**BROKER) as producer:
        await producer.send_and_wait("orders", b"one", key=b"k", headers=[("trace", b"7")])

    consumer = AIOKafkaConsumer("orders", group_id="g", auto_offset_reset="earliest", **BROKER)
    admin = AIOKafkaAdminClient(**BROKER)
    await admin.start()
    async with consumer:
        record = await consumer.getone()
        seen["record"] = [record.key.decode(), record.value.decode(), dict(record.headers)["trace"].decode()]
        async with AIOKafkaProducer(transactional_id="t", **BROKER) as producer, producer.transaction():
            await producer.send_and_wait("payments", b"paid")
            await producer.send_offsets_to_transaction({ORDERS: 1}, "g")
        seen["committed"] = (await admin.list_consumer_group_offsets("g"))[ORDERS].offset
        seen["groups"] = await admin.list_consumer_groups()
        seen["topics"] = sorted(await admin.list_topics())
    await admin.close()
    print(json.dumps(seen))


asyncio.run(main())
