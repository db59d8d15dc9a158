/** Growable typed arrays. Two classes rather than one generic, so that each `push` sees one kind of array. */

const FIRST_CAPACITY = 16;
const GROWTH = 4;
const LONG = 2 ** 16;
const ROOM_WHEN_LONG = 2 ** 22;

/** Room that is never written to takes no memory, so large steps cost little and save copying. */
function capacityAfter(length: number): number {
  return Math.max(length * GROWTH, length < LONG ? 0 : ROOM_WHEN_LONG);
}

/** Stands for "no such row" in a column of row numbers. */
export const NONE = -1;

export class IntColumn {
  cells = new Int32Array(FIRST_CAPACITY);
  length = 0;

  /** Returns the new row's number. */
  push(value: number): number {
    if (this.length === this.cells.length) this.grow();
    this.cells[this.length] = value;
    return this.length++;
  }

  toArray(): Int32Array {
    return this.cells.subarray(0, this.length);
  }

  private grow(): void {
    const larger = new Int32Array(capacityAfter(this.length));
    larger.set(this.cells);
    this.cells = larger;
  }
}

/** Holds every integer up to 2^53 exactly, and NaN for "not known". */
export class FloatColumn {
  cells = new Float64Array(FIRST_CAPACITY);
  length = 0;

  push(value: number): number {
    if (this.length === this.cells.length) this.grow();
    this.cells[this.length] = value;
    return this.length++;
  }

  toArray(): Float64Array {
    return this.cells.subarray(0, this.length);
  }

  private grow(): void {
    const larger = new Float64Array(capacityAfter(this.length));
    larger.set(this.cells);
    this.cells = larger;
  }
}

export function noRows(length: number): Int32Array {
  return new Int32Array(length).fill(NONE);
}
