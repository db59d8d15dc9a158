import type { Checker } from "../checker.js";
import { QueueChecker } from "../queue/checker.js";
import { abortTable } from "./table.js";

/** The workload does not rewind after an abort: where its consumers go next is what it measures. */
export function abortChecker(): Checker {
  return new QueueChecker({
    whyJumpsPass: "the abort workload measures them and does not judge them",
    extras: (facts, clients) => ({ aborts: abortTable(facts, clients) }),
  });
}
