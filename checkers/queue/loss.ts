/** Records that should have been delivered and never were. */

import { NONE, noRows } from "../../src/history/store/columns.js";
import { FAIL } from "../../src/history/timeline.js";
import { Findings } from "../findings.js";
import { isAcknowledged, type QueueFacts } from "./facts.js";
import type { Gaps } from "./gaps.js";
import { sentence, Words } from "./words.js";

/** By key, the record with the highest offset among those that `recordOf` gives for 0 up to `count`; or NONE. */
function highestByKey(facts: QueueFacts, count: number, recordOf: (row: number) => number): Int32Array {
  const { keys, messages, records } = facts;
  const highest = noRows(keys.length);
  for (let row = 0; row < count; row++) {
    const record = recordOf(row);
    if (record === NONE) continue;
    const key = messages.key[records.message[record]];
    if (highest[key] === NONE || records.offset[record] > records.offset[highest[key]]) highest[key] = record;
  }
  return highest;
}

/** `op` sent the lost `record`, and `otherOp` was delivered `otherRecord`, which is no earlier. */
export function lostWrites(facts: QueueFacts, gaps: Gaps): Findings {
  const { messages, records, log, deliveredAs, deliveredBy, isCommitted, keys } = facts;
  const say = new Words(facts);
  const found = new Findings("lost-write", ({ op, key, record, otherRecord: farthest, otherOp: farthestReader }) => {
    const otherRecord = nearestDelivered(facts, record) ?? farthest;
    const otherOp = otherRecord === farthest ? farthestReader : deliveredBy[otherRecord];
    const proof = isAcknowledged(facts, records.message[record]) ? NONE : deliveredSendOf(facts, op);
    const how = proof === NONE ? "was acknowledged to" : "was committed, as another of its sends was delivered, by";
    return {
      sentence: sentence(
        `${say.record(record)} of ${say.key(key)} ${how} ${say.op(op)} and never delivered, ` +
          `though ${say.op(otherOp)} received ${say.record(otherRecord)}`,
      ),
      key: keys[key],
      records: [
        say.recordFact("lost", record),
        say.recordFact("delivered", otherRecord),
        ...(proof === NONE ? [] : [say.recordFact("proof of commit", proof)]),
      ],
      operations: [
        ["sender", op],
        ["reader of a later record", otherOp],
        ["reader of another of its sends", proof === NONE ? NONE : deliveredBy[proof]],
      ],
    };
  });

  const frontier = highestByKey(facts, messages.count, (message) =>
    deliveredAs[message] === NONE ? NONE : log.lowest[message],
  );
  for (let message = 0; message < messages.count; message++) {
    const op = messages.sender[message];
    if (deliveredAs[message] !== NONE || op === NONE || isCommitted[op] === 0) continue;
    if (!facts.isTransactional && !isAcknowledged(facts, message)) continue;
    const key = messages.key[message];
    const record = log.highest[message];
    if (record === NONE || frontier[key] === NONE || records.offset[record] > records.offset[frontier[key]]) continue;
    const otherRecord = deliveredAs[records.message[frontier[key]]];
    if (!gaps.canBePassedOver(message)) gaps.withhold("lost-write");
    else found.add({ op, key, message, record, otherRecord, otherOp: deliveredBy[otherRecord] });
  }
  return found;
}

const NEARBY_RECORDS = 10_000;

/** Any delivered record at or after a lost one proves the loss, but the nearest shows it best. */
function nearestDelivered({ log, messages, records, deliveredBy }: QueueFacts, lost: number): number | undefined {
  const start = log.slotStart[log.slotOf[lost]];
  const keyEnd = log.slotStart[log.keyStart[messages.key[records.message[lost]] + 1]];
  return log.records
    .subarray(start, Math.min(keyEnd, start + NEARBY_RECORDS))
    .find((record) => deliveredBy[record] !== NONE && log.lowest[records.message[record]] === record);
}

/** The record as which one of an operation's sends was delivered, or NONE. */
function deliveredSendOf({ steps, sends, deliveredAs }: QueueFacts, op: number): number {
  for (let send = steps.sendStart[op]; send < steps.sendStart[op + 1]; send++) {
    if (deliveredAs[sends.message[send]] !== NONE) return deliveredAs[sends.message[send]];
  }
  return NONE;
}

