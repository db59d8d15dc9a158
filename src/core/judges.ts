import { ABORT_CHECKER } from "../../checkers/abort/part.js";
import { ORDERING_CHECKER } from "../../checkers/ordering/part.js";
import { PIPELINE_CHECKER } from "../../checkers/pipeline/part.js";
import { QUEUE_CHECKER } from "../../checkers/queue/part.js";
import type { Judge, Judges } from "../../reports/view.js";

export type { Judge, Judges };

/** How the histories of each known workload are checked and shown. */
export async function judgesFor(_pluginFiles: readonly string[]): Promise<Judges> {
  return new Map<string, Judge>([
    ["queue", { checker: QUEUE_CHECKER, view: async () => (await import("../../reports/queue/view.js")).QUEUE_VIEW }],
    ["abort", { checker: ABORT_CHECKER, view: async () => (await import("../../reports/abort/view.js")).ABORT_VIEW }],
    [
      "ordering",
      { checker: ORDERING_CHECKER, view: async () => (await import("../../reports/ordering/view.js")).ORDERING_VIEW },
    ],
    [
      "pipeline",
      { checker: PIPELINE_CHECKER, view: async () => (await import("../../reports/pipeline/view.js")).PIPELINE_VIEW },
    ],
  ]);
}
