/** Reads of what should not have been visible. In each finding `op` read `record`, and `otherOp` sent it. */

import { NONE, noRows } from "../../src/history/store/columns.js";
import { FAIL } from "../../src/history/timeline.js";
import type { AnomalyName } from "../anomaly-name.js";
import { type Finding, Findings } from "../findings.js";
import { lastRecordOf, type QueueFacts } from "./facts.js";
import { KeyMemory } from "./key-memory.js";
import { sentence, Words } from "./words.js";

function readFindings(facts: QueueFacts, name: AnomalyName, fault: (say: Words, finding: Finding) => string): Findings {
  const say = new Words(facts);
  return new Findings(name, (finding) => {
    const { op, otherOp, key, record, message } = finding;
    const isOtherMessage = message !== facts.records.message[record];
    return {
      sentence: sentence(`${say.op(op)} read ${say.record(record)} of ${say.key(key)}, ${fault(say, finding)}`),
      key: facts.keys[key],
      records: [
        say.recordFact("read", record),
        ...(isOtherMessage ? [say.messageFact("not yet read", message, facts.log.lowest[message])] : []),
      ],
      operations: [
        ["sender", otherOp === op ? NONE : otherOp],
        ["reader", op],
      ],
    };
  });
}

function addReadsWhere(found: Findings, facts: QueueFacts, isBadSender: (sender: number) => boolean): Findings {
  const { messages, readAs, firstReader } = facts;
  for (let message = 0; message < messages.count; message++) {
    const record = readAs[message];
    const otherOp = messages.sender[message];
    if (record === NONE || !isBadSender(otherOp)) continue;
    found.add({ op: firstReader[record], otherOp, key: messages.key[message], message, record });
  }
  return found;
}

export function abortedReads(facts: QueueFacts): Findings {
  const found = readFindings(facts, "G1a", (say, { otherOp }) => `though its send by ${say.op(otherOp)} failed`);
  return addReadsWhere(found, facts, (sender) => sender !== NONE && facts.ops.outcome[sender] === FAIL);
}

export function unwrittenReads(facts: QueueFacts): Findings {
  const found = readFindings(facts, "unwritten-read", () => "but nobody sent that value to that key");
  return addReadsWhere(found, facts, (sender) => sender === NONE);
}

export function readsBeforeSends(facts: QueueFacts): Findings {
  const { ops, events, messages, readAs, firstReader } = facts;
  const found = readFindings(facts, "read-before-send", (say, { otherOp }) => {
    return `before ${say.process(otherOp)} began to send it (line ${events.line[ops.invocation[otherOp]]})`;
  });
  for (let message = 0; message < messages.count; message++) {
    const record = readAs[message];
    const otherOp = messages.sender[message];
    if (record === NONE || otherOp === NONE || ops.completion[firstReader[record]] > ops.invocation[otherOp]) continue;
    found.add({ op: firstReader[record], otherOp, key: messages.key[message], message, record });
  }
  return found;
}

export function precommittedReads(facts: QueueFacts): Findings {
  const { ops, steps, batches, reads, records, messages } = facts;
  const found = readFindings(facts, "precommitted-read", () => "which it had sent in the same open transaction");
  for (let op = 0; op < ops.count && facts.isTransactional; op++) {
    if (steps.sendStart[op] === steps.sendStart[op + 1]) continue;
    const end = batches.readStart[steps.batchEnd[op]];
    let read = batches.readStart[steps.batchStart[op]];
    while (read < end && facts.senderOf[reads.record[read]] !== op) read++;
    if (read === end) continue;
    const record = reads.record[read];
    const message = records.message[record];
    found.add({ op, otherOp: op, key: messages.key[message], message, record });
  }
  return found;
}

/** Here `message` is the transaction's next send to the key, which the reader stopped short of. */
export function intermediateReads(facts: QueueFacts): Findings {
  const { ops, steps, batches, records, keys } = facts;
  const found = readFindings(
    facts,
    "G1b",
    (say, { otherOp, message }) =>
      `and stopped before ${say.value(message)} of the same transaction by ${say.op(otherOp)}`,
  );
  if (!facts.isTransactional) return found;
  const followers = nextSendsToSameKey(facts);
  const laterBatch = new KeyMemory(keys.length);
  for (let op = 0; op < ops.count; op++) {
    laterBatch.forgetAll();
    for (let batch = steps.batchEnd[op] - 1; batch >= steps.batchStart[op]; batch--) {
      const key = batches.key[batch];
      if (laterBatch.get(key) !== NONE) continue;
      laterBatch.set(key, batch);
      const record = lastRecordOf(facts, batch);
      const message = followers[records.message[record]];
      if (message !== NONE && facts.senderOf[record] !== op) {
        found.add({ op, otherOp: facts.senderOf[record], key, message, record });
      }
    }
  }
  return found;
}

/** By message, the next one that its operation sent to the same key, or NONE. */
function nextSendsToSameKey({ sends, messages, keys }: QueueFacts): Int32Array {
  const followers = noRows(messages.count);
  const latest = noRows(keys.length);
  for (let send = 0; send < sends.count; send++) {
    const message = sends.message[send];
    const earlier = latest[messages.key[message]];
    if (earlier !== NONE && messages.sender[earlier] === messages.sender[message]) followers[earlier] = message;
    latest[messages.key[message]] = message;
  }
  return followers;
}
