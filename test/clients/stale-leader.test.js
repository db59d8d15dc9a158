import { expect, test } from "vitest";
import { simulateBehind, staleLeader } from "./tampering.js";

const within = (ms, fromMs, toMs) => ms >= fromMs && ms < toMs;
const isKey = (name) => /^sim-\d+:/.test(name);
const PLAIN = { transactions: false, consume: "assign" };
const PIPELINE = { workload: "pipeline", transactions: false, rate: 10, batch: 2, timeLimit: 2, recoveryTimeout: 5 };

test("a consumer that is told its position is out of range does not rewind", async () => {
  const stale = (since) => staleLeader(() => (within(since.start(), 2000, 4000) ? 1 : undefined));
  const { events, forbidden } = await simulateBehind(stale, { ...PLAIN, timeLimit: 6, rate: 60 });
  expect(forbidden).toEqual([]);
  expect(events.some(({ error }) => /offset \d+ of sim-\d+:\d+ is out of range/.test(error))).toBe(true);
});

test("a final read outlasts an old high watermark", async () => {
  const stale = (since) => staleLeader((name) => (isKey(name) && within(since.ending(), 0, 3000) ? 1 : undefined));
  const { forbidden, outcomesOf } = await simulateBehind(stale, PLAIN);
  expect({ forbidden, reads: outcomesOf("end-final-read") }).toEqual({ forbidden: [], reads: ["ok", "ok"] });
});

test("a log that stays short is a loss, and its reads count as finished", async () => {
  const lost = (since) => staleLeader((name) => (isKey(name) && since.ending() >= 0 ? 1 : undefined));
  const { forbidden, outcomesOf } = await simulateBehind(lost, PLAIN);
  expect(forbidden).toContain("missing-from-final-read");
  expect(outcomesOf("end-final-read")).toEqual(["ok", "ok"]);
});

test.for([
  ["outlasts an old high watermark", 4000, false],
  ["reports a log that stays short", Number.POSITIVE_INFINITY, true],
])("the read of a pipeline's input %s", async ([, staleMs, isLost]) => {
  // A log ends between batches: here after the opening probe and one send of two.
  const stale = (since) => staleLeader((name) => (/in/.test(name) && since.ending() < staleMs ? 3 : undefined));
  const { forbidden, outcomesOf } = await simulateBehind(stale, PIPELINE);
  expect({ isLost: forbidden.length > 0, end: outcomesOf("end-input") }).toEqual({ isLost, end: ["ok"] });
});

test("the read of a pipeline's output gets past a stale leader", async () => {
  const stale = (since) => staleLeader((name) => (/out/.test(name) && within(since.ending(), 0, 3000) ? 0 : undefined));
  const { forbidden, outcomesOf } = await simulateBehind(stale, PIPELINE);
  expect(outcomesOf("read-output")).toContain("fail");
  expect({ forbidden, end: outcomesOf("end-output") }).toEqual({ forbidden: [], end: ["ok"] });
});
