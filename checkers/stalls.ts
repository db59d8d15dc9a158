import type { Archive } from "../src/history/read.js";
import { FAIL, type Timeline } from "../src/history/timeline.js";
import { Findings } from "./findings.js";

/** `op` is a recovery check that failed. */
export function stalls({ ops, fs, events }: Timeline, archive: Archive): Findings {
  const found = new Findings("stalled", ({ op }) => {
    const { via } = archive.event(ops.invocation[op]);
    const through = typeof via === "string" ? ` through ${via}` : "";
    return {
      sentence: `After the faults were healed and the recovery time had passed, a fresh client could still not send and poll${through} (line ${events.line[ops.completion[op]]}).`,
      ...(typeof via === "string" && { via }),
      operations: [["recovery check", op]],
    };
  });
  const recover = fs.indexOf("recover");
  for (let op = 0; op < ops.count; op++) if (ops.f[op] === recover && ops.outcome[op] === FAIL) found.add({ op });
  return found;
}
