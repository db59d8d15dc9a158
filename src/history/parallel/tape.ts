/** Carries entries from one thread to another as numbers in shared memory, since cloning objects costs more than parsing them. */

import type { Datum, Fields } from "../datum.js";
import type { EntryTaker } from "../entries.js";
import { Draft, NO_FIELDS } from "../queue/draft.js";

export const TAPE_CELLS = 2 ** 18;

const TYPES = ["invoke", "ok", "fail", "info"];
const FS = ["txn", "send", "poll"];
/** Stands in place of a draft's type, for an entry that is carried whole. */
const WHOLE = -1;
const FIXED_ITEMS = 12;

/** A cell holds a small integer as itself, or else one of these marks. */
const NULL = -1;
/** The next two cells are the high and low parts of a larger integer. */
const LARGE = -2;
/** The datum is the next of the reel's `others`. */
const OTHER = -3;
const PART = 2 ** 30;
const MAX_CELLS_AN_ITEM = 3;

/** What goes with a tape's cells. */
export interface Reel {
  readonly length: number;
  readonly others: readonly (Datum | undefined)[];
}

export function cellsFor(draft: Draft | undefined): number {
  const items = FIXED_ITEMS + (draft ? draft.sendCount * 3 + draft.batchCount * 2 + draft.readCount * 2 : 0);
  return items * MAX_CELLS_AN_ITEM;
}

/** `indexOf` is a call into the engine, where this loop is inlined. */
function placeIn(words: readonly string[], word: Datum | undefined): number {
  let place = words.length - 1;
  while (place > 0 && words[place] !== word) place--;
  return place;
}

export class TapeWriter implements Reel {
  length = 0;
  readonly others: (Datum | undefined)[] = [];

  constructor(readonly cells: Int32Array) {}

  writeWhole(entry: Datum, line: number, position: number): void {
    this.start(WHOLE, line, position);
    this.put(entry);
  }

  writeDraft(draft: Draft, line: number, position: number): void {
    this.start(placeIn(TYPES, draft.type), line, position);
    this.put(placeIn(FS, draft.f));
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
    this.put(position);
  }

  private put(datum: Datum | undefined): void {
    if (typeof datum === "number" && (datum & (PART - 1)) === datum) this.cells[this.length++] = datum;
    else if (datum === null) this.cells[this.length++] = NULL;
    else this.putUnusual(datum);
  }

  private putUnusual(datum: Datum | undefined): void {
    if (typeof datum === "number" && Number.isSafeInteger(datum)) {
      this.cells[this.length++] = LARGE;
      this.cells[this.length++] = Math.floor(datum / PART);
      this.cells[this.length++] = datum & (PART - 1);
    } else {
      this.cells[this.length++] = OTHER;
      this.others.push(datum);
    }
  }
}

export class TapeReader {
  /** The line of the entry being played. */
  line = 1;
  private readonly draft = new Draft();
  private cells: Int32Array = new Int32Array(0);
  private others: Reel["others"] = [];
  private cell = 0;
  private other = 0;

  play(cells: Int32Array, { length, others }: Reel, taker: EntryTaker): void {
    [this.cells, this.others, this.cell, this.other] = [cells, others, 0, 0];
    while (this.cell < length) {
      const type = this.integer();
      this.line = this.integer();
      const position = this.datum() as number;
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
    return this.cells[this.cell++];
  }

  private datum(): Datum {
    const cell = this.cells[this.cell++];
    return cell >= 0 ? cell : this.marked(cell);
  }

  private marked(mark: number): Datum {
    if (mark === LARGE) return this.integer() * PART + this.integer();
    return mark === NULL ? null : (this.others[this.other++] as Datum);
  }
}
