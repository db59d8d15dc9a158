"""Raises an alert for each sensor reading, exactly once, in Quix Streams."""

import os

from quixstreams import Application

app = Application(
    broker_address=os.environ["KAFKA_BROKERS"],
    consumer_group="alerts",
    auto_offset_reset="earliest",
    processing_guarantee="exactly-once",
    commit_interval=0.5,
    state_dir=os.environ["STATE_DIR"],
)


def alert_for(reading: dict[str, int]) -> dict[str, int | str]:
    return {"reading_id": reading["id"], "level": "high" if reading["degrees"] > 80 else "low"}


app.dataframe(app.topic("readings")).apply(alert_for).to_topic(app.topic("alerts"))
app.run()
