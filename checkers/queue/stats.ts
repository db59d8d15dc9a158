import { FloatColumn, NONE } from "../../src/history/store/columns.js";
import { NEVER, OK } from "../../src/history/timeline.js";
import type { RecordCounts, Stats } from "../result.js";
import { commonStats, quantilesMs, Steps, toMs } from "../stats.js";
import type { Clients } from "./clients.js";
import { isAcknowledged, lastRecordOf, type QueueFacts } from "./facts.js";
import { KeyMemory } from "./key-memory.js";

export function queueStats(
  facts: QueueFacts,
  clients: Clients,
  seeks: ReadonlySet<number>,
): Stats & { readonly records: RecordCounts } {
  const steps = Steps.of(facts);
  const { timing, ...common } = commonStats(facts, steps);
  const stats = { ...common, records: recordCounts(facts) };
  if (steps === undefined || timing === undefined) return stats;
  const lag = realtimeLag(facts, clients, seeks, steps);
  const series = { ...timing.series, unseen: unseenOverTime(facts, steps), lagMs: lag.worstNs.map(toMs) };
  return { ...stats, timing: { ...timing, ...(lag.allNs.length > 0 && { lagMs: quantilesMs(lag.allNs) }), series } };
}

function recordCounts(facts: QueueFacts): RecordCounts {
  const { messages, sends, deliveredAs, keys } = facts;
  const counts = { keys: keys.length, sent: sends.count, acknowledged: 0, delivered: 0, undelivered: 0 };
  for (let message = 0; message < messages.count; message++) {
    const wasAcknowledged = isAcknowledged(facts, message);
    if (wasAcknowledged) counts.acknowledged++;
    if (deliveredAs[message] !== NONE) counts.delivered++;
    else if (wasAcknowledged) counts.undelivered++;
  }
  return counts;
}

function unseenOverTime({ messages, ops, deliveredAs, deliveredBy }: QueueFacts, steps: Steps): number[] {
  const changes = steps.zeros();
  for (let message = 0; message < messages.count; message++) {
    const sender = messages.sender[message];
    if (sender === NONE || ops.outcome[sender] !== OK) continue;
    const acknowledged = steps.at(ops.completion[sender]);
    changes[acknowledged]++;
    if (deliveredAs[message] === NONE) continue;
    changes[Math.max(acknowledged, steps.at(ops.completion[deliveredBy[deliveredAs[message]]]))]--;
  }
  for (let step = 1; step < changes.length; step++) changes[step] += changes[step - 1];
  return changes;
}

/** One sample for each key that an `ok` operation read. Readers that went back to the beginning are left out. */
function realtimeLag(facts: QueueFacts, clients: Clients, seeks: ReadonlySet<number>, steps: Steps) {
  const { ops, batches, log, events, keys } = facts;
  const outdatedAt = outdatingEvents(facts);
  const samples = new FloatColumn();
  const worstNs = steps.zeros();
  const laterBatch = new KeyMemory(keys.length);
  for (let op = 0; op < ops.count; op++) {
    const { batchStart, batchEnd } = facts.steps;
    if (ops.outcome[op] !== OK || batchStart[op] === batchEnd[op] || seeks.has(clients.assigner[op])) continue;
    const began = ops.invocation[op];
    laterBatch.forgetAll();
    for (let batch = batchEnd[op] - 1; batch >= batchStart[op]; batch--) {
      if (laterBatch.get(batches.key[batch]) !== NONE) continue;
      laterBatch.set(batches.key[batch], batch);
      const outdated = outdatedAt[log.slotOf[lastRecordOf(facts, batch)]];
      const lagNs = outdated < began ? Math.max(0, events.time[began] - events.time[outdated]) : 0;
      samples.push(lagNs);
      if (lagNs > 0) worstNs[steps.at(began)] = Math.max(worstNs[steps.at(began)], lagNs);
    }
  }
  return { allNs: samples.toArray(), worstNs };
}

/** By slot, the first event to acknowledge or deliver a later record of the same key, or NEVER. */
function outdatingEvents({ log, keys, ops, messages, records, deliveredBy }: QueueFacts): Int32Array {
  const endIfOk = (op: number) => (op !== NONE && ops.outcome[op] === OK ? ops.completion[op] : NEVER);
  const outdatedAt = new Int32Array(log.slotCount);
  for (let key = 0; key < keys.length; key++) {
    for (let slot = log.keyStart[key + 1] - 1, first = NEVER; slot >= log.keyStart[key]; slot--) {
      outdatedAt[slot] = first;
      for (let place = log.slotStart[slot]; place < log.slotStart[slot + 1]; place++) {
        const record = log.records[place];
        const message = records.message[record];
        const sender = messages.reported[message] === record ? messages.sender[message] : NONE;
        first = Math.min(first, endIfOk(sender), endIfOk(deliveredBy[record]));
      }
    }
  }
  return outdatedAt;
}
