import { FloatColumn, IntColumn, NONE } from "../../src/history/store/columns.js";
import { PairIndex } from "../../src/history/store/pair-index.js";

/** One row for each id that the history mentions. */
export class Inputs {
  /** NONE for an id that nobody has sent. */
  readonly sendOp = new IntColumn();
  readonly key = new IntColumn();
  readonly amount = new FloatColumn();
  readonly time = new FloatColumn();
  readonly partition = new IntColumn();
  /** The read that found it in the input topic, or NONE. */
  readonly readOp = new IntColumn();
  readonly offset = new FloatColumn();
  /** The rows that the input topic holds. Those of a partition, and so of a key, are in its order. */
  readonly stored = new IntColumn();
  private readonly ids = new PairIndex();

  get count(): number {
    return this.sendOp.length;
  }

  rowOf(id: number): number {
    const row = this.ids.id(0, id);
    if (row < this.count) return row;
    for (const column of [this.sendOp, this.key, this.partition, this.readOp]) column.push(NONE);
    for (const column of [this.amount, this.time, this.offset]) column.push(Number.NaN);
    return row;
  }

  /** NONE for an id that nobody has sent. */
  find(id: number): number {
    const row = this.rowOf(id);
    return this.sendOp.cells[row] === NONE ? NONE : row;
  }

  idOf(row: number): number {
    return this.ids.second.cells[row];
  }
}

/** An output that keeps to the contract. What its job's outputs lack is NaN. */
export interface Output {
  readonly key: number;
  /** Rows of `Inputs`. */
  readonly covers: readonly number[];
  readonly isLate: boolean;
  readonly start: number;
  readonly count: number;
  readonly sum: number;
}

/** Where a record was read. */
export interface Place {
  readonly op: number;
  readonly partition: number;
  readonly offset: number;
}

/** One row for each sound output, in the order of reading. */
export class Outputs {
  readonly readOp = new IntColumn();
  readonly partition = new IntColumn();
  readonly offset = new FloatColumn();
  readonly key = new IntColumn();
  readonly start = new FloatColumn();
  readonly total = new FloatColumn();
  readonly sum = new FloatColumn();
  /** For a late one, the latest event time that had been sent when it was read. NaN for the others. */
  readonly lateAt = new FloatColumn();
  private readonly covered = new IntColumn();
  private readonly coveredEnd = new IntColumn();

  get count(): number {
    return this.readOp.length;
  }

  add({ op, partition, offset }: Place, output: Output, latestTime: number): void {
    this.readOp.push(op);
    this.partition.push(partition);
    this.offset.push(offset);
    this.key.push(output.key);
    this.start.push(output.start);
    this.total.push(output.count);
    this.sum.push(output.sum);
    this.lateAt.push(output.isLate ? latestTime : Number.NaN);
    for (const input of output.covers) this.covered.push(input);
    this.coveredEnd.push(this.covered.length);
  }

  covers(row: number): Int32Array {
    const ends = this.coveredEnd.cells;
    return this.covered.cells.subarray(row === 0 ? 0 : ends[row - 1], ends[row]);
  }

  isLate(row: number): boolean {
    return !Number.isNaN(this.lateAt.cells[row]);
  }
}
