// Version 1 of the app file, with each of its fields.
import assert from "node:assert";

const bytesOf = (id) => Buffer.from([0xff, 0x00, ...Buffer.from(String(id))]);
const idIn = (value) => Number(value.subarray(2).toString());
const record = ({ id, key }) => ({ key: Buffer.from(key), value: bytesOf(id), headers: { kind: id % 7 ? "work" : "noise" } });

export default {
  version: 1,
  command: ["node", "../service.mjs"],
  instances: { min: 1, max: 2 },
  env: ({ brokers, services, instance }) => ({
    BROKERS: brokers,
    FROM: "orders,refunds",
    JOURNAL: services.journal.ports.tcp.address,
    INSTANCE: instance,
  }),
  topics: { orders: 3, refunds: 1, payments: 2, fines: 1 },
  guarantee: "exactly-once",
  ordered: true,
  input: [
    { topic: "orders", record, transactions: true },
    { name: "refund", topic: "refunds", record: async (input) => ({ ...record(input), key: `r-${input.key}` }) },
  ],
  output: [
    { topic: ["payments", "fines"], covers: ({ value }) => [idIn(value)], expects: () => true },
    {
      name: "journal line",
      read: async ({ journalUrl }) => (await (await fetch(journalUrl)).text()).split("\n").filter(Boolean),
      covers: (line) => [line],
      expects: () => true,
    },
  ],
  expects: ({ id }) => id % 7 !== 0,
  services: { journal: { ports: ["tcp"], folders: { code: ".." }, command: "node code/journal.mjs {{listen.tcp.port}}" } },
  setUp(context) {
    context.journalUrl = `http://${context.services.journal.address}/`;
  },
  invariants: {
    "each record keeps its bytes, its key and its headers"({ inputs, outputs }) {
      const records = outputs.filter(({ topic }) => topic);
      assert.equal(records.length, inputs.filter(({ id }) => id % 7 !== 0).length);
      for (const { key, value, headers } of records) {
        const input = inputs.find(({ id }) => id === idIn(value));
        assert.deepEqual([value, headers.kind], [bytesOf(input.id), Buffer.from("work")]);
        assert.ok(key.toString().endsWith(input.key));
      }
    },
  },
  startTimeout: 30,
  recoveryTimeout: 30,
  retryTimeout: 2,
};
