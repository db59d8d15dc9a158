import { expect, test } from "vitest";
import { Coverage } from "../../dist/src/hunt/coverage.js";

const row = (name, worked, gaps = []) => ({ name, tried: 20, worked, gaps });

function resultOf({ calls = [row("send", 20)], faults = [row("kill:agent", 1)], doubts = [] } = {}) {
  const checks = [{ name: "Lost writes", judged: 1, unit: "record", gaps: doubts }];
  const reasons = [...checks, ...calls, ...faults].flatMap(({ gaps }) => gaps);
  const stats = { ops: { ok: 1, fail: 0, info: 0 }, nodeExits: [] };
  const evidence = { calls, faults, checks, errors: [] };
  return { valid: reasons.length > 0 ? "unknown" : true, workload: "queue", reasons, stats, evidence };
}

function gapsOf(trials, named) {
  const coverage = new Coverage();
  for (const [i, trial] of trials.entries()) coverage.add(i + 1, resultOf(trial));
  return coverage.gaps(named).join(" ");
}

const starved = { calls: [row("send", 20), row("commit", 0, ["No commit worked."])] };

test("other trials make up for one that had too little work", () => {
  expect(gapsOf([starved, { calls: [row("commit", 9)] }, starved])).toBe("");
});

test.each([
  ["no trial", [], undefined, "No trial came to its end"],
  ["a call that worked in no trial", [starved, {}], undefined, "No commit worked."],
  [
    "one doubt among good trials",
    [{}, { doubts: ["The final read hung."] }],
    undefined,
    "trial 2: The final read hung.",
  ],
  [
    "a named fault that was never drawn",
    [{}],
    [{ fault: "kill" }, { fault: "pause" }],
    "The pause fault was asked for",
  ],
  [
    "work and faults only in different trials",
    [{ faults: [row("kill", 0, ["It missed."])] }, { calls: [row("send", 0, ["No send worked."])] }],
    undefined,
    "No trial had enough",
  ],
  ["no fault at all", [{ faults: [] }], undefined, "No fault took effect"],
])("a hunt with %s is no pass", (_, trials, named, reason) => {
  expect(gapsOf(trials, named)).toContain(reason);
});
