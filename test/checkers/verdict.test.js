import { describe, expect, test } from "vitest";
import { check } from "../../dist/src/index.js";
import {
  act,
  at,
  countsOf,
  finalRead,
  header,
  history,
  poll,
  recovered,
  seekAndPoll,
  send,
  sends,
  txn,
  verdictOf,
} from "./support/script.js";

const two = sends(0, 0, 2);
const firstOnly = { 0: at(0) };
const secondOnly = { 0: at(1) };
const both = { 0: at(0, 1) };
const fault = (type) =>
  ["invoke", type].map((each) => ({
    type: each,
    process: "nemesis",
    f: "start-kill",
    value: { id: 1, fault: "kill" },
  }));

describe("a gap makes the verdict unknown, and no claim is made that it could explain", () => {
  test.each([
    ["an empty history", [], /No record was delivered/],
    ["nothing delivered", [two, seekAndPoll(1, { 0: [] })], /No record was delivered/],
    ["no final read", [two, txn(1, [poll(firstOnly)])], /no complete final read/],
    [
      "a final read of other keys",
      [two, txn(1, [poll(firstOnly)]), seekAndPoll(2, { 1: [] })],
      /no complete final read/,
    ],
    ["a send after the final read", [two[0], seekAndPoll(1, firstOnly), two[1]], /no complete final read/],
    [
      "a final read that is still at work",
      [two, seekAndPoll(1, firstOnly), txn(1, [poll()])[0]],
      /no complete final read/,
    ],
    [
      "a final read whose last poll still returned records",
      [two, seekAndPoll(1, firstOnly).slice(0, -1)],
      /no complete final read/,
    ],
    [
      "a record that a timed-out transaction may have consumed",
      [two, txn(1, [poll(firstOnly)], { type: "info" }), txn(2, [poll(secondOnly)])],
      /no complete final read/,
    ],
    [
      "ok polls without results",
      [two, txn(1, [poll()]), seekAndPoll(2, secondOnly)],
      /Results are missing from 1 ok poll, first on line 6/,
    ],
    [
      "a poll without its result between two others",
      [sends(0, 0, 3), txn(1, [poll(firstOnly)]), txn(1, [poll()]), txn(1, [poll({ 0: at(2) })])],
      /Results are missing/,
    ],
    ["a run cut off before its final reads", [header(), two, txn(1, [poll(secondOnly)])], /cut off/],
    [
      "a run cut off in one of them",
      [header(), two, finalRead(1, both), finalRead(2, firstOnly, { end: null })],
      /cut off/,
    ],
    [
      "a node through which none finished",
      [header(), two, finalRead(1, both), finalRead(2, firstOnly, { end: "fail" })],
      /through node2/,
    ],
    [
      "a fault that never took effect",
      [header({ faults: ["kill"] }), fault("fail"), two, finalRead(1, both)],
      /kill fault/,
    ],
  ])("%s", async (_, events, reason) => {
    const result = await check(history(events));
    expect([result.valid, countsOf(result)]).toEqual(["unknown", {}]);
    expect(result.reasons.join("\n")).toMatch(reason);
  });
});

describe("a gap hides nothing that it cannot explain", () => {
  test.each([
    ["a record passed over in an imported history", [two, txn(1, [poll(secondOnly)])], { "lost-write": 1 }],
    [
      "a record that a final read passed over before it stopped early",
      [two, txn(1, [poll(firstOnly)], { type: "info" }), seekAndPoll(2, secondOnly).slice(0, -1)],
      { "lost-write": 1, unseen: 1 },
    ],
    ["an unseen record after a final read", [two, seekAndPoll(1, firstOnly)], { unseen: 1 }],
    [
      "a final read that gave up at a hanging transaction",
      [header(), two, finalRead(1, firstOnly, { end: "fail" })],
      { unseen: 1 },
    ],
    [
      "a skip in a run that was cut off",
      [header(), sends(0, 0, 3), txn(1, [poll({ 0: at(0, 2) })])],
      { "int-poll-skip": 1 },
    ],
    [
      "a loss on a key that the poll without results was not assigned",
      [two, act(1, "assign", { value: [1] }), txn(1, [poll()]), seekAndPoll(2, secondOnly)],
      { "lost-write": 1, unseen: 1 },
    ],
    [
      "a finished final read that got nothing",
      [header(), two, finalRead(1, { 0: [] })],
      { unseen: 2, "missing-from-final-read": 2 },
    ],
  ])("%s", async (_, events, expected) => {
    expect(await verdictOf(events)).toEqual({ valid: false, ...expected });
  });
});

