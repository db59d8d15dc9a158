import { databaseUrl, postgres, query } from "../postgres.mjs";

const TABLE = "CREATE TABLE outbox (id bigserial PRIMARY KEY, customer text, payload jsonb, sent bool DEFAULT false)";
const INSERT = "INSERT INTO outbox (customer, payload) VALUES ($1, $2)";

export default {
  version: 1,
  command: "node relay.mjs",
  services: { db: postgres },
  setUp: (context) => query(context, TABLE),
  env: (where) => ({ KAFKA_BROKERS: where.brokers, DATABASE_URL: databaseUrl(where) }),
  topics: { "order-events": 4 },
  guarantee: "at-least-once",
  input: {
    name: "order",
    write: ({ id, key, amount }, context) => query(context, INSERT, [key, { orderId: id, amount }]),
  },
  output: { topic: "order-events", covers: ({ value }) => [JSON.parse(value).orderId] },
};
