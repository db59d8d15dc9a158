import { NONE, noRows } from "../../src/history/store/columns.js";
import { FAIL } from "../../src/history/timeline.js";
import { Findings } from "../findings.js";
import type { PipelineFacts } from "./facts.js";
import { Cases, placeInput, placeOutput, strayClaim } from "./words.js";

/** Whether each input has its output, once and in order. */

export function missingOutputs({ history, firstOutput, knowsOutput }: PipelineFacts): Findings {
  const { inputs, notOwed } = history;
  const cases = new Cases("missing-output", history, ({ input }) => {
    return `No output covers ${history.nameInput(input)}, which is at ${placeInput(history, input)}.`;
  });
  for (const input of knowsOutput ? inputs.stored.toArray() : []) {
    if (firstOutput[input] === NONE && !notOwed.has(input)) cases.add(input);
  }
  return cases.findings;
}

/** `isUpdate` marks the results of a window that may name again what an earlier result named. */
export function duplicateOutputs({ history, firstOutput }: PipelineFacts, isUpdate: Uint8Array | undefined): Findings {
  const { inputs, outputs } = history;
  const cases = new Cases("duplicate-output", history, ({ input, output, earlier }) =>
    output === earlier
      ? `The output at ${placeOutput(history, output)} names ${history.nameInput(input)} twice.`
      : `Two outputs cover ${history.nameInput(input)}: at ${placeOutput(history, earlier)}, and again at ${placeOutput(history, output)}.`,
  );
  const lastOutput = noRows(inputs.count);
  const isReported = new Uint8Array(inputs.count);
  for (let output = 0; output < outputs.count; output++) {
    for (const input of outputs.covers(output)) {
      const earlier = lastOutput[input];
      lastOutput[input] = output;
      if (earlier === NONE || isReported[input]) continue;
      if (isUpdate?.[output] && earlier !== output && !outputs.isLate(firstOutput[input])) continue;
      isReported[input] = 1;
      cases.add(input, output, earlier);
    }
  }
  return cases.findings;
}

export function abortedOutputs({ history, timeline, firstOutput, knowsInput }: PipelineFacts): Findings {
  const { inputs } = history;
  const cases = new Cases("aborted-output", history, ({ input, output }) => {
    return `The output at ${placeOutput(history, output)} covers ${history.nameInput(input)}, which was never committed.`;
  });
  for (let input = 0; input < inputs.count; input++) {
    if (firstOutput[input] === NONE || inputs.readOp.cells[input] !== NONE) continue;
    if ((knowsInput && history.isReadBack(input)) || timeline.ops.outcome[inputs.sendOp.cells[input]] === FAIL)
      cases.add(input, firstOutput[input]);
  }
  return cases.findings;
}

export function unfoundedOutputs({ history }: PipelineFacts): Findings {
  const { strayOutputs } = history;
  const findings = new Findings("unfounded-output", (_, index) => strayClaim(history, strayOutputs[index], "output"));
  for (const { op } of strayOutputs) findings.add({ op });
  return findings;
}

/** Only an input's first output counts, so that a replay is a duplicate and no more. */
export function reorderedOutputs({ history, firstOutput, scatteredKeys }: PipelineFacts): Findings {
  const { inputs, outputs, keys, job } = history;
  const cases = new Cases("reordered-output", history, ({ input, output, earlier }) => {
    const overtaker = inputs.idOf(outputs.covers(earlier)[0]);
    const places = `${placeOutput(history, output)}, after the other's at offset ${outputs.offset.cells[earlier]}`;
    return `The input topic has ${history.nameInput(input)} before input ${overtaker}, but its output is at ${places}.`;
  });
  const previousInput = noRows(keys.length);
  for (const input of job === "pass-through" || job === "keyed" ? inputs.stored.toArray() : []) {
    const key = inputs.key.cells[input];
    if (firstOutput[input] === NONE || scatteredKeys.has(key)) continue;
    const previous = previousInput[key];
    if (previous !== NONE && firstOutput[previous] > firstOutput[input]) {
      cases.add(previous, firstOutput[previous], firstOutput[input]);
    }
    previousInput[key] = input;
  }
  return cases.findings;
}
