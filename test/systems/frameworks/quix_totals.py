"""Totals by customer in Quix Streams: a repartition topic, state with a changelog, and transactions."""

import json
import sys

from quixstreams import Application

app = Application(
    broker_address=sys.argv[1],
    consumer_group="totals",
    auto_offset_reset="earliest",
    processing_guarantee="exactly-once",
    commit_interval=0.2,
)
orders = app.topic("orders")
totals = app.topic("totals")

with app.get_producer() as producer:
    for amount in range(1, 7):
        order = {"customer": "ab"[amount % 2], "amount": amount}
        producer.produce(orders.name, key=str(amount), value=json.dumps(order))


def add(order, state):
    state.set("total", state.get("total", 0) + order["amount"])
    return {"customer": order["customer"], "total": state.get("total")}


app.dataframe(orders).group_by("customer").apply(add, stateful=True).to_topic(totals)
# Read back, so that only what was committed counts.
seen = []


def keep(total):
    seen.append(f"{total['customer']}={total['total']}")
    if len(seen) == 6:
        app.stop()


app.dataframe(totals).update(keep)
app.run()
print(json.dumps(sorted(seen)))
