import { IntColumn, NONE, noRows } from "../../src/history/store/columns.js";
import { PairIndex } from "../../src/history/store/pair-index.js";
import type { Findings } from "../findings.js";
import type { PipelineFacts } from "./facts.js";
import type { PipelineHistory } from "./history.js";
import { Cases, placeOutput } from "./words.js";

function startOf({ inputs, windowMs }: PipelineHistory, input: number): number {
  const time = inputs.time.cells[input];
  return time - (time % windowMs);
}

/** The input that shows what is wrong with an output, and a clause that says what. */
function flawOf(history: PipelineHistory, output: number): [input: number, clause: string] | undefined {
  const { inputs, outputs, windowMs, latenessMs } = history;
  const covers = outputs.covers(output);
  const [first] = covers;
  if (outputs.isLate(output)) {
    // A watermark cannot be ahead of every event time that was sent.
    const closesAt = startOf(history, first) + windowMs + latenessMs;
    const latest = outputs.lateAt.cells[output];
    if (latest + 1 >= closesAt) return undefined;
    return [
      first,
      `calls ${history.nameInput(first)} late, but its window is open until ${closesAt} and no time after ${latest} had been sent`,
    ];
  }
  const start = outputs.start.cells[output];
  const misplaced = covers.find((input) => startOf(history, input) !== start);
  if (misplaced !== undefined) {
    return [
      misplaced,
      `puts ${history.nameInput(misplaced)}, with the time ${inputs.time.cells[misplaced]}, in the window from ${start}`,
    ];
  }
  const sum = covers.reduce((total, input) => total + inputs.amount.cells[input], 0);
  const [saidCount, saidSum] = [outputs.total.cells[output], outputs.sum.cells[output]];
  if (saidCount === covers.length && saidSum === sum) return undefined;
  return [
    first,
    `has count ${saidCount} and sum ${saidSum}, but the inputs that it names have count ${covers.length} and sum ${sum}`,
  ];
}

export function wrongWindows({ history }: PipelineFacts): Findings {
  const cases = new Cases("wrong-window", history, ({ output }) => {
    return `The output at ${placeOutput(history, output)} ${flawOf(history, output)?.[1]}.`;
  });
  for (let output = 0; output < history.outputs.count; output++) {
    const flaw = flawOf(history, output);
    if (flaw) cases.add(flaw[0], output);
  }
  return cases.findings;
}

/**
 * A window's next result must name all that its last did, and more. One that names nothing new is left to be
 * reported as a duplicate; one that names something new and forgets something old is a repeated window.
 */
export function repeatedWindows({ history, scatteredKeys }: PipelineFacts): {
  findings: Findings;
  isUpdate: Uint8Array;
} {
  const { inputs, outputs } = history;
  const cases = new Cases("repeated-window", history, ({ input, output, earlier }) => {
    const window = `The window from ${outputs.start.cells[output]} fired at ${placeOutput(history, earlier)}`;
    return `${window}, and again at offset ${outputs.offset.cells[output]} with ${history.nameInput(input)}, but without all that it had before.`;
  });
  const isUpdate = new Uint8Array(outputs.count);
  const windows = new PairIndex();
  const lastResult = new IntColumn();
  const lastResultOfInput = noRows(inputs.count);

  for (let output = 0; output < outputs.count; output++) {
    const key = outputs.key.cells[output];
    if (outputs.isLate(output)) continue;
    const window = windows.id(key, outputs.start.cells[output]);
    if (window === lastResult.length) lastResult.push(NONE);
    const earlier = lastResult.cells[window];
    const covers = outputs.covers(output);
    if (scatteredKeys.has(key)) isUpdate[output] = 1;
    else if (earlier !== NONE) {
      const added = covers.filter((input) => lastResultOfInput[input] !== earlier);
      if (added.length > 0) isUpdate[output] = 1;
      if (added.length > 0 && covers.length - added.length < outputs.covers(earlier).length)
        cases.add(added[0], output, earlier);
    }
    lastResult.cells[window] = output;
    for (const input of covers) lastResultOfInput[input] = output;
  }
  return { findings: cases.findings, isUpdate };
}