/** `op` sent `message`, which lies at `record` if its offset is known. */
export function unseenWrites(facts: QueueFacts, gaps: Gaps): Findings {
  const { messages, deliveredAs, log, keys } = facts;
  const say = new Words(facts);
  const found = new Findings("unseen", ({ op, key, message, record }) => ({
    sentence: sentence(
      `${record === NONE ? say.message(message) : `${say.record(record)} of ${say.key(key)}`} was acknowledged ` +
        `to ${say.op(op)} and never delivered, not even to a final read`,
    ),
    key: keys[key],
    records: [say.messageFact("unseen", message, record)],
    operations: [["sender", op]],
  }));
  for (let message = 0; message < messages.count; message++) {
    const op = messages.sender[message];
    if (deliveredAs[message] !== NONE || !isAcknowledged(facts, message)) continue;
    if (!gaps.wasSought(message)) gaps.withhold("unseen");
    else found.add({ op, key: messages.key[message], message, record: log.highest[message] });
  }
  return found;
}

/** Transaction `op` sent both `otherRecord`, which `otherOp` was delivered, and `message`, which nobody was. */
export function tornTransactions(facts: QueueFacts, gaps: Gaps): Findings {
  const { ops, steps, sends, messages, records, deliveredAs, deliveredBy, keys } = facts;
  const say = new Words(facts);
  const frontier = highestByKey(facts, records.count, (record) => (deliveredBy[record] === NONE ? NONE : record));
  const isBehindFrontier = (message: number) => {
    const [reported, farthest] = [messages.reported[message], frontier[messages.key[message]]];
    return reported !== NONE && farthest !== NONE && records.offset[reported] <= records.offset[farthest];
  };

  const found = new Findings("torn-transaction", ({ op, otherOp, key, message, record, otherRecord }) => {
    const beyond = isBehindFrontier(message) ? frontier[key] : NONE;
    const reach = beyond === NONE ? "to its end" : `as far as ${say.offset(beyond)}`;
    const finalRead = gaps.markedReads.findLast(({ state, keys }) => state === "finished" && keys.includes(key));
    const delivery = `${say.message(records.message[otherRecord])} was delivered to ${say.op(otherOp)}`;
    const absence = `${say.message(message)} never was`;
    // Of a failed transaction it is the part that came out which is wrong.
    const story =
      ops.outcome[op] === FAIL
        ? `the transaction of ${say.op(op)} failed, yet its ${delivery}. That is only a part of it: ${absence}`
        : `of the transaction of ${say.op(op)}, ${delivery}, but ${absence}`;
    return {
      sentence: sentence(`${story}, though that key was read ${reach}`),
      key: keys[key],
      records: [
        say.recordFact("delivered", otherRecord),
        say.messageFact("missing", message, record),
        ...(beyond === NONE ? [] : [say.recordFact("delivered beyond it", beyond)]),
      ],
      operations: [
        ["transaction", op],
        ["reader of one part", otherOp],
        ["reader past the other", beyond === NONE ? (finalRead?.end ?? NONE) : deliveredBy[beyond]],
      ],
    };
  });

  for (let op = 0; op < ops.count && facts.isTransactional; op++) {
    const otherRecord = deliveredSendOf(facts, op);
    if (otherRecord === NONE) continue;
    let message = NONE;
    let isSuspect = false;
    for (let send = steps.sendStart[op]; send < steps.sendStart[op + 1] && message === NONE; send++) {
      const sent = sends.message[send];
      if (deliveredAs[sent] !== NONE) continue;
      isSuspect ||= isBehindFrontier(sent);
      if (gaps.wasReadPast(sent) || (isBehindFrontier(sent) && gaps.canBePassedOver(sent))) message = sent;
    }
    if (message !== NONE) {
      const record = messages.reported[message];
      found.add({ op, otherOp: deliveredBy[otherRecord], key: messages.key[message], message, record, otherRecord });
    } else if (isSuspect) gaps.withhold("torn-transaction");
  }
  return found;
}
