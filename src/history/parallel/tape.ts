/** Carries entries from one thread to another as numbers in shared memory, since cloning objects costs more than parsing them. */

import type { Datum, Fields } from "../datum.js";
import type { EntryTaker } from "../entries.js";
import { Draft, NO_FIELDS } from "../queue/draft.js";

export const TAPE_CELLS = 2 ** 17;

const TYPES = ["invoke", "ok", "fail", "info"];
const FS = ["txn", "send", "poll"];
/** Stands in place of a draft's type, for an entry that is carried whole. */
const WHOLE = -1;
const NULL = Number.NEGATIVE_INFINITY;
const FIXED_CELLS = 12;

/** What goes with a tape's cells. A cell that holds NaN stands for the next of `others`. */
export interface Reel {
  readonly length: number;
  readonly others: readonly (Datum | undefined)[];
}

export function cellsFor(draft: Draft | undefined): number {
  return FIXED_CELLS + (draft ? draft.sendCount * 3 + draft.batchCount * 2 + draft.readCount * 2 : 0);
}

export class TapeWriter implements Reel {
  length = 0;
  readonly others: (Datum | undefined)[] = [];

  constructor(readonly cells: Float64Array) {}

  writeWhole(entry: Datum, line: number, position: number): void {
    this.start(WHOLE, line, position);
    this.put(entry);
  }

  writeDraft(draft: Draft, line: number, position: number): void {
    this.start(TYPES.indexOf(draft.type as string), line, position);
    this.put(FS.indexOf(draft.f as string));
    this.put(draft.process);
    this.put(draft.time ?? null);
    this.put(draft.fields === NO_FIELDS ? null : draft.fields);
    this.put(draft.pollCount);
    this.put(draft.answeredPollCount);
    this.put(draft.sendCount);
    for (let send = 0; send < draft.sendCount; send++) {
      this.put(draft.sendKeys[send]);
      this.put(draft.sendOffsets[send]);
      this.put(draft.sendValues[send]);
    }
    this.put(draft.batchCount);
    for (let batch = 0, read = 0; batch < draft.batchCount; batch++) {
      this.put(draft.batchEnds[batch]);
      for (; read < draft.batchEnds[batch]; read++) {
        this.put(draft.readOffsets[read]);
        this.put(draft.readValues[read]);
      }
      this.put(draft.batchKeys[batch]);
    }
  }

  private start(type: number, line: number, position: number): void {
    this.cells[this.length++] = type;
    this.cells[this.length++] = line;
    this.cells[this.length++] = position;
  }

  private put(datum: Datum | undefined): void {
    if (typeof datum === "number" && datum > NULL) this.cells[this.length++] = datum;
    else if (datum === null) this.cells[this.length++] = NULL;
    else {
      this.cells[this.length++] = Number.NaN;
      this.others.push(datum);
    }
  }
}

export class TapeReader {
  /** The line of the entry being played. */
  line = 1;
  private readonly draft = new Draft();
  private cells: Float64Array = new Float64Array(0);
  private others: Reel["others"] = [];
  private cell = 0;
  private other = 0;

  play(cells: Float64Array, { length, others }: Reel, taker: EntryTaker): void {
    [this.cells, this.others, this.cell, this.other] = [cells, others, 0, 0];
    while (this.cell < length) {
      const type = this.integer();
      this.line = this.integer();
      const position = cells[this.cell++];
      if (type === WHOLE) taker.take(this.datum(), this.line, position);
      else taker.takeDraft(this.readDraft(type), this.line, position);
    }
  }

  private readDraft(type: number): Draft {
    const { draft } = this;
    draft.clear();
    draft.type = TYPES[type];
    draft.f = FS[this.integer()];
    draft.process = this.datum();
    draft.time = this.datum();
    draft.fields = (this.datum() as Fields | null) ?? NO_FIELDS;
    draft.pollCount = this.integer();
    draft.answeredPollCount = this.integer();
    for (let sends = this.integer(); sends > 0; sends--) draft.addSend(this.datum(), this.datum(), this.datum());
    for (let batches = this.integer(); batches > 0; batches--) {
      for (const end = this.integer(); draft.readCount < end; ) draft.addRead(this.datum(), this.datum());
      draft.endBatch(this.datum());
    }
    return draft;
  }

  private integer(): number {
    return this.cells[this.cell++] | 0;
  }

  private datum(): Datum {
    const cell = this.cells[this.cell++];
    if (cell > NULL) return cell;
    return cell === NULL ? null : (this.others[this.other++] as Datum);
  }
}
