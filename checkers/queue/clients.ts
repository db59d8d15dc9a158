import type { Assignment, QueueHistory } from "../../src/history/queue/history.js";
import { NONE, noRows } from "../../src/history/store/columns.js";
import { OK } from "../../src/history/timeline.js";

/** Follows each client through the history. */
export class Clients {
  /** Every operation, each client's together and in order. A client starts where `ops.previous` is NONE. */
  readonly order: Int32Array;
  /** By operation, the client's last `ok` assign or subscribe up to and including it, or NONE. */
  readonly assigner: Int32Array;

  constructor(private readonly history: QueueHistory) {
    const { ops, annotations } = history;
    const next = noRows(ops.count);
    this.assigner = noRows(ops.count);
    for (const op of annotations.assignments.keys()) if (ops.outcome[op] === OK) this.assigner[op] = op;
    for (let op = 0; op < ops.count; op++) {
      const previous = ops.previous[op];
      if (previous === NONE) continue;
      next[previous] = op;
      if (this.assigner[op] === NONE) this.assigner[op] = this.assigner[previous];
    }
    this.order = new Int32Array(ops.count);
    for (let first = 0, place = 0; first < ops.count; first++) {
      if (ops.previous[first] === NONE) for (let op = first; op !== NONE; op = next[op]) this.order[place++] = op;
    }
  }

  assignmentAt(op: number): Assignment | undefined {
    return this.history.annotations.assignments.get(this.assigner[op]);
  }
}
