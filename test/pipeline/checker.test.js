import { fileURLToPath } from "node:url";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { check } from "../../dist/src/index.js";
import { historyOf, input } from "./histories.js";

const THREE = [input(1, 10), input(2, 20), input(3, 30)];
const total = (id, count, sum) => ({ id, count, sum });
const [ONE, TWO, LAST] = [total(1, 1, 10), total(2, 2, 30), total(3, 3, 60)];
const copy = (id) => ({ id, amount: 10 * id, time: 0 });

const TIMED = [input(1, 1, 3), input(2, 2, 7), input(3, 4, 25)];
const window = (start, ids, sum) => ({ start, ids, count: ids.length, sum });
const THIRD = window(20, [3], 4);
const merged = (ids, count, sum) => ({ ids, count, sum });

async function judged(job, parts, options) {
  const { valid, anomalies, pipeline } = await check(
    historyOf(job, { inputs: job === "window" ? TIMED : THREE, ...parts }),
    options,
  );
  const counts = Object.fromEntries(Object.entries(anomalies).map(([name, { count }]) => [name, count]));
  return { valid, counts, guarantee: pipeline.guarantee };
}

describe("what each history shows", () => {
  // biome-ignore format: a table
  test.each([
    ["nothing wrong", "keyed", { outputs: [ONE, TWO, LAST] }, {}, "exactly-once"],
    ["a lost output", "keyed", { outputs: [ONE, LAST] }, { "missing-output": 1 }, "at-most-once"],
    ["a replay", "keyed", { outputs: [ONE, TWO, ONE, TWO, ONE, LAST] }, { "duplicate-output": 2 }, "at-least-once"],
    ["a loss and a replay", "keyed", { outputs: [ONE, ONE, LAST] }, { "missing-output": 1, "duplicate-output": 1 }, "none"],
    ["state that was forgotten", "keyed", { outputs: [ONE, total(2, 1, 20), total(3, 2, 50)] }, { "wrong-state": 1 }, "none"],
    ["a wrong sum alone", "keyed", { outputs: [ONE, TWO, total(3, 3, 61)] }, { "wrong-state": 1 }, "none"],
    ["an input counted twice", "keyed", { outputs: [ONE, total(2, 3, 40), total(3, 4, 70)] }, { "wrong-state": 1 }, "at-least-once"],
    ["an input skipped", "keyed", { outputs: [ONE, total(3, 2, 40)] }, { "missing-output": 1, "wrong-state": 1 }, "at-most-once"],
    ["the topic's order, not the ids'", "keyed", { stored: [2, 1, 3], outputs: [total(2, 1, 20), total(1, 2, 30), LAST] }, {}, "exactly-once"],
    ["outputs swapped", "pass-through", { outputs: [2, 1, 3].map(copy) }, { "reordered-output": 1 }, "exactly-once"],
    ["an aborted input", "pass-through", { failed: [input(4, 40)], outputs: [1, 2, 3, 4].map(copy) }, { "aborted-output": 1 }, "none"],
    ["an unsure input that did not commit", "pass-through", { unsure: [input(4, 40)], outputs: [1, 2, 3, 4].map(copy) }, { "aborted-output": 1 }, "none"],
    ["an unsure input that did", "pass-through", { unsure: [input(4, 40)], stored: [1, 2, 3, 4], outputs: [1, 2, 3].map(copy) }, { "missing-output": 1 }, "at-most-once"],
    ["one that landed after the flush", "pass-through", { unsure: [input(4, 40)], stored: [1, 2, 3, "flush", 4], outputs: [1, 2, 3].map(copy) }, {}, "exactly-once"],
    ["records against the contract", "pass-through", { outputs: [...[1, 2, 3, 9].map(copy), "text", { ...copy(1), key: "b" }, { ...copy(1), amount: 7 }, { id: 1 }] }, { "unfounded-output": 5 }, "none"],
    ["a broker that lost an input", "keyed", { stored: [1, 3], outputs: [ONE, TWO, LAST] }, { "broken-input": 1 }, "unknown"],
    ["one that shows repeated, aborted and foreign inputs", "keyed", { failed: [input(4)], stored: [1, 2, 2, 3, 4, null], outputs: [ONE] }, { "broken-input": 3 }, "unknown"],
    ["a pipeline that never recovers", "keyed", { outputs: [ONE], endings: { recover: "fail" } }, { stalled: 1 }, "unknown"],
    ["whole windows", "window", { outputs: [window(0, [2, 1], 3), THIRD] }, {}, "exactly-once"],
    ["a window updated", "window", { outputs: [window(0, [1], 1), window(0, [1, 2], 3), THIRD] }, {}, "exactly-once"],
    ["a late input", "window", { outputs: [window(0, [1], 1), { late: true, id: 2 }, THIRD] }, {}, "exactly-once"],
    ["a late input dropped", "window", { outputs: [window(0, [1], 1), THIRD] }, { "missing-output": 1 }, "at-most-once"],
    ["late, and in a window", "window", { outputs: [window(0, [1], 1), { late: true, id: 2 }, window(0, [1, 2], 3), THIRD] }, { "duplicate-output": 1 }, "at-least-once"],
    ["late too soon", "window", { outputs: [window(0, [1, 2], 3), { late: true, id: 3 }] }, { "wrong-window": 1 }, "none"],
    ["the same result again", "window", { outputs: [window(0, [1, 2], 3), window(0, [1, 2], 3), THIRD] }, { "duplicate-output": 2 }, "at-least-once"],
    ["an input twice in one result", "window", { outputs: [window(0, [1], 1), window(0, [1, 2, 2], 5), THIRD] }, { "duplicate-output": 1 }, "at-least-once"],
    ["a window begun afresh", "window", { outputs: [window(0, [1], 1), window(0, [2], 2), THIRD] }, { "repeated-window": 1 }, "at-least-once"],
    ["the wrong window", "window", { outputs: [window(0, [1], 1), window(20, [2, 3], 6)] }, { "wrong-window": 1 }, "none"],
    ["a window added up wrongly", "window", { outputs: [window(0, [1, 2], 4), THIRD] }, { "wrong-window": 1 }, "none"],
    ["two stages in any order", "salted", { outputs: [merged([3], 1, 30), merged([1, 2], 3, 60)] }, {}, "exactly-once"],
    ["a replay in another order", "salted", { outputs: [merged([3], 1, 30), merged([1], 1, 10), merged([2, 3], 3, 60)] }, { "duplicate-output": 1 }, "at-least-once"],
    ["a total lost on the way", "salted", { outputs: [merged([1, 2], 3, 60)] }, { "missing-output": 1 }, "at-most-once"],
    ["a total begun afresh", "salted", { outputs: [merged([3], 1, 30), merged([1, 2], 2, 30)] }, { "wrong-state": 1 }, "none"],
    ["a total that jumps", "salted", { outputs: [merged([3], 1, 30), merged([1, 2], 4, 90)] }, { "wrong-state": 1 }, "at-least-once"],
  ])("%s", async (_, job, parts, counts, guarantee) => {
    expect(await judged(job, parts)).toEqual({ valid: Object.keys(counts).length === 0, counts, guarantee });
  });
});

