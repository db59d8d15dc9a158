/** What each finding is about, which is what ties findings into incidents. */

import type { AnomalyName } from "../../checkers/anomaly-name.js";
import type { Finding } from "../../checkers/findings.js";
import type { QueueFacts } from "../../checkers/queue/facts.js";
import { recordAt } from "../../checkers/queue/log-order.js";
import { NONE } from "../../src/history/store/columns.js";
import type { Subjects, Symptom } from "../story/incidents.js";

/** The things are the operations, and then the places between neighbouring records of a key. */
export function queueSubjects({ ops, messages, records, log, keys }: QueueFacts): Subjects {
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

  function visit(name: string, finding: Finding, touch: (thing: number) => void): number {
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

/** The most records that a torn transaction is taken to account for. */
const RECORDS_PER_TEAR = 3;
const HALVES_OF_A_TEAR: readonly string[] = ["lost-write", "G1a", "unseen"] satisfies AnomalyName[];

/** The gravest symptom leads, unless torn transactions account for it. A truncation tears some too, and is no tear. */
export function withBestFirst(symptoms: readonly Symptom[]): readonly Symptom[] {
  const place = symptoms.findIndex(({ findings }) => findings.name === "torn-transaction");
  if (place <= 0) return symptoms;
  const torn = symptoms[place];
  const isHalf = ({ findings }: Symptom) => HALVES_OF_A_TEAR.includes(findings.name);
  const isTear =
    symptoms.slice(0, place).every(isHalf) &&
    symptoms.filter(isHalf).every(({ count }) => count <= torn.count * RECORDS_PER_TEAR);
  return isTear ? [torn, ...symptoms.toSpliced(place, 1)] : symptoms;
}
