/** Carries entries from one thread to another as numbers in shared memory, since cloning objects costs more than parsing them. */

import type { Datum, Fields } from "../datum.js";
import type { EntryTaker } from "../entries.js";
import { FlatEvent, NO_FIELDS } from "../queue/flat-event.js";

export const TAPE_CELLS = 2 ** 17;

const TYPES = ["invoke", "ok", "fail", "info"];
const FS = ["txn", "send", "poll"];
/** Stands in place of a flat event's type, for an entry that is carried whole. */
const WHOLE = -1;
const FIXED_CELLS = 11;

/** A cell holds a number from 0 up as itself, or else one of these marks. */
const NULL = -1;
/** The datum is the next of the tape's `others`. */
const OTHER = -2;

/** What goes with a tape's cells. */
export interface TapeContents {
  readonly length: number;
  readonly others: Datum[];
}

export function cellsFor(flat: FlatEvent | undefined): number {
  return FIXED_CELLS + (flat ? flat.end : 0);
}

/** `indexOf` is a call into the engine, where this loop is inlined. */
function placeIn(words: readonly string[], word: Datum | undefined): number {
  let place = words.length - 1;
  while (place > 0 && words[place] !== word) place--;
  return place;
}

export class TapeWriter implements TapeContents {
  length = 0;
  readonly others: Datum[] = [];

  constructor(readonly cells: Float64Array) {}

  writeWhole(entry: Datum, line: number, position: number): void {
    this.start(WHOLE, line, position);
    this.cells[this.length++] = this.cellOf(entry);
  }

  writeFlatEvent(flat: FlatEvent, line: number, position: number): void {
    this.start(placeIn(TYPES, flat.type), line, position);
    const { cells } = this;
    const { cells: steps, end } = flat;
    let at = this.length;
    cells[at++] = placeIn(FS, flat.f);
    cells[at++] = this.cellOf(flat.process as Datum);
    cells[at++] = this.cellOf(flat.time ?? null);
    cells[at++] = flat.fields === NO_FIELDS ? NULL : this.cellOf(flat.fields);
    cells[at++] = flat.pollCount;
    cells[at++] = flat.answeredPollCount;
    cells[at++] = flat.otherEnd;
    cells[at++] = end;
    for (let cell = 0; cell < end; cell++) cells[at++] = steps[cell];
    for (let other = 0; other < flat.otherEnd; other++) this.others.push(flat.others[other]);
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
  private readonly flat = new FlatEvent();

  play(cells: Float64Array, { length, others }: TapeContents, taker: EntryTaker): void {
    const { flat } = this;
    [flat.cells, flat.others, flat.otherEnd] = [cells, others, 0];
    for (let at = 0; at < length; ) {
      const type = cells[at++] | 0;
      this.line = cells[at++] | 0;
      const position = cells[at++];
      if (type === WHOLE) taker.take(this.datum(cells[at++]), this.line, position);
      else {
        taker.takeFlatEvent(this.readFlatEvent(type, at), this.line, position);
        at = flat.end;
      }
    }
  }

  private readFlatEvent(type: number, start: number): FlatEvent {
    const { flat } = this;
    const { cells } = flat;
    let at = start;
    flat.type = TYPES[type];
    flat.f = FS[cells[at++] | 0];
    flat.process = this.datum(cells[at++]);
    flat.time = this.datum(cells[at++]);
    flat.fields = (this.datum(cells[at++]) as Fields | null) ?? NO_FIELDS;
    flat.pollCount = cells[at++] | 0;
    flat.answeredPollCount = cells[at++] | 0;
    flat.firstOther = flat.otherEnd;
    flat.otherEnd += cells[at++] | 0;
    flat.start = at + 1;
    flat.end = flat.start + (cells[at] | 0);
    return flat;
  }

  private datum(cell: number): Datum {
    if (cell >= 0) return cell;
    return cell === NULL ? null : this.flat.others[this.flat.otherEnd++];
  }
}
