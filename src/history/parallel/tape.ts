/** Carries entries from one thread to another as numbers in shared memory, since cloning objects costs more than parsing them. */

import type { Datum, Fields } from "../datum.js";
import type { EntryTaker } from "../entries.js";
import { Draft, NO_FIELDS } from "../queue/draft.js";

export const TAPE_CELLS = 2 ** 17;

const TYPES = ["invoke", "ok", "fail", "info"];
const FS = ["txn", "send", "poll"];
/** Stands in place of a draft's type, for an entry that is carried whole. */
const WHOLE = -1;
const FIXED_CELLS = 11;

/** A cell holds a number from 0 up as itself, or else one of these marks. */
const NULL = -1;
/** The datum is the next of the reel's `others`. */
const OTHER = -2;

/** What goes with a tape's cells. */
export interface Reel {
  readonly length: number;
  readonly others: Datum[];
}

export function cellsFor(draft: Draft | undefined): number {
  return FIXED_CELLS + (draft ? draft.end : 0);
}

/** `indexOf` is a call into the engine, where this loop is inlined. */
function placeIn(words: readonly string[], word: Datum | undefined): number {
  let place = words.length - 1;
  while (place > 0 && words[place] !== word) place--;
  return place;
}

export class TapeWriter implements Reel {
  length = 0;
  readonly others: Datum[] = [];

  constructor(readonly cells: Float64Array) {}

  writeWhole(entry: Datum, line: number, position: number): void {
    this.start(WHOLE, line, position);
    this.cells[this.length++] = this.cellOf(entry);
  }

  writeDraft(draft: Draft, line: number, position: number): void {
    this.start(placeIn(TYPES, draft.type), line, position);
    const { cells } = this;
    const { cells: steps, end } = draft;
    let at = this.length;
    cells[at++] = placeIn(FS, draft.f);
    cells[at++] = this.cellOf(draft.process as Datum);
    cells[at++] = this.cellOf(draft.time ?? null);
    cells[at++] = draft.fields === NO_FIELDS ? NULL : this.cellOf(draft.fields);
    cells[at++] = draft.pollCount;
    cells[at++] = draft.answeredPollCount;
    cells[at++] = draft.otherEnd;
    cells[at++] = end;
    for (let cell = 0; cell < end; cell++) cells[at++] = steps[cell];
    for (let other = 0; other < draft.otherEnd; other++) this.others.push(draft.others[other]);
    this.length = at;
  }

  private start(type: number, line: number, position: number): void {
    this.cells[this.length++] = type;
    this.cells[this.length++] = line;
    this.cells[this.length++] = position;
  }

  private cellOf(datum: Datum): number {
    if (typeof datum === "number" && datum >= 0) return datum;
    if (datum === null) return NULL;
    this.others.push(datum);
    return OTHER;
  }
}

export class TapeReader {
  /** The line of the entry being played. */
  line = 1;
  /** Its steps stay on the tape. */
  private readonly draft = new Draft();

  play(cells: Float64Array, { length, others }: Reel, taker: EntryTaker): void {
    const { draft } = this;
    [draft.cells, draft.others, draft.otherEnd] = [cells, others, 0];
    for (let at = 0; at < length; ) {
      const type = cells[at++] | 0;
      this.line = cells[at++] | 0;
      const position = cells[at++];
      if (type === WHOLE) taker.take(this.datum(cells[at++]), this.line, position);
      else {
        taker.takeDraft(this.readDraft(type, at), this.line, position);
        at = draft.end;
      }
    }
  }

  private readDraft(type: number, start: number): Draft {
    const { draft } = this;
    const { cells } = draft;
    let at = start;
    draft.type = TYPES[type];
    draft.f = FS[cells[at++] | 0];
    draft.process = this.datum(cells[at++]);
    draft.time = this.datum(cells[at++]);
    draft.fields = (this.datum(cells[at++]) as Fields | null) ?? NO_FIELDS;
    draft.pollCount = cells[at++] | 0;
    draft.answeredPollCount = cells[at++] | 0;
    draft.firstOther = draft.otherEnd;
    draft.otherEnd += cells[at++] | 0;
    draft.start = at + 1;
    draft.end = draft.start + (cells[at] | 0);
    return draft;
  }

  private datum(cell: number): Datum {
    if (cell >= 0) return cell;
    return cell === NULL ? null : this.draft.others[this.draft.otherEnd++];
  }
}
