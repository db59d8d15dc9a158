/** What each finding is about, which is what ties findings into incidents. */

import type { Analysis } from "../../checkers/analyse.js";
import type { AnomalyName } from "../../checkers/catalogue.js";
import type { Finding } from "../../checkers/findings.js";
import type { QueueFacts } from "../../checkers/queue/facts.js";
import { recordAt } from "../../checkers/queue/log-order.js";
import { NONE } from "../../src/history/store/columns.js";

export interface Subjects {
  /** Things that findings may have in common are numbered from 0 up to this. */
  readonly count: number;
  /** Calls `touch` with each thing that the finding is about. Returns the operation where the trouble began. */
  visit(name: AnomalyName, finding: Finding, touch: (thing: number) => void): number;
}

/** Anomalies that one cause tends to bring about together. Any other is a family of its own. */
const FAMILIES: readonly (readonly string[])[] = [
  ["lost-write", "inconsistent-offsets", "unseen", "missing-from-final-read", "lost-offset-commit"],
  ["poll-skip", "int-poll-skip"],
  ["nonmonotonic-poll", "int-nonmonotonic-poll"],
  ["nonmonotonic-send", "int-nonmonotonic-send"],
  ["missing-output", "duplicate-output", "wrong-state", "wrong-window", "repeated-window"],
  ["fifo-in-partition", "causal-in-partition", "total-in-partition"],
  ["fifo-across-partitions", "causal-across-partitions", "total-across-partitions"],
];

export function familyOf(name: AnomalyName): string {
  return FAMILIES.find((family) => family.includes(name))?.[0] ?? name;
}

export function subjectsOf({ queue }: Analysis): Subjects {
  return queue ? queueSubjects(queue) : { count: 0, visit: (_, { op, otherOp }) => (op === NONE ? otherOp : op) };
}

/** The things are the operations, and then the places between neighbouring records of a key. */
function queueSubjects({ ops, messages, records, log, keys }: QueueFacts): Subjects {
  function touchRecord(record: number, touch: (thing: number) => void): void {
    if (record === NONE || log.slotOf[record] === NONE) return;
    const before = ops.count + log.slotOf[record] + messages.key[records.message[record]];
    touch(before);
    touch(before + 1);
  }

  function touchMessage(message: number, touch: (thing: number) => void): number {
    touchRecord(log.lowest[message], touch);
    if (log.highest[message] !== log.lowest[message]) touchRecord(log.highest[message], touch);
    if (messages.sender[message] !== NONE) touch(messages.sender[message]);
    return messages.sender[message];
  }

  function visit(name: AnomalyName, finding: Finding, touch: (thing: number) => void): number {
    const { op, otherOp, message, record, otherRecord } = finding;
    if (message !== NONE) {
      const sender = touchMessage(message, touch);
      return sender === NONE ? op : sender;
    }
    if (name.endsWith("-offset-commit")) {
      touch(otherOp);
      return otherOp;
    }
    if (record === NONE || otherRecord === NONE) return op === NONE ? otherOp : op;
    if (name.endsWith("poll-skip")) {
      touchMessage(records.message[recordAt(log, log.slotOf[otherRecord] + 1)], touch);
      return op;
    }
    const lastSender = Math.max(
      touchMessage(records.message[record], touch),
      touchMessage(records.message[otherRecord], touch),
    );
    // An offset is in conflict only once it is given out again.
    return name === "inconsistent-offsets" && lastSender !== NONE ? lastSender : op;
  }

  return { count: ops.count + log.slotCount + keys.length + 1, visit };
}
