import { NONE } from "../../src/history/store/columns.js";
import type { AnomalyName } from "../anomaly-name.js";
import { type Claim, Findings } from "../findings.js";
import type { RecordFact } from "../result.js";
import type { PipelineHistory, Stray } from "./history.js";

const IDS_QUOTED = 12;

/** An input, an output and an earlier output, as rows of the tables. The outputs may be NONE. */
export interface Case {
  readonly input: number;
  readonly output: number;
  readonly earlier: number;
}

/** The findings of one anomaly. A record's `key` in the evidence is its partition. */
export class Cases {
  readonly findings: Findings;

  constructor(
    name: AnomalyName,
    private readonly history: PipelineHistory,
    say: (found: Case, index: number) => string,
  ) {
    this.findings = new Findings(name, ({ message: input, record: output, otherRecord: earlier }, index) => {
      const { inputs, outputs, keys } = history;
      const read = [earlier, output].filter((row) => row !== NONE);
      const readers = new Set(read.map((row) => outputs.readOp.cells[row]));
      return {
        sentence: say({ input, output, earlier }, index),
        key: keys[inputs.key.cells[input]],
        records: [inputFact(history, input), ...read.map((row) => outputFact(history, row, input))],
        operations: [["sender", inputs.sendOp.cells[input]], ...[...readers].map((op) => ["reader", op] as const)],
      };
    });
  }

  add(input: number, output = NONE, earlier = NONE): void {
    const { inputs, outputs } = this.history;
    this.findings.add({
      op: inputs.sendOp.cells[input],
      otherOp: output === NONE ? NONE : outputs.readOp.cells[output],
      key: inputs.key.cells[input],
      message: input,
      record: output,
      otherRecord: earlier,
    });
  }
}

export function placeInput(history: PipelineHistory, input: number): string {
  const { partition, offset } = history.inputs;
  return history.placeAt("input", { partition: partition.cells[input], offset: offset.cells[input] });
}

export function placeOutput(history: PipelineHistory, output: number): string {
  const { partition, offset } = history.outputs;
  return history.placeAt("output", { partition: partition.cells[output], offset: offset.cells[output] });
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function strayClaim(history: PipelineHistory, stray: Stray, topic: "input" | "output"): Claim {
  const { op, partition, offset, quotation, flaw } = stray;
  return {
    sentence: `${capitalised(history.placeAt(topic, stray))} holds ${quotation}, but ${flaw}.`,
    records: [{ role: topic, key: partition, offset, value: quotation }],
    operations: [["reader", op]],
  };
}

export function inputFact({ inputs, keys }: PipelineHistory, row: number): RecordFact {
  const { partition, offset, key, amount, time, readOp } = inputs;
  return {
    role: "input",
    key: partition.cells[row],
    offset: readOp.cells[row] === NONE ? null : offset.cells[row],
    value: { id: inputs.idOf(row), key: keys[key.cells[row]], amount: amount.cells[row], time: time.cells[row] },
  };
}

function outputFact({ inputs, outputs }: PipelineHistory, row: number, cited: number): RecordFact {
  const covers = outputs.covers(row);
  const quoted = [...covers.subarray(0, IDS_QUOTED)];
  if (covers.indexOf(cited) >= IDS_QUOTED) quoted[IDS_QUOTED - 1] = cited;
  const ids = quoted.map((input) => inputs.idOf(input));
  const numbers = { start: outputs.start.cells[row], count: outputs.total.cells[row], sum: outputs.sum.cells[row] };
  const given = Object.entries(numbers).filter(([, number]) => !Number.isNaN(number));
  return {
    role: "output",
    key: outputs.partition.cells[row],
    offset: outputs.offset.cells[row],
    value: { ids, ...Object.fromEntries(given), ...(outputs.isLate(row) && { late: true }) },
  };
}
