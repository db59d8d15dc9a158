import { Damage, type Datum, entriesOf, type Fields, isAbsent, isFields, isList, show } from "../datum.js";
import type { Envelope } from "../timeline.js";

export const NO_FIELDS: Fields = {};

export function hasSteps(f: Datum | undefined): boolean {
  return f === "txn" || f === "poll" || f === "send";
}

const FIRST_CELLS = 256;
/** Stands in a send's first cell, where a batch has the number of its records. */
const SEND = -1;
const SEND_CELLS = 4;
const BATCH_CELLS = 2;
/** A cell holds a number from 0 up as itself. Below NULL, it counts its way into `others`. */
const NULL = -1;

/**
 * One send, poll or txn event, laid flat. It is filled again for each event, so reading allocates nothing.
 *
 * Its steps lie in `cells`, from `start` to `end`, and each is known by its first cell. A send is followed by its key,
 * offset and value. A batch, which is what one poll returned for one key, is followed by the key and then by each
 * record's offset and value.
 */
export class FlatEvent implements Envelope {
  type: Datum | undefined;
  process: Datum | undefined;
  f: Datum | undefined;
  time: Datum | undefined;
  /** The event's other fields. */
  fields = NO_FIELDS;

  pollCount = 0;
  /** The polls that carry a result, if only an empty one. */
  answeredPollCount = 0;

  cells: Float64Array = new Float64Array(FIRST_CELLS);
  start = 0;
  end = 0;
  /** What fits no cell, from `firstOther` to `otherEnd`. */
  others: Datum[] = [];
  firstOther = 0;
  otherEnd = 0;
  private batch = 0;

  isSend(step: number): boolean {
    return this.cells[step] === SEND;
  }

  /** The step after this one, or `end`. */
  next(step: number): number {
    return step + (this.isSend(step) ? SEND_CELLS : BATCH_CELLS + 2 * (this.cells[step] | 0));
  }

  key(step: number): Datum {
    return this.datum(step + 1);
  }

  /** A send has one record, and a batch has them two cells apart until the next step. */
  firstRecord(step: number): number {
    return step + BATCH_CELLS;
  }

  offset(record: number): Datum {
    return this.datum(record);
  }

  value(record: number): Datum {
    return this.datum(record + 1);
  }

  clear(): void {
    this.type = this.process = this.f = this.time = undefined;
    this.fields = NO_FIELDS;
    this.pollCount = this.answeredPollCount = this.end = this.otherEnd = 0;
  }

  addSend(key: Datum, offset: Datum, value: Datum): void {
    this.addPair(0, key);
    this.cells[this.end - 2] = SEND;
    this.addPair(offset, value);
  }

  beginBatch(key: Datum): void {
    this.batch = this.end;
    this.addPair(0, key);
  }

  addRead(offset: Datum, value: Datum): void {
    this.addPair(offset, value);
    this.cells[this.batch]++;
  }

  fillFrom(event: Fields): void {
    this.clear();
    ({ type: this.type, process: this.process, f: this.f, time: this.time } = event);
    this.fields = event;
    if (isAbsent(event.value) && event.type !== "invoke") return;
    if (!isList(event.value)) throw notAStep(event.value, "a list of steps");
    for (const step of event.value) {
      if (isList(step) && step[0] === "send" && step.length === 3) this.fillSend(step[1], step[2]);
      else if (isList(step) && step[0] === "poll" && step.length <= 2) this.fillPoll(step[1]);
      else throw notAStep(step, "a step");
    }
  }

  private fillSend(key: Datum, sent: Datum): void {
    if (!isList(sent)) this.addSend(key, null, sent);
    else if (sent.length === 2) this.addSend(key, sent[0], sent[1]);
    else throw new Damage(`a send must hold a value or [offset, value], but holds ${show(sent)}`);
  }

  private fillPoll(result: Datum | undefined): void {
    this.pollCount++;
    if (isAbsent(result)) return;
    if (!isFields(result)) throw new Damage(`a poll must return a map from keys to records, but has ${show(result)}`);
    this.answeredPollCount++;
    for (const [key, records] of entriesOf(result)) {
      if (records === null) continue;
      if (!isList(records)) throw new Damage(`a poll must return a list for each key, but has ${show(records)}`);
      this.beginBatch(key);
      for (const record of records) {
        if (!isList(record) || record.length !== 2) {
          throw new Damage(`a polled record must be [offset, value], but is ${show(record)}`);
        }
        this.addRead(record[0], record[1]);
      }
    }
  }

  private addPair(first: Datum, second: Datum): void {
    const { end } = this;
    if (end === this.cells.length) this.grow();
    this.cells[end] = typeof first === "number" && first >= 0 ? first : this.mark(first);
    this.cells[end + 1] = typeof second === "number" && second >= 0 ? second : this.mark(second);
    this.end = end + 2;
  }

  private mark(datum: Datum): number {
    if (datum === null) return NULL;
    this.others[this.otherEnd++] = datum;
    return NULL - this.otherEnd;
  }

  private datum(at: number): Datum {
    const cell = this.cells[at];
    if (cell >= 0) return cell;
    return cell === NULL ? null : this.others[this.firstOther + (NULL - cell) - 1];
  }

  private grow(): void {
    const larger = new Float64Array(this.cells.length * 2);
    larger.set(this.cells);
    this.cells = larger;
  }
}

function notAStep(found: Datum | undefined, what: string): Damage {
  const steps = '["send", key, value] or ["poll"]';
  return new Damage(
    `expected ${what} such as ${steps}, but found ${show(found)}; is this a history of another workload?`,
  );
}
