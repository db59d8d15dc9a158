/** Whether offsets and values pair off one to one. */

import { NONE } from "../../src/history/store/columns.js";
import { Findings } from "../findings.js";
import { type QueueFacts, witnessOf } from "./facts.js";
import { sentence, Words } from "./words.js";

/** `record` and `otherRecord` are the first two values seen at the offset. */
export function inconsistentOffsets(facts: QueueFacts): Findings {
  const { log, messages, records, keys } = facts;
  const say = new Words(facts);
  const found = new Findings("inconsistent-offsets", ({ key, record, otherRecord, op, otherOp }) => ({
    sentence: sentence(
      `${say.offset(record)} of ${say.key(key)} holds ${say.value(records.message[record])} for ${say.op(otherOp)}, ` +
        `but ${say.value(records.message[otherRecord])} for ${say.op(op)}`,
    ),
    key: keys[key],
    records: [say.recordFact("first", record), say.recordFact("second", otherRecord)],
    operations: [
      ["first witness", otherOp],
      ["second witness", op],
    ],
  }));
  for (let slot = 0; slot < log.slotCount; slot++) {
    const start = log.slotStart[slot];
    if (log.slotStart[slot + 1] - start === 1) continue;
    const record = log.records[start];
    const otherRecord = log.records[start + 1];
    const key = messages.key[records.message[record]];
    found.add({ key, record, otherRecord, op: witnessOf(facts, otherRecord), otherOp: witnessOf(facts, record) });
  }
  return found;
}

/** `record` and `otherRecord` are the value's lowest and highest offsets. */
export function duplicates(facts: QueueFacts): Findings {
  const { log, messages, keys } = facts;
  const say = new Words(facts);
  const found = new Findings("duplicate", ({ key, message, record, otherRecord, op, otherOp }) => ({
    sentence: sentence(
      `${say.message(message)} is at ${say.offset(record)} for ${say.op(otherOp)}, ` +
        `and again at ${say.offset(otherRecord)} for ${say.op(op)}`,
    ),
    key: keys[key],
    records: [say.recordFact("first copy", record), say.recordFact("last copy", otherRecord)],
    operations: [
      ["sender", [op, otherOp].includes(messages.sender[message]) ? NONE : messages.sender[message]],
      ["witness of the first copy", otherOp],
      ["witness of the last copy", op],
    ],
  }));
  for (let message = 0; message < messages.count; message++) {
    const record = log.lowest[message];
    const otherRecord = log.highest[message];
    if (record === otherRecord) continue;
    const key = messages.key[message];
    found.add({
      key,
      message,
      record,
      otherRecord,
      op: witnessOf(facts, otherRecord),
      otherOp: witnessOf(facts, record),
    });
  }
  return found;
}
