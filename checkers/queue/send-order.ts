/** Whether a producer's committed sends land in order. `otherOp` sent `otherRecord`, then `op` sent `record`. */

import { NONE } from "../../src/history/store/columns.js";
import type { AnomalyName } from "../anomaly-name.js";
import { Findings } from "../findings.js";
import type { Clients } from "./clients.js";
import { type QueueFacts, witnessOf } from "./facts.js";
import { KeyMemory } from "./key-memory.js";
import { sentence, Words } from "./words.js";

export function sendOrder(facts: QueueFacts, clients: Clients): Findings[] {
  const { ops, steps, sends, messages, log, isCommitted } = facts;
  const betweenOps = backwardSends(facts, "nonmonotonic-send");
  const withinOp = backwardSends(facts, "int-nonmonotonic-send");
  const intruderBetween = intruderFinder(facts);
  const interleaved = interleavedSends(facts, intruderBetween);
  const lastSent = new KeyMemory(facts.keys.length);

  for (let place = 0; place < ops.count; place++) {
    const op = clients.order[place];
    if (ops.previous[op] === NONE) lastSent.forgetAll();
    if (isCommitted[op] === 0) continue;
    for (let send = steps.sendStart[op]; send < steps.sendStart[op + 1]; send++) {
      const key = messages.key[sends.message[send]];
      const record = landing(facts, sends.message[send]);
      if (record === NONE) continue;
      const otherRecord = lastSent.get(key);
      lastSent.set(key, record);
      if (otherRecord === NONE) continue;
      const otherOp = facts.senderOf[otherRecord];
      if (log.slotOf[record] <= log.slotOf[otherRecord]) {
        (op === otherOp ? withinOp : betweenOps).add({ op, otherOp, key, record, otherRecord });
      } else if (op === otherOp && facts.isTransactional && intruderBetween(otherRecord, record) !== NONE) {
        interleaved.add({ op, otherOp, key, record, otherRecord });
      }
    }
  }
  return [betweenOps, withinOp, interleaved];
}

/** Where a committed send landed: where its sender was told, or else the one place where it was read. */
function landing({ messages, log }: QueueFacts, message: number): number {
  if (messages.reported[message] !== NONE) return messages.reported[message];
  return log.lowest[message] === log.highest[message] ? log.lowest[message] : NONE;
}

type IntruderFinder = (earlier: number, later: number) => number;

/** Finds the first known record between two of one sender's that is not that sender's, or NONE. */
function intruderFinder(facts: QueueFacts): IntruderFinder {
  const { records, slotStart, slotOf } = facts.log;
  // Jumping over a sender's whole run keeps a huge transaction from taking quadratic time.
  const runEnd = new Int32Array(records.length);
  for (let place = records.length - 1, senderAfter = Number.NaN; place >= 0; place--) {
    const sender = facts.senderOf[records[place]];
    runEnd[place] = sender === senderAfter ? runEnd[place + 1] : place + 1;
    senderAfter = sender;
  }
  return (earlier, later) => {
    const next = slotStart[slotOf[earlier] + 1];
    const place = facts.senderOf[records[next]] === facts.senderOf[earlier] ? runEnd[next] : next;
    return place < slotStart[slotOf[later]] ? records[place] : NONE;
  };
}

function backwardSends(facts: QueueFacts, name: AnomalyName): Findings {
  const say = new Words(facts);
  const { records, messages } = facts;
  const readerIfUnreported = (record: number) =>
    messages.reported[records.message[record]] === NONE ? witnessOf(facts, record) : NONE;
  return new Findings(name, ({ op, otherOp, key, record, otherRecord }) => ({
    sentence: sentence(
      `${say.op(otherOp)} sent ${say.value(records.message[otherRecord])} to ${say.key(key)}, where it landed at ` +
        `${say.offset(otherRecord)}, and then${op === otherOp ? "" : ` (${say.line(op)})`} ` +
        `${say.value(records.message[record])}, which landed no later, at ${say.offset(record)}`,
    ),
    key: facts.keys[key],
    records: [say.recordFact("sent first", otherRecord), say.recordFact("sent second", record)],
    operations: [
      ["earlier send", op === otherOp ? NONE : otherOp],
      ["send", op],
      ["reader of the first", readerIfUnreported(otherRecord)],
      ["reader of the second", readerIfUnreported(record)],
    ],
  }));
}

function interleavedSends(facts: QueueFacts, intruderBetween: IntruderFinder): Findings {
  const say = new Words(facts);
  return new Findings("int-send-skip", ({ op, key, record, otherRecord }) => {
    const intruder = intruderBetween(otherRecord, record);
    return {
      sentence: sentence(
        `the transaction of ${say.op(op)} wrote ${say.offset(otherRecord)} and ${say.offset(record)} of ` +
          `${say.key(key)}, and another writer's ${say.record(intruder)} lies between them`,
      ),
      key: facts.keys[key],
      records: [
        say.recordFact("sent first", otherRecord),
        say.recordFact("between", intruder),
        say.recordFact("sent second", record),
      ],
      operations: [
        ["transaction", op],
        ["witness of the record between", witnessOf(facts, intruder)],
      ],
    };
  });
}
