import type { CheckerFactory } from "./checker.js";
import { orderingChecker } from "./ordering/checker.js";
import { pipelineChecker } from "./pipeline/checker.js";
import { abortChecker, queueChecker } from "./queue/checker.js";

export const DEFAULT_WORKLOAD = "queue";

/** The checker for each workload that a header may name. */
export const CHECKERS = new Map<string, CheckerFactory>([
  ["queue", queueChecker],
  ["abort", abortChecker],
  ["ordering", orderingChecker],
  ["pipeline", pipelineChecker],
]);
