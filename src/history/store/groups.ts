import { NONE } from "./columns.js";

/** Row numbers sorted into numbered groups in linear time. Within a group they keep their order. */
export class Groups {
  /** Group `g` is `rows[start[g]]` up to, but not including, `rows[start[g + 1]]`. */
  readonly start: Int32Array;
  readonly rows: Int32Array;

  /** A row whose group is NONE is left out. */
  constructor(groupOfRow: Int32Array, groupCount: number) {
    const start = new Int32Array(groupCount + 2);
    for (let row = 0; row < groupOfRow.length; row++) if (groupOfRow[row] !== NONE) start[groupOfRow[row] + 2]++;
    for (let group = 2; group < start.length; group++) start[group] += start[group - 1];
    this.rows = new Int32Array(start[groupCount + 1]);
    for (let row = 0; row < groupOfRow.length; row++) {
      if (groupOfRow[row] !== NONE) this.rows[start[groupOfRow[row] + 1]++] = row;
    }
    this.start = start.subarray(0, groupCount + 1);
  }

  of(group: number): Int32Array {
    return this.rows.subarray(this.start[group], this.start[group + 1]);
  }
}
