import { expect, test } from "vitest";
import { fitToOffer } from "../../dist/src/core/lesser-broker.js";
import { check } from "../../dist/src/index.js";
import { forbiddenIn, runTrial } from "../../dist/src/sim/trial.js";
import { scenarioOf } from "../support/spec.js";

const PLAIN = { transactions: false, consume: "assign" };
const BARE = ["CreateTopics", "FindCoordinator", "OffsetFetch", "OffsetCommit", "InitProducerId"];

/** The simulated broker, taken for one that lacks these requests. It makes topics of one partition. */
function trialWithout(hidden, flags, seed) {
  const offer = { lacking: (names) => names.filter((name) => hidden.includes(name)), hasTransactionV2: false };
  const scenario = scenarioOf({ workload: "queue", timeLimit: 4, writesPerKey: 16, ...flags }, seed);
  return runTrial(scenario, (test) => {
    const reassemble = async () => ({ settings: { ...test.settings, idempotence: false } });
    const fitting = { given: {}, reassemble, say() {}, giveUp: expect.unreachable };
    return { ...test, fitToBroker: (env, brokers, planned) => fitToOffer(env, brokers, planned, offer, fitting) };
  });
}

test("automatic topics raise no alarm under faults, with transactions and groups", async () => {
  const flags = { transactions: true, consume: "both", nemesis: "kill,pause" };
  const { result } = await trialWithout(["CreateTopics"], flags, 1);
  expect([result.valid, Object.keys(result.evidence.leftOut)]).toEqual([true, ["making topics"]]);
  expect(result.stats.records.keys).toBeGreaterThan(4);
});

test("a bare log may store a retry twice, unless the user forbids that", async () => {
  const { result, history } = await trialWithout(BARE, { ...PLAIN, nemesis: "wire:drop-reply/Produce" }, 1);
  expect([result.valid, result.anomalies.duplicate.allowed]).toEqual([true, true]);
  expect(Object.keys(result.evidence.spoken)).toEqual(["Produce", "Fetch", "ListOffsets", "Metadata", "ApiVersions"]);
  const events = history.trimEnd().split("\n").map(JSON.parse);
  expect(forbiddenIn(await check(events, { forbid: ["duplicate"] }))).toEqual(["duplicate"]);
});

test("a bare log that loses what it acknowledged is caught", async () => {
  const { result } = await trialWithout(BARE, { ...PLAIN, bug: "ack-before-commit" }, 1);
  expect(forbiddenIn(result)).toContain("lost-write");
});
