/** Whether consumers move through each key one record at a time. `otherOp` read `otherRecord`, then `op` `record`. */

import { UNANSWERED } from "../../src/history/queue/history.js";
import { NONE } from "../../src/history/store/columns.js";
import { OK } from "../../src/history/timeline.js";
import type { AnomalyName } from "../anomaly-name.js";
import { Findings } from "../findings.js";
import type { Clients } from "./clients.js";
import { firstRecordOf, lastRecordOf, type QueueFacts, witnessOf } from "./facts.js";
import { KeyMemory } from "./key-memory.js";
import { recordAt } from "./log-order.js";
import { counted, sentence, Words } from "./words.js";

const NO_KEYS: readonly number[] = [];

function stepFindings(facts: QueueFacts, name: AnomalyName): Findings {
  const { log, keys } = facts;
  const say = new Words(facts);
  return new Findings(name, ({ op, otherOp, key, record, otherRecord }) => {
    const passed = log.slotOf[record] - log.slotOf[otherRecord] - 1;
    const skipped = passed > 0 ? recordAt(log, log.slotOf[otherRecord] + 1) : NONE;
    const reads =
      op === otherOp
        ? `in one operation, ${say.op(op)} read ${say.offset(otherRecord)} of ${say.key(key)} and next ${say.offset(record)}`
        : `${say.op(otherOp)} read ${say.key(key)} up to ${say.offset(otherRecord)}, and next (${say.line(op)}) from ${say.offset(record)}`;
    const fault =
      skipped === NONE
        ? `so it ${passed === -1 ? "repeated a record" : "went back"}`
        : `passing over ${passed === 1 ? "" : `${counted(passed, "known record")}, the first being `}${say.record(skipped)}`;
    return {
      sentence: sentence(`${reads}, ${fault}`),
      key: keys[key],
      records: [
        say.recordFact("before", otherRecord),
        ...(skipped === NONE ? [] : [say.recordFact("skipped", skipped)]),
        say.recordFact("after", record),
      ],
      operations: [
        ["earlier poll", op === otherOp ? NONE : otherOp],
        ["poll", op],
        ["witness of the skipped record", skipped === NONE ? NONE : witnessOf(facts, skipped)],
      ],
    };
  });
}

export function pollOrderWithinOps(facts: QueueFacts, clients: Clients): Findings[] {
  const { ops, steps, batches, reads, log, annotations } = facts;
  const skips = stepFindings(facts, "int-poll-skip");
  const rewinds = stepFindings(facts, "int-nonmonotonic-poll");
  const lastRead = new KeyMemory(facts.keys.length);
  const rebalanced = new KeyMemory(facts.keys.length);

  for (let op = 0; op < ops.count; op++) {
    if (steps.batchStart[op] === steps.batchEnd[op]) continue;
    lastRead.forgetAll();
    rebalanced.forgetAll();
    for (const key of annotations.rebalances.get(op) ?? NO_KEYS) rebalanced.set(key, op);
    const mayHideRebalance = !facts.hasAllFields && clients.assignmentAt(op)?.subscribes === true;
    const mayHideReads = (steps.flags[op] & UNANSWERED) !== 0;

    for (let batch = steps.batchStart[op]; batch < steps.batchEnd[op]; batch++) {
      const key = batches.key[batch];
      if (rebalanced.get(key) !== NONE) continue;
      const start = batches.readStart[batch];
      let otherRecord = mayHideRebalance ? NONE : lastRead.get(key);
      for (let read = start; read < batches.readStart[batch + 1]; read++) {
        const record = reads.record[read];
        const step = otherRecord === NONE ? 1 : log.slotOf[record] - log.slotOf[otherRecord];
        if (step < 1) rewinds.add({ op, otherOp: op, key, record, otherRecord });
        if (step > 1 && !(mayHideReads && read === start)) skips.add({ op, otherOp: op, key, record, otherRecord });
        otherRecord = record;
      }
      lastRead.set(key, otherRecord);
    }
  }
  return [skips, rewinds];
}

export function pollOrderBetweenOps(facts: QueueFacts, clients: Clients, seeks: ReadonlySet<number>): Findings[] {
  const { ops, steps, batches, log, annotations, fs } = facts;
  const skips = stepFindings(facts, "poll-skip");
  const rewinds = stepFindings(facts, "nonmonotonic-poll");
  const logsRebalances = facts.header !== undefined || annotations.hasRebalanceLog;
  const crash = fs.indexOf("crash");
  /** The last batch of each key that the client's `ok` operations read. */
  const position = new KeyMemory(facts.keys.length);
  const readInOp = new KeyMemory(facts.keys.length);
  let isSubscribed = false;
  /** The latest operation that may have moved a position forward without showing it. */
  let lastBlindOp = NONE;

  for (let place = 0; place < ops.count; place++) {
    const op = clients.order[place];
    if (ops.previous[op] === NONE) [isSubscribed, lastBlindOp] = [false, NONE];
    if (ops.previous[op] === NONE || ops.f[op] === crash) position.forgetAll();
    const assignment = clients.assigner[op] === op ? clients.assignmentAt(op) : undefined;
    if (assignment !== undefined) {
      // A client has to give up all its keys to change between assign and subscribe.
      position.forgetAllBut(seeks.has(op) || assignment.subscribes !== isSubscribed ? NO_KEYS : assignment.keys);
      isSubscribed = assignment.subscribes;
    }
    if (isSubscribed && !logsRebalances) continue;

    const isOk = ops.outcome[op] === OK;
    const isBlind = (steps.flags[op] & UNANSWERED) !== 0;
    if (isOk && isBlind) lastBlindOp = op;
    const rebalanced = annotations.rebalances.get(op) ?? NO_KEYS;
    for (const key of rebalanced) position.forget(key);
    readInOp.forgetAll();
    for (let batch = steps.batchStart[op]; batch < steps.batchEnd[op]; batch++) {
      const key = batches.key[batch];
      const earlier = readInOp.get(key) === NONE ? position.get(key) : NONE;
      readInOp.set(key, batch);
      if (isOk) position.set(key, batch);
      if (earlier === NONE) continue;
      const otherOp = batches.op[earlier];
      const otherRecord = lastRecordOf(facts, earlier);
      const record = firstRecordOf(facts, batch);
      const step = log.slotOf[record] - log.slotOf[otherRecord];
      if (step < 1) rewinds.add({ op, otherOp, key, record, otherRecord });
      if (step > 1 && lastBlindOp < otherOp) skips.add({ op, otherOp, key, record, otherRecord });
    }
    for (const key of rebalanced) position.forget(key);
  }
  return [skips, rewinds];
}
