export default {
  version: 1,
  command: "node service.mjs",
  instances: 2,
  env: ({ brokers }) => ({ KAFKA_BROKERS: brokers }),
  topics: { orders: 4, payments: 4 },
  guarantee: "at-least-once",
  input: {
    topic: "orders",
    record: ({ id, key, amount }) => ({ key, value: JSON.stringify({ orderId: id, amount }) }),
  },
  output: {
    topic: "payments",
    covers: ({ value }) => [JSON.parse(value).orderId],
  },
};
