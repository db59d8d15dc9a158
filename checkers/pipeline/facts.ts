import { NONE, noRows } from "../../src/history/store/columns.js";
import type { Timeline } from "../../src/history/timeline.js";
import type { PipelineHistory } from "./history.js";

/** What every check of a pipeline starts from. */
export interface PipelineFacts {
  readonly history: PipelineHistory;
  readonly timeline: Timeline;
  /** For each input, the first output that covers it, or NONE. */
  readonly firstOutput: Int32Array;
  /** For each input, the read that first showed an output for it, or NONE. */
  readonly answeredBy: Int32Array;
  /** The keys whose outputs are in several partitions, and so in no order. */
  readonly scatteredKeys: ReadonlySet<number>;
  /** The input topic was read to its end, so it is known what the pipeline was given. */
  readonly knowsInput: boolean;
  /** The pipeline recovered and was flushed, and all its output was read, so what is absent is missing. */
  readonly knowsOutput: boolean;
}

export function deriveFacts(history: PipelineHistory, timeline: Timeline): PipelineFacts {
  const { inputs, outputs, keys, endings } = history;
  const firstOutput = noRows(inputs.count);
  const partitionOfKey = noRows(keys.length);
  const scatteredKeys = new Set<number>();
  for (let output = 0; output < outputs.count; output++) {
    for (const input of outputs.covers(output)) if (firstOutput[input] === NONE) firstOutput[input] = output;
    const key = outputs.key.cells[output];
    if (partitionOfKey[key] === NONE) partitionOfKey[key] = outputs.partition.cells[output];
    else if (partitionOfKey[key] !== outputs.partition.cells[output]) scatteredKeys.add(key);
  }
  const succeeded = (f: string): boolean => endings.get(f)?.isOk === true;
  const knowsInput = succeeded("end-input");
  const knowsOutput =
    knowsInput && ["recover", "end-output"].every(succeeded) && (history.job === "app" || succeeded("flush"));
  const answeredBy = firstOutput.map((output) => (output === NONE ? NONE : outputs.readOp.cells[output]));
  return { history, timeline, answeredBy, firstOutput, scatteredKeys, knowsInput, knowsOutput };
}
