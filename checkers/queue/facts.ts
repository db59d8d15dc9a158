import type { Header } from "../../src/history/event.js";
import type { QueueHistory } from "../../src/history/queue/history.js";
import type { Archive } from "../../src/history/read.js";
import { NONE, noRows } from "../../src/history/store/columns.js";
import { INFO, OK } from "../../src/history/timeline.js";
import { type LogOrder, logOrder } from "./log-order.js";

/** A history with the terms that the rules are written in, which docs/anomalies.md defines. */
export interface QueueFacts extends QueueHistory {
  readonly header: Header | undefined;
  /** False for history.txt, which drops seeks and rebalance logs. */
  readonly hasAllFields: boolean;
  /** False if the header says that operations are not transactions. */
  readonly isTransactional: boolean;
  /** By record, the operation that sent it, or NONE. */
  readonly senderOf: Int32Array;
  /** By record, the first operation that read it, whatever became of that operation; or NONE. */
  readonly firstReader: Int32Array;
  /** By record, the first `ok` operation that read it, or NONE. */
  readonly deliveredBy: Int32Array;
  /** By message, the record as which it was first read, or NONE. */
  readonly readAs: Int32Array;
  /** By message, the record as which it was first delivered, or NONE. */
  readonly deliveredAs: Int32Array;
  /** By operation, 1 if it is `ok`, or `info` with one of its sends delivered or acknowledged. */
  readonly isCommitted: Uint8Array;
  readonly log: LogOrder;
}

export function deriveFacts(history: QueueHistory, { header, syntax }: Archive): QueueFacts {
  const sightings = firstSightings(history);
  const isTransactional = header?.options.transactions !== false;
  const isCommitted = committedOps({ ...history, isTransactional }, sightings.deliveredAs);
  const { records, messages } = history;
  const senderOf = new Int32Array(records.count);
  for (let record = 0; record < records.count; record++) senderOf[record] = messages.sender[records.message[record]];
  // A record that nobody read comes from its send, and is known only if that send committed.
  const isKnown = (record: number) => sightings.firstReader[record] !== NONE || isCommitted[senderOf[record]] === 1;
  return {
    ...history,
    ...sightings,
    senderOf,
    header,
    hasAllFields: syntax !== "txt",
    isTransactional,
    isCommitted,
    log: logOrder(history, isKnown),
  };
}

function firstSightings({ batches, reads, records, messages, ops }: QueueHistory) {
  const firstReader = noRows(records.count);
  const deliveredBy = noRows(records.count);
  const readAs = noRows(messages.count);
  const deliveredAs = noRows(messages.count);
  for (let batch = 0; batch < batches.count; batch++) {
    const op = batches.op[batch];
    for (let read = batches.readStart[batch]; read < batches.readStart[batch + 1]; read++) {
      const record = reads.record[read];
      if (deliveredBy[record] !== NONE) continue;
      const message = records.message[record];
      if (firstReader[record] === NONE) firstReader[record] = op;
      if (readAs[message] === NONE) readAs[message] = record;
      if (ops.outcome[op] !== OK) continue;
      deliveredBy[record] = op;
      if (deliveredAs[message] === NONE) deliveredAs[message] = record;
    }
  }
  return { firstReader, deliveredBy, readAs, deliveredAs };
}

type Sends = Pick<QueueFacts, "ops" | "messages" | "isTransactional">;

/** Outside a transaction each send stands alone, so one that was given an offset counts though another failed. */
export function isAcknowledged({ ops, messages, isTransactional }: Sends, message: number): boolean {
  const sender = messages.sender[message];
  if (sender === NONE) return false;
  const outcome = ops.outcome[sender];
  return outcome === OK || (!isTransactional && outcome === INFO && messages.reported[message] !== NONE);
}

function committedOps(sends: Sends, deliveredAs: Int32Array): Uint8Array {
  const { ops, messages } = sends;
  const isCommitted = new Uint8Array(ops.count);
  for (let op = 0; op < ops.count; op++) if (ops.outcome[op] === OK) isCommitted[op] = 1;
  for (let message = 0; message < messages.count; message++) {
    const sender = messages.sender[message];
    if (sender === NONE || ops.outcome[sender] !== INFO) continue;
    if (deliveredAs[message] !== NONE || isAcknowledged(sends, message)) isCommitted[sender] = 1;
  }
  return isCommitted;
}

/** An operation that shows where a known record lies: its first reader, or else its sender. */
export function witnessOf(facts: QueueFacts, record: number): number {
  return facts.firstReader[record] === NONE ? facts.senderOf[record] : facts.firstReader[record];
}

export function firstRecordOf({ batches, reads }: QueueHistory, batch: number): number {
  return reads.record[batches.readStart[batch]];
}

export function lastRecordOf({ batches, reads }: QueueHistory, batch: number): number {
  return reads.record[batches.readStart[batch + 1] - 1];
}

/** The records that an operation read, in order. */
export function recordsReadBy({ steps, batches, reads }: QueueHistory, op: number): Int32Array {
  return reads.record.subarray(batches.readStart[steps.batchStart[op]], batches.readStart[steps.batchEnd[op]]);
}

export function messagesSentBy({ steps, sends }: QueueHistory, op: number): Int32Array {
  return sends.message.subarray(steps.sendStart[op], steps.sendStart[op + 1]);
}
