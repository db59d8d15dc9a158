/** Whether every node serves every record once the faults are healed. */

import { UNANSWERED } from "../../src/history/queue/history.js";
import { NONE, noRows } from "../../src/history/store/columns.js";
import { Groups } from "../../src/history/store/groups.js";
import { NEVER, OK } from "../../src/history/timeline.js";
import { Findings } from "../findings.js";
import { isAcknowledged, type QueueFacts, recordsReadBy } from "./facts.js";
import type { MarkedRead } from "./final-reads.js";
import { sentence, Words } from "./words.js";

const through = (via: string | undefined) => (via === undefined ? "" : ` through ${via}`);

/** `op` ended the final read that lacks `message`, and `otherOp` shows that it should have been there. */
export function missingFromFinalReads(facts: QueueFacts, reads: readonly MarkedRead[]): Findings {
  const { messages, records, ops, log, keys, steps } = facts;
  const say = new Words(facts);
  const found = new Findings("missing-from-final-read", ({ op, otherOp, key, message, record }) => {
    const { via, assign } = reads.find(({ end }) => end === op) as MarkedRead;
    const sender = messages.sender[message];
    const wasDelivered = facts.deliveredAs[message] !== NONE;
    const proof =
      otherOp === sender ? "was acknowledged to" : wasDelivered ? "was delivered to" : "was committed, as seen by";
    return {
      sentence: sentence(
        `the final read${through(via)} by ${say.op(op)} reached the end of ${say.key(key)} without ` +
          `${record === NONE ? say.value(message) : say.record(record)}, which ${proof} ${say.op(otherOp)}`,
      ),
      key: keys[key],
      ...(via === undefined ? {} : { via }),
      records: [say.messageFact("missing", message, record)],
      operations: [
        ["sender", sender],
        ["reader", otherOp === sender ? NONE : otherOp],
        ["start of the final read", assign],
        ["end of the final read", op],
      ],
    };
  });

  const isWhole = ({ polls }: MarkedRead) =>
    polls.every((op) => ops.outcome[op] !== OK || !(steps.flags[op] & UNANSWERED));
  const finished = reads.filter((read) => read.state === "finished" && isWhole(read));
  if (finished.length === 0) return found;
  const proofs = proofsOfPresence(facts);
  const byKey = new Groups(messages.key, keys.length);
  const readBy = noRows(messages.count);
  const reached = new Float64Array(keys.length);

  for (const { assign, end, polls, keys: assigned } of finished) {
    for (const key of assigned) reached[key] = Number.NEGATIVE_INFINITY;
    for (const poll of polls) {
      for (const record of recordsReadBy(facts, poll)) {
        const key = messages.key[records.message[record]];
        readBy[records.message[record]] = end;
        reached[key] = Math.max(reached[key], records.offset[record]);
      }
    }
    for (const key of new Set(assigned)) {
      for (const message of byKey.of(key)) {
        const otherOp = proofs[message];
        if (readBy[message] === end || otherOp === NONE) continue;
        const record = log.highest[message];
        // A send that timed out may land after this reader has finished, but then only beyond all that it read.
        const wasThereFirst = ops.completion[otherOp] < ops.invocation[assign];
        const wasPassed = record !== NONE && records.offset[record] <= reached[key];
        if (wasThereFirst || wasPassed) found.add({ op: end, otherOp, key, message, record });
      }
    }
  }
  return found;
}

/** By message, the first operation to show that it was committed or delivered, or NONE. */
function proofsOfPresence(facts: QueueFacts): Int32Array {
  const { messages, ops, deliveredAs, deliveredBy, isCommitted } = facts;
  const endOf = (op: number) => (op === NONE ? NEVER : ops.completion[op]);
  const earlier = (a: number, b: number) => (endOf(b) < endOf(a) ? b : a);
  const proofs = deliveredAs.map((record) => (record === NONE ? NONE : deliveredBy[record]));
  if (!facts.isTransactional) {
    return proofs.map((proof, message) =>
      earlier(proof, isAcknowledged(facts, message) ? messages.sender[message] : NONE),
    );
  }
  const commitProofs = ops.outcome.map((outcome, op) => (outcome === OK ? op : NONE));
  for (let message = 0; message < messages.count; message++) {
    const sender = messages.sender[message];
    if (sender === NONE || ops.outcome[sender] === OK || isCommitted[sender] === 0) continue;
    commitProofs[sender] = earlier(commitProofs[sender], proofs[message]);
  }
  return proofs.map((proof, message) =>
    messages.sender[message] === NONE ? proof : earlier(proof, commitProofs[messages.sender[message]]),
  );
}
