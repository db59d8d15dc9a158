import { Damage, type Datum, show, toJsonText } from "../datum.js";
import { FloatColumn, IntColumn, NONE } from "../store/columns.js";
import { PagedIndex } from "../store/paged-index.js";
import { PairIndex } from "../store/pair-index.js";
import type { QueueHistory } from "./history.js";

/** Numbers the messages and records of a history, so that a read costs four bytes however often it is repeated. */
export class RecordTable {
  readonly sender = new IntColumn();
  readonly reported = new IntColumn();

  private readonly index = new PagedIndex();
  private readonly key = new IntColumn();
  private readonly code = new FloatColumn();
  private readonly firstRecord = new IntColumn();
  private readonly recordMessage = new IntColumn();
  private readonly recordOffset = new FloatColumn();
  /** The second and later records of a message, which only a faulty system makes. */
  private readonly extras = new PairIndex();
  private readonly extraRecord = new IntColumn();
  /** A value that is not an integer has as its code its place in this list, plus a half. */
  private readonly otherValues: Datum[] = [];
  private readonly otherValueCodes = new Map<string, number>();

  message(key: number, value: Datum): number {
    const code = Number.isSafeInteger(value) ? (value as number) : this.encode(value);
    const cell = Number.isInteger(code) ? this.index.cellOf(key * 2, code) : this.index.cellOf(key * 2 + 1, code - 0.5);
    const known = this.index.column.cells[cell];
    if (known !== NONE) return known;
    this.index.column.cells[cell] = this.key.length;
    this.sender.push(NONE);
    this.reported.push(NONE);
    this.firstRecord.push(NONE);
    this.code.push(code);
    return this.key.push(key);
  }

  /** Quicker than `message` for a caller that has a guess. It may say no to a right one. */
  isMessage(guess: number, key: number, value: Datum): boolean {
    return Number.isInteger(value) && this.code.cells[guess] === value && this.key.cells[guess] === key;
  }

  record(message: number, offset: number): number {
    const first = this.firstRecord.cells[message];
    if (first !== NONE) return this.recordOffset.cells[first] === offset ? first : this.extra(message, offset);
    const record = this.addRecord(message, offset);
    this.firstRecord.cells[message] = record;
    return record;
  }

  finish(): Pick<QueueHistory, "messages" | "records"> {
    const { otherValues } = this;
    const codes = this.code.toArray();
    return {
      messages: {
        count: codes.length,
        key: this.key.toArray(),
        sender: this.sender.toArray(),
        reported: this.reported.toArray(),
        value: (message) => (Number.isInteger(codes[message]) ? codes[message] : otherValues[codes[message] - 0.5]),
      },
      records: {
        count: this.recordMessage.length,
        message: this.recordMessage.toArray(),
        offset: this.recordOffset.toArray(),
      },
    };
  }

  private extra(message: number, offset: number): number {
    const extra = this.extras.id(message, offset);
    if (extra === this.extraRecord.length) this.extraRecord.push(this.addRecord(message, offset));
    return this.extraRecord.cells[extra];
  }

  private addRecord(message: number, offset: number): number {
    this.recordOffset.push(offset);
    return this.recordMessage.push(message);
  }

  private encode(value: Datum | undefined): number {
    if (value === undefined) throw new Damage("a value is missing");
    if (typeof value === "bigint" && Number.isSafeInteger(Number(value))) return Number(value);
    if (typeof value === "number" && !(Math.abs(value) <= Number.MAX_SAFE_INTEGER)) {
      throw new Damage(`the value ${value} is past 2^53 and may have been rounded; write all its digits, or a string`);
    }
    const text = toJsonText(value);
    let code = this.otherValueCodes.get(text);
    if (code === undefined) {
      code = this.otherValues.push(value) - 0.5;
      this.otherValueCodes.set(text, code);
    }
    return code;
  }
}

/** Kafka's clients say -1 where they have no offset, as for a send under acks=0 or a group that never committed. */
export function reportedOffsetOf(datum: Datum): number | null {
  if (datum === null) return null;
  const offset = offsetOf(datum);
  return offset === -1 ? null : offset;
}

export function offsetOf(datum: Datum | undefined): number {
  if (Number.isSafeInteger(datum)) return datum as number;
  if (typeof datum === "bigint" && Number.isSafeInteger(Number(datum))) return Number(datum);
  throw new Damage(`an offset must be an integer below 2^53, but is ${show(datum)}`);
}
