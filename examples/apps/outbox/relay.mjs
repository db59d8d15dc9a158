// Publishes the rows that the shop adds to its outbox table.
import { setTimeout as sleep } from "node:timers/promises";
import { Kafka, Partitioners } from "kafkajs";
import pg from "pg";

const db = new pg.Client({ connectionString: process.env.DATABASE_URL });
const kafka = new Kafka({ clientId: "relay", brokers: process.env.KAFKA_BROKERS.split(",") });
const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });

const UNSENT = "SELECT id, customer, payload FROM outbox WHERE NOT sent ORDER BY id LIMIT 100";
const MARK_SENT = "UPDATE outbox SET sent = true WHERE id = ANY($1)";

async function relay(rows) {
  const messages = rows.map(({ customer, payload }) => ({ key: customer, value: JSON.stringify(payload) }));
  const ids = rows.map(({ id }) => id);
  await producer.send({ topic: "order-events", messages });
  await db.query(MARK_SENT, [ids]);
}

let isStopping = false;
process.once("SIGTERM", () => {
  isStopping = true;
});

// Any error ends the process, and its supervisor starts it again.
await db.connect();
await producer.connect();
while (!isStopping) {
  const { rows } = await db.query(UNSENT);
  await (rows.length > 0 ? relay(rows) : sleep(100));
}
await producer.disconnect();
await db.end();
