import { readFileSync } from "node:fs";
import { databaseUrl, postgres, query } from "../postgres.mjs";

export default {
  version: 1,
  command: "node service.mjs",
  instances: 2,
  services: { db: postgres },
  setUp: (context) => query(context, readFileSync(new URL("schema.sql", import.meta.url), "utf8")),
  env: (where) => ({ KAFKA_BROKERS: where.brokers, DATABASE_URL: databaseUrl(where) }),
  topics: { deposits: 4 },
  guarantee: "exactly-once",
  input: {
    topic: "deposits",
    record: ({ id, key, amount }) => ({ key, value: JSON.stringify({ depositId: id, account: key, amount }) }),
  },
  output: { name: "entry", read: (context) => query(context, "TABLE entries"), covers: (row) => [row.deposit_id] },
  invariants: {
    async "balances match the deposits"({ inputs, context }) {
      const [{ sum }] = await query(context, "SELECT sum(total) FROM balances");
      const deposited = inputs.reduce((total, { amount }) => total + amount, 0);
      if (Number(sum) !== deposited) throw new Error(`${deposited} was deposited, but the balances hold ${sum}`);
    },
  },
};
