/** The phrases that the queue checkers build their sentences from. */

import { show, toJson } from "../../src/history/datum.js";
import type { QueueHistory } from "../../src/history/queue/history.js";
import { NONE } from "../../src/history/store/columns.js";
import { lastEventOf } from "../../src/history/timeline.js";
import type { RecordFact } from "../result.js";

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export class Words {
  constructor(private readonly history: QueueHistory) {}

  key(key: number): string {
    return `key ${show(this.history.keys[key])}`;
  }

  value(message: number): string {
    return `value ${show(this.history.messages.value(message))}`;
  }

  /** "value 7 on key 3" */
  message(message: number): string {
    return `${this.value(message)} on ${this.key(this.history.messages.key[message])}`;
  }

  offset(record: number): string {
    return `offset ${this.history.records.offset[record]}`;
  }

  /** "value 7 at offset 12" */
  record(record: number): string {
    return `${this.value(this.history.records.message[record])} at ${this.offset(record)}`;
  }

  line(op: number): string {
    return `line ${this.history.events.line[lastEventOf(this.history, op)]}`;
  }

  process(op: number): string {
    return `process ${show(this.history.processes[this.history.ops.process[op]])}`;
  }

  /** "process 2 (line 40)" */
  op(op: number): string {
    return `${this.process(op)} (${this.line(op)})`;
  }

  recordFact(role: string, record: number): RecordFact {
    return this.messageFact(role, this.history.records.message[record], record);
  }

  /** `record` is where the message lies, or NONE if that is not known. */
  messageFact(role: string, message: number, record: number): RecordFact {
    const { keys, messages, records } = this.history;
    const offset = record === NONE ? null : records.offset[record];
    return { role, key: keys[messages.key[message]], offset, value: toJson(messages.value(message)) };
  }
}

export function sentence(text: string): string {
  return `${text[0].toUpperCase()}${text.slice(1)}.`;
}