test("a final read that was tried again through the same node counts as finished", async () => {
  const reads = [finalRead(1, firstOnly, { via: "a", end: null }), finalRead(2, both, { via: "a" })];
  expect(await verdictOf([header(), two, recovered, reads])).toEqual({ valid: true });
});

test("faults and node exits are counted", async () => {
  const exit = { type: "info", process: "nemesis", f: "node-exit", value: { node: "agent1", status: "code 1" } };
  const { valid, stats } = await check(
    history(header({ faults: ["kill"] }), fault("ok"), fault("fail"), exit, two, recovered, finalRead(1, both)),
  );
  expect([valid, stats.faults, stats.nodeExits]).toEqual([
    true,
    { kill: 1 },
    [{ node: "agent1", status: "code 1", line: 6 }],
  ]);
  expect(stats.ops).toEqual({ ok: 6, fail: 0, info: 0 });
});

describe("models", () => {
  const abortedRead = [txn(0, [send(0, 0, 0)], { type: "fail" }), finalRead(1, firstOnly)];
  const duplicate = [sends(0, 0, 1), finalRead(1, { 0: [...at(0), [1, 0]] })];
  const intermediate = [txn(0, [send(0, 0, 0), send(0, 1, 1)]), txn(2, [poll(firstOnly)]), finalRead(1, both)];
  const validity = (options) =>
    Promise.all([abortedRead, duplicate, intermediate].map(async (events) => (await verdictOf(events, options)).valid));

  test.each([
    [{}, [false, false, true]],
    [{ model: "read-uncommitted" }, [true, false, true]],
    [{ model: "at-least-once" }, [false, true, true]],
    [{ model: "read-committed" }, [false, false, false]],
    [{ allow: ["G1a"], forbid: ["G1b"] }, [true, false, false]],
  ])("%j", async (options, expected) => {
    expect(await validity(options)).toEqual(expected);
  });

  test("the header's model is the default", async () => {
    const events = [
      header({ options: { model: "read-uncommitted" } }),
      txn(5, [send(1, 0, 0)]),
      recovered,
      abortedRead[0],
      finalRead(1, { ...firstOnly, 1: at(0) }),
    ];
    expect([await verdictOf(events), await verdictOf(events, { model: "kafka" })]).toEqual([
      { valid: true },
      { valid: false, G1a: 1 },
    ]);
  });

  test("a doubt about an anomaly falls away when that is allowed", async () => {
    expect(await verdictOf([two, txn(1, [poll(firstOnly)])], { allow: ["unseen"] })).toEqual({ valid: true });
  });

  test.each([
    [{ model: "constructor" }, /no model "constructor"; choose from kafka/],
    [{ allow: ["lost-writes"] }, /no anomaly "lost-writes"/],
    [{ allow: ["G0"], forbid: ["G0"] }, /both allowed and forbidden/],
  ])("%j is refused", async (options, message) => {
    await expect(check([], options)).rejects.toThrow(message);
  });
});

test("events may come from an asynchronous iterable", async () => {
  async function* events() {
    yield* history(header(), two, finalRead(1, secondOnly));
  }
  expect(await check(events())).toEqual(await check(history(header(), two, finalRead(1, secondOnly))));
});
