import { IntColumn, NONE } from "../src/history/store/columns.js";
import type { Facts } from "./result.js";

/**
 * One occurrence of an anomaly, as row numbers in the history's tables, each NONE where it does not apply.
 * Each checker says what they mean for its anomalies.
 */
export interface Finding {
  /** The operation at which the anomaly shows. */
  readonly op: number;
  readonly otherOp: number;
  readonly key: number;
  readonly message: number;
  readonly record: number;
  readonly otherRecord: number;
}

/** A finding in words, before its operations are fetched from the file. */
export interface Claim extends Facts {
  readonly sentence: string;
  readonly operations: readonly (readonly [role: string, op: number])[];
}

const WIDTH = 6;

/** Every occurrence of one anomaly. Millions fit, since each is put into words only when it is asked for. */
export class Findings {
  private readonly cells = new IntColumn();

  constructor(
    readonly name: string,
    private readonly describe: (finding: Finding, index: number) => Claim,
  ) {}

  get count(): number {
    return this.cells.length / WIDTH;
  }

  add(finding: Partial<Finding>): void {
    const { cells } = this;
    cells.push(finding.op ?? NONE);
    cells.push(finding.otherOp ?? NONE);
    cells.push(finding.key ?? NONE);
    cells.push(finding.message ?? NONE);
    cells.push(finding.record ?? NONE);
    cells.push(finding.otherRecord ?? NONE);
  }

  at(index: number): Finding {
    const { cells } = this.cells;
    const row = index * WIDTH;
    return {
      op: cells[row],
      otherOp: cells[row + 1],
      key: cells[row + 2],
      message: cells[row + 3],
      record: cells[row + 4],
      otherRecord: cells[row + 5],
    };
  }

  claim(index: number): Claim {
    return this.describe(this.at(index), index);
  }
}
