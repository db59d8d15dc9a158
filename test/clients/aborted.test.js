import fc from "fast-check";
import { expect, test } from "vitest";
import { withoutAborted } from "../../dist/src/clients/kafkajs/aborted.js";
import { sharedModule } from "../../dist/src/clients/kafkajs/loader.js";

const actions = fc.array(
  fc.tuple(fc.constantFrom("1", "2", "3"), fc.constantFrom("write", "write", "commit", "abort")),
  { maxLength: 30 },
);

/** A fetch from `from` of the log that the actions make, and the offsets in it that are committed data. */
function fetchOf(steps, from) {
  const log = [];
  const open = new Map();
  const abortedTransactions = [];
  const committed = [];
  for (const [producerId, action] of [...steps, ["1", "abort"], ["2", "commit"], ["3", "abort"]]) {
    const offset = log.length;
    const written = open.get(producerId) ?? [];
    const key = action === "write" ? null : Buffer.from([0, 0, 0, action === "commit" ? 1 : 0]);
    log.push({
      offset: String(offset),
      key,
      isControlRecord: key !== null,
      batchContext: { producerId, inTransaction: true },
    });
    open.set(producerId, action === "write" ? [...written, offset] : []);
    if (action === "commit") committed.push(...written);
    if (action === "abort" && written.length > 0 && offset >= from)
      abortedTransactions.push({ producerId, firstOffset: String(written[0]) });
  }
  return {
    batch: { messages: log.slice(from), abortedTransactions },
    visible: committed.filter((offset) => offset >= from).sort((a, b) => a - b),
  };
}

const showsExactlyTheCommitted = (filter) =>
  fc.property(actions, fc.nat(10), (steps, from) => {
    const { batch, visible } = fetchOf(steps, from);
    expect(filter(batch).flatMap(({ isControlRecord, offset }) => (isControlRecord ? [] : Number(offset)))).toEqual(
      visible,
    );
  });

test("our filter shows the committed records and no others", () => {
  fc.assert(showsExactlyTheCommitted(withoutAborted), { seed: 1, numRuns: 2000 });
});

test("kafkajs's own filter does not, which is why it is replaced", () => {
  const stock = sharedModule("consumer/filterAbortedMessages.js");
  expect(fc.check(showsExactlyTheCommitted(stock), { seed: 1, numRuns: 2000, endOnFailure: true }).failed).toBe(true);
});
