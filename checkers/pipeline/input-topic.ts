import { NONE } from "../../src/history/store/columns.js";
import { FAIL, OK } from "../../src/history/timeline.js";
import { Findings } from "../findings.js";
import type { PipelineFacts } from "./facts.js";
import { inputFact, strayClaim } from "./words.js";

/** Every other check takes the input topic as the truth, so a broker that breaks it is blamed first, and alone. */
export function brokenInputs({ history, timeline, knowsInput }: PipelineFacts): Findings {
  const { inputs, strayInputs } = history;
  const findings = new Findings("broken-input", ({ op, otherOp, message }, index) => {
    if (index < strayInputs.length) return strayClaim(history, strayInputs[index], "input");
    const input = history.nameInput(message);
    return {
      sentence:
        otherOp === NONE
          ? `The broker acknowledged ${input}, but the input topic does not hold it.`
          : `The input topic holds ${input}, though its send failed or was aborted.`,
      records: [inputFact(history, message)],
      operations: [
        ["sender", op],
        ["reader", otherOp],
      ],
    };
  });
  for (const { op } of strayInputs) findings.add({ op });
  for (let input = 0; input < inputs.count; input++) {
    const op = inputs.sendOp.cells[input];
    const readOp = inputs.readOp.cells[input];
    const outcome = timeline.ops.outcome[op];
    if (readOp === NONE ? knowsInput && outcome === OK && !history.inputMay.lose : outcome === FAIL) {
      findings.add({ op, otherOp: readOp, message: input });
    }
  }
  return findings;
}

/** What the writer's own settings did to the input topic. That is no fault of the broker's, but it is no truth either. */
export function permittedDamage({ history, timeline, knowsInput }: PipelineFacts): string | undefined {
  const { inputs, repeatedInputs, inputMay } = history;
  if (repeatedInputs.length > 0) return `holds input ${repeatedInputs[0].quotation} twice, as --no-idempotence permits`;
  if (!inputMay.lose || !knowsInput) return undefined;
  const isLost = (op: number, input: number) => timeline.ops.outcome[op] === OK && inputs.readOp.cells[input] === NONE;
  const lost = inputs.sendOp.toArray().findIndex(isLost);
  return lost < 0 ? undefined : `lacks ${history.nameInput(lost)}, as --acks permits`;
}
