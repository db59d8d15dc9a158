import { Damage, type Datum, entriesOf, type Fields, isAbsent, isFields, isList, show } from "../datum.js";
import type { Envelope } from "../timeline.js";

export const NO_FIELDS: Fields = {};

export function hasSteps(f: Datum | undefined): boolean {
  return f === "txn" || f === "poll" || f === "send";
}

/** One send, poll or txn event, laid flat. It is filled again for each event, so reading allocates nothing. */
export class Draft implements Envelope {
  type: Datum | undefined;
  process: Datum | undefined;
  f: Datum | undefined;
  time: Datum | undefined;
  /** The event's other fields. */
  fields = NO_FIELDS;

  sendCount = 0;
  readonly sendKeys: Datum[] = [];
  readonly sendOffsets: Datum[] = [];
  readonly sendValues: Datum[] = [];

  pollCount = 0;
  /** The polls that carry a result, if only an empty one. */
  answeredPollCount = 0;

  /** A batch is what one poll returned for one key. */
  batchCount = 0;
  readonly batchKeys: Datum[] = [];
  readonly batchEnds: number[] = [];

  readCount = 0;
  readonly readOffsets: Datum[] = [];
  readonly readValues: Datum[] = [];

  clear(): void {
    this.type = this.process = this.f = this.time = undefined;
    this.fields = NO_FIELDS;
    this.sendCount = this.pollCount = this.answeredPollCount = this.batchCount = this.readCount = 0;
  }

  addSend(key: Datum, offset: Datum, value: Datum): void {
    this.sendKeys[this.sendCount] = key;
    this.sendOffsets[this.sendCount] = offset;
    this.sendValues[this.sendCount++] = value;
  }

  addRead(offset: Datum, value: Datum): void {
    this.readOffsets[this.readCount] = offset;
    this.readValues[this.readCount++] = value;
  }

  /** Gives the reads since the last batch their key. */
  endBatch(key: Datum): void {
    this.batchKeys[this.batchCount] = key;
    this.batchEnds[this.batchCount++] = this.readCount;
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
      for (const record of records) {
        if (!isList(record) || record.length !== 2) {
          throw new Damage(`a polled record must be [offset, value], but is ${show(record)}`);
        }
        this.addRead(record[0], record[1]);
      }
      this.endBatch(key);
    }
  }
}

function notAStep(found: Datum | undefined, what: string): Damage {
  const steps = '["send", key, value] or ["poll"]';
  return new Damage(
    `expected ${what} such as ${steps}, but found ${show(found)}; is this a history of another workload?`,
  );
}
