import { ABORT_WORKED, ABORTS, POLLS } from "../../src/history/queue/history.js";
import { NONE, noRows } from "../../src/history/store/columns.js";
import { NEVER, OK } from "../../src/history/timeline.js";
import type { Tries, Try } from "../availability/stretches.js";
import type { Clients } from "./clients.js";
import { lastRecordOf, type QueueFacts } from "./facts.js";

/** Sends, polls and assignments as attempts at progress. An abort that was meant, and worked, is a success. */
export function queueTries(facts: QueueFacts, clients: Clients): Tries {
  return (take) => {
    const { ops, steps } = facts;
    const backlog = new Backlog(facts, clients);
    for (let op = 0; op < ops.count; op++) {
      const flags = steps.flags[op];
      const worked = flags & ABORTS ? (flags & ABORT_WORKED) !== 0 : ops.outcome[op] === OK;
      const hasSends = steps.sendStart[op] < steps.sendStart[op + 1];
      const assignment = facts.annotations.assignments.get(op);
      if (assignment) take({ op, work: assignment.subscribes ? "subscribe" : "assign", worked });
      if (hasSends) take(sendTry(facts, op, worked));
      // The failure of a transaction that also sends says nothing of its polls.
      if (flags & POLLS && (worked || !hasSends)) take(backlog.pollTry(op, worked));
      else if (flags & POLLS) backlog.noteReads(op);
    }
  };
}

/** Steps are taken in order, so the first send without an offset is the one that failed, if any did. */
function sendTry({ steps, sends, messages, keys }: QueueFacts, op: number, worked: boolean): Try {
  const workedKeys = [];
  for (let send = steps.sendStart[op]; send < steps.sendStart[op + 1]; send++) {
    const message = sends.message[send];
    const key = keys[messages.key[message]];
    if (!worked && messages.reported[message] === NONE) return { op, work: "send", worked, workedKeys, failedKey: key };
    workedKeys.push(key);
  }
  return { op, work: "send", worked, workedKeys };
}

/**
 * A consumer that waits for a dead node may report no error, and only return nothing. That is a failure when it was
 * assigned a key by name, and a record beyond those that it has read there was committed before the poll began.
 */
class Backlog {
  /** By key, the highest offset that was known to be committed at `nextEvent`. */
  private readonly committed: Float64Array;
  private readonly okAt: Int32Array;
  private nextEvent = 0;
  /** By process, how far it has read each key since its last assign. */
  private readonly readers = new Map<number, { assigner: number; offsets: Map<number, number> }>();

  constructor(
    private readonly facts: QueueFacts,
    private readonly clients: Clients,
  ) {
    const { ops, events, keys } = facts;
    this.committed = new Float64Array(keys.length).fill(-1);
    this.okAt = noRows(events.count);
    for (let op = 0; op < ops.count; op++)
      if (ops.outcome[op] === OK && ops.completion[op] !== NEVER) this.okAt[ops.completion[op]] = op;
  }

  pollTry(op: number, worked: boolean): Try {
    const { keys } = this.facts;
    const workedKeys = this.noteReads(op).map((key) => keys[key]);
    if (!worked || workedKeys.length > 0) return { op, work: "poll", worked, workedKeys };
    this.advance(this.facts.ops.invocation[op]);
    for (const [key, offset] of this.offsetsOf(op) ?? []) {
      if (offset < this.committed[key]) return { op, work: "poll", worked: false, failedKey: keys[key] };
    }
    return { op, work: "poll", worked };
  }

  /** Returns the keys that it read. */
  noteReads(op: number): number[] {
    const { steps, batches, records } = this.facts;
    const offsets = this.offsetsOf(op);
    const keys = [];
    for (let batch = steps.batchStart[op]; batch < steps.batchEnd[op]; batch++) {
      const key = batches.key[batch];
      offsets?.set(key, Math.max(offsets.get(key) ?? -1, records.offset[lastRecordOf(this.facts, batch)]));
      keys.push(key);
    }
    return keys;
  }

  private offsetsOf(op: number): Map<number, number> | undefined {
    if (this.clients.assignmentAt(op)?.subscribes !== false) return undefined;
    const [process, assigner] = [this.facts.ops.process[op], this.clients.assigner[op]];
    if (this.readers.get(process)?.assigner !== assigner) this.readers.set(process, { assigner, offsets: new Map() });
    return this.readers.get(process)?.offsets;
  }

  private advance(untilEvent: number): void {
    const { steps, sends, messages, records } = this.facts;
    for (; this.nextEvent < untilEvent; this.nextEvent++) {
      const op = this.okAt[this.nextEvent];
      if (op === NONE) continue;
      for (let send = steps.sendStart[op]; send < steps.sendStart[op + 1]; send++) {
        const message = sends.message[send];
        const [key, record] = [messages.key[message], messages.reported[message]];
        if (record !== NONE) this.committed[key] = Math.max(this.committed[key], records.offset[record]);
      }
    }
  }
}
