import { Damage, type Fields, isAbsent, isFields, show } from "../datum.js";
import { ABORTED } from "../errors.js";
import { NEMESIS } from "../event.js";
import type { Sink } from "../read.js";
import { IntColumn, NONE } from "../store/columns.js";
import { Names } from "../store/names.js";
import { TimelineBuilder } from "../timeline.js";
import { AnnotationsBuilder } from "./annotations.js";
import { FlatEvent, hasSteps, NO_FIELDS } from "./flat-event.js";
import { ABORT_WORKED, ABORTS, POLLS, type QueueHistory, UNANSWERED } from "./history.js";
import { offsetOf, RecordTable, reportedOffsetOf } from "./records.js";

/** Until an operation completes, its flags hold the number of its polls above this many bits. */
const FLAG_BITS = 3;

/** Turns events into the columns of a QueueHistory, and refuses those that contradict its assumptions. */
export class QueueBuilder implements Sink {
  private readonly timeline = new TimelineBuilder();
  private readonly keys = new Names("a key");
  private readonly table = new RecordTable();
  private readonly annotations = new AnnotationsBuilder(this.keys);
  private readonly flat = new FlatEvent();

  private readonly sendStart = new IntColumn();
  private readonly batchStart = new IntColumn();
  private readonly batchEnd = new IntColumn();
  private readonly flags = new IntColumn();
  private readonly sendMessage = new IntColumn();
  private readonly batchOp = new IntColumn();
  private readonly batchKey = new IntColumn();
  private readonly readStart = new IntColumn();
  private readonly readRecord = new IntColumn();

  add(event: Fields, line: number): void {
    if (hasSteps(event.f) && event.process !== NEMESIS) {
      this.flat.fillFrom(event);
      this.addFlatEvent(this.flat, line);
      return;
    }
    const op = this.timeline.add(event, line);
    if (op === NONE) return;
    if (event.type === "invoke") this.addOperation(0);
    else this.annotations.addCompletion(op, event);
    this.annotations.addControl(op, event);
  }

  finish(): QueueHistory {
    this.sendStart.push(this.sendMessage.length);
    this.readStart.push(this.readRecord.length);
    return {
      ...this.timeline.finish(),
      ...this.table.finish(),
      keys: this.keys.list,
      steps: {
        sendStart: this.sendStart.toArray(),
        batchStart: this.batchStart.toArray(),
        batchEnd: this.batchEnd.toArray(),
        flags: this.flags.toArray(),
      },
      sends: { count: this.sendMessage.length, message: this.sendMessage.toArray() },
      batches: {
        count: this.batchKey.length,
        op: this.batchOp.toArray(),
        key: this.batchKey.toArray(),
        readStart: this.readStart.toArray(),
      },
      reads: { count: this.readRecord.length, record: this.readRecord.toArray() },
      annotations: this.annotations.finish(),
    };
  }

  private addOperation(flags: number): void {
    this.sendStart.push(this.sendMessage.length);
    this.batchStart.push(0);
    this.batchEnd.push(0);
    this.flags.push(flags);
  }

  addFlatEvent(flat: FlatEvent, line: number): void {
    const op = this.timeline.addClientEvent(flat, line);
    if (flat.type === "invoke") this.invoke(op, flat);
    else this.complete(op, flat);
    if (flat.fields === NO_FIELDS) return;
    if (flat.fields["abort?"] === true) this.flags.cells[op] |= ABORTS;
    if (flat.type === "invoke") return;
    this.annotations.addCompletion(op, flat.fields);
    this.addErrors(op, flat.fields, line);
  }

  private addErrors(
    op: number,
    { error, "abort-error": abortError, "offset-commit": commit }: Fields,
    line: number,
  ): void {
    const { errors } = this.timeline;
    errors.add(error, line);
    errors.add(abortError, line);
    if (isFields(commit)) errors.add(commit.error, line);
    if (error === ABORTED && isAbsent(abortError)) this.flags.cells[op] |= ABORT_WORKED;
  }

  private invoke(op: number, flat: FlatEvent): void {
    const { table } = this;
    this.addOperation(flat.pollCount === 0 ? 0 : (flat.pollCount << FLAG_BITS) | POLLS | UNANSWERED);
    for (let step = flat.start; step < flat.end; step = flat.next(step)) {
      if (!flat.isSend(step)) continue;
      const message = this.sentMessage(flat, step);
      const earlier = table.sender.cells[message];
      if (earlier !== NONE) {
        const first = `line ${this.timeline.invocationLine(earlier)}`;
        throw new Damage(
          `${describeSend(flat, step)} was already sent on ${first}; each value may be sent to a key once`,
        );
      }
      table.sender.cells[message] = op;
      this.sendMessage.push(message);
    }
  }

  private complete(op: number, flat: FlatEvent): void {
    this.completeSends(op, flat);
    this.batchStart.cells[op] = this.batchKey.length;
    this.addBatches(op, flat);
    this.batchEnd.cells[op] = this.batchKey.length;

    const flags = this.flags.cells[op];
    const polls = Math.max(flags >> FLAG_BITS, flat.pollCount);
    this.flags.cells[op] =
      (flags & ABORTS) | (polls > 0 ? POLLS : 0) | (flat.answeredPollCount < polls ? UNANSWERED : 0);
  }

  /** A completion lists its invocation's sends in order. One that is not `ok` may leave some out. */
  private completeSends(op: number, flat: FlatEvent): void {
    const { table } = this;
    const start = this.sendStart.cells[op];
    const end = op + 1 < this.sendStart.length ? this.sendStart.cells[op + 1] : this.sendMessage.length;
    let send = start;
    let listed = 0;
    for (let step = flat.start; step < flat.end; step = flat.next(step)) {
      if (!flat.isSend(step)) continue;
      listed++;
      const message = this.sentMessage(flat, step, send < end ? this.sendMessage.cells[send] : NONE);
      while (send < end && this.sendMessage.cells[send] !== message) send++;
      if (send++ >= end) {
        const invocation = `the invocation on line ${this.timeline.invocationLine(op)}`;
        throw new Damage(`${describeSend(flat, step)} does not match the sends of ${invocation}`);
      }
      const offset = flat.offset(flat.firstRecord(step));
      const known = reportedOffsetOf(offset);
      if (known !== null) table.reported.cells[message] = table.record(message, known);
    }
    if (flat.type === "ok" && listed < end - start) {
      throw new Damage(`this is ok, but lacks a send of the invocation on line ${this.timeline.invocationLine(op)}`);
    }
  }

  private addBatches(op: number, flat: FlatEvent): void {
    const { table } = this;
    for (let step = flat.start, end = step; step < flat.end; step = end) {
      end = flat.next(step);
      let read = flat.firstRecord(step);
      if (flat.isSend(step) || read === end) continue;
      const key = this.keys.id(flat.key(step));
      this.batchOp.push(op);
      this.batchKey.push(key);
      this.readStart.push(this.readRecord.length);
      for (; read < end; read += 2) {
        const message = table.message(key, flat.value(read));
        this.readRecord.push(table.record(message, offsetOf(flat.offset(read))));
      }
    }
  }

  private sentMessage(flat: FlatEvent, send: number, guess = NONE): number {
    const key = this.keys.id(flat.key(send));
    const value = flat.value(flat.firstRecord(send));
    return guess !== NONE && this.table.isMessage(guess, key, value) ? guess : this.table.message(key, value);
  }
}

function describeSend(flat: FlatEvent, send: number): string {
  return `value ${show(flat.value(flat.firstRecord(send)))} for key ${show(flat.key(send))}`;
}
