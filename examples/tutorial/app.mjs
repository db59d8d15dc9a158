export default {
  version: 1,
  command: "node service.mjs",
  env: ({ brokers }) => ({ KAFKA_BROKERS: brokers }),
  topics: { orders: 2, payments: 2 },
  guarantee: "at-least-once",
  retryTimeout: 1,
  input: {
    topic: "orders",
    record: ({ id, key, amount }) => ({ key, value: JSON.stringify({ orderId: id, amount }) }),
  },
  output: {
    topic: "payments",
    covers: ({ value }) => [JSON.parse(value).orderId],
  },
};
