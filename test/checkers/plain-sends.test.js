import { expect, test } from "vitest";
import { check } from "../../dist/src/index.js";
import { finalRead, header, history, poll, recovered, send, txn, verdictOf } from "./support/script.js";

const PLAIN = header({ options: { transactions: false, wholeRecords: true } });
/** Three sends in flight, of which the second failed and the others were acknowledged. */
const burst = txn(0, [send(0, 0, 1), send(0, null, 2), send(0, 2, 3)], { type: "info" });
const judged = (...records) =>
  verdictOf([
    PLAIN,
    burst,
    txn(1, [send(0, 5, 9)]),
    txn(2, [poll({ 0: [...records, [5, 9]] })]),
    recovered,
    finalRead(3, { 0: [...records, [5, 9]] }),
  ]);

test("a send that failed need not arrive with those that were acknowledged", async () => {
  expect(await judged([0, 1], [2, 3])).toEqual({ valid: true });
  expect(await judged([0, 1], [1, 2], [2, 3])).toEqual({ valid: true });
});

test("an acknowledged send is owed, though another of its operation failed", async () => {
  expect(await judged()).toMatchObject({ valid: false, "lost-write": 2, unseen: 2, "missing-from-final-read": 2 });
});

test("a send that failed may not arrive after one that followed it", async () => {
  expect(await judged([0, 1], [2, 3], [3, 2])).toEqual({ valid: false, "int-nonmonotonic-send": 1 });
});

test("a flaw of an unknown kind is refused with its line", async () => {
  const read = txn(1, [poll({ 0: [[0, 1]] })], { flawed: [{ key: 0, offset: 0, flaw: "smell" }] });
  await expect(check(history(PLAIN, read))).rejects.toThrow(/"flawed" must be a list of \{key, offset, flaw\}/);
});
