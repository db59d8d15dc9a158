import { NONE } from "../../src/history/store/columns.js";
import { NEVER, OK } from "../../src/history/timeline.js";
import type { Tries } from "../availability/stretches.js";
import type { PipelineFacts } from "./facts.js";
import { answeredAt } from "./lag.js";

/**
 * The writer's sends, and each committed input's wait for its output. A window's result is late by design, and an
 * output that never came is another anomaly.
 */
export function pipelineTries(facts: PipelineFacts): Tries {
  const { inputs, job, aborts } = facts.history;
  const { ops } = facts.timeline;
  return (take) => {
    const sent = Array.from({ length: inputs.count }, (_, input) => input)
      .filter((input) => inputs.sendOp.cells[input] !== NONE)
      .sort((a, b) => inputs.sendOp.cells[a] - inputs.sendOp.cells[b]);
    let lastOp = NONE;
    for (const input of sent) {
      const op = inputs.sendOp.cells[input];
      const source = inputs.partition.cells[input];
      const worked = aborts.get(op) ?? ops.outcome[op] === OK;
      if (op !== lastOp)
        take({ op, work: "send", worked, ...(worked ? { workedKeys: [source] } : { failedKey: source }) });
      lastOp = op;
      const event = answeredAt(facts, input);
      if (job !== "window" && ops.outcome[op] === OK && event !== NEVER && event > ops.invocation[op])
        take({ op, work: "output", worked: true, answer: { source, event } });
    }
  };
}
