// The Python that has confluent-kafka.
export const python = process.env.PYTHON ?? "/usr/local/lib/weirtest-python/bin/python";

export default {
  version: 1,
  command: [python, "service.py"],
  instances: 2,
  env: ({ brokers, instance }) => ({ KAFKA_BROKERS: brokers, REPLICA: instance }),
  topics: { shipments: 4, invoices: 4 },
  guarantee: "exactly-once",
  input: {
    topic: "shipments",
    record: ({ id, key, amount }) => ({ key, value: JSON.stringify({ id, weight: amount }) }),
  },
  output: { topic: "invoices", covers: ({ value }) => [JSON.parse(value).shipment_id] },
};