test.each([
  ["the run was cut off", "keyed", { outputs: [ONE], endings: { "end-output": null, "end-input": null } }],
  ["a transaction hangs in the output", "keyed", { outputs: [ONE], endings: { "end-output": "fail" } }],
  ["nothing was committed", "keyed", { inputs: [], outputs: [] }],
  ["a key's outputs are in two partitions", "keyed", { outputs: { 0: [ONE, LAST], 1: [TWO] } }],
  [
    "every input was called late",
    "window",
    { inputs: TIMED.slice(0, 1), failed: TIMED.slice(2), outputs: [{ late: true, id: 1 }] },
  ],
])("the verdict is unknown when %s", async (_, job, parts) => {
  expect(await judged(job, parts)).toMatchObject({ valid: "unknown", counts: {} });
});

test("a weaker model excuses only the totals that it explains", async () => {
  const high = { outputs: [ONE, ONE, total(2, 3, 40), total(3, 4, 70)] };
  const low = { outputs: [ONE, total(3, 2, 40)] };
  const tooLow = { outputs: [ONE, total(3, 1, 30)] };
  const valid = async (parts, model) => (await judged("keyed", parts, { model })).valid;
  expect([await valid(high, "at-least-once"), await valid(high, "at-most-once")]).toEqual([true, false]);
  expect([await valid(low, "at-least-once"), await valid(low, "at-most-once")]).toEqual([false, true]);
  expect(await valid(tooLow, "at-most-once")).toBe(false);
});

test("replays are duplicates and no more, and any output that is taken out is missed", async () => {
  const run = fc.record({
    amounts: fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 2, maxLength: 30 }),
    at: fc.nat(),
    back: fc.nat(),
  });
  const property = fc.asyncProperty(run, async ({ amounts, at, back }) => {
    const inputs = amounts.map((amount, i) => input(i + 1, amount));
    const outputs = amounts.map((_, i) =>
      total(
        i + 1,
        i + 1,
        amounts.slice(0, i + 1).reduce((a, b) => a + b),
      ),
    );
    const crash = 1 + (at % outputs.length);
    const replayed = [...outputs.slice(0, crash), ...outputs.slice(back % crash)];
    expect((await judged("keyed", { inputs, outputs: replayed })).counts).toEqual({
      "duplicate-output": crash - (back % crash),
    });
    expect((await judged("keyed", { inputs, outputs: outputs.toSpliced(crash - 1, 1) })).counts).toEqual({
      "missing-output": 1,
    });
  });
  await fc.assert(property, { seed: 1, numRuns: 50 });
});

test("an example names the records and the lines", async () => {
  const { anomalies } = await check(historyOf("keyed", { inputs: THREE, outputs: [ONE, TWO, TWO, LAST] }));
  expect(anomalies["duplicate-output"].examples).toMatchObject([
    {
      sentence:
        'Two outputs cover input 2 of key "a": at offset 1 of output partition 0, and again at offset 2 of output partition 0.',
      records: [
        { role: "input", offset: 1 },
        { role: "output", offset: 1 },
        { role: "output", offset: 2 },
      ],
      operations: [
        { role: "sender", line: 5 },
        { role: "reader", line: 9 },
      ],
    },
  ]);
});

test.each([
  [[input(1), input(1)], "line 4: input 1 was already sent at line 2"],
  [[[1, 7, 1, 0]], "line 2: an input's key must be a string"],
  [[input(1, 0)], "line 2: an input's amount must be a whole number of at least 1"],
])("a history that makes no sense is refused (case %#)", async (inputs, message) => {
  await expect(check(historyOf("keyed", { inputs, outputs: [] }))).rejects.toThrow(message);
});

test("a recorded history of version 1 still checks", async () => {
  const { valid, pipeline, stats } = await check(fileURLToPath(new URL("frozen/window-1.jsonl", import.meta.url)));
  expect({ valid, ...pipeline }).toMatchObject({ valid: true, job: "window", recoveries: [{ fault: "kill" }] });
  expect(pipeline.checkpoints[0]).toMatchObject({ id: 1, kind: "aligned", completed: true });
  expect(stats.timing.series.unseen.at(-1)).toBe(0);
  expect(stats.timing.lagMs.max).toBeGreaterThan(0);
});
