/** How much a history could have shown, which is what a pass is worth. */

import type { Analysis } from "../../checkers/analyse.js";
import type { PipelineSummary } from "../../checkers/pipeline/summary.js";
import type { QueueFacts } from "../../checkers/queue/facts.js";
import { markedReads, seekingAssigns } from "../../checkers/queue/final-reads.js";
import { FAIL } from "../../src/history/timeline.js";
import { counted, someOf } from "../words.js";
import type { Story } from "./story.js";

/** How the ordering and pipeline workloads end a final read. */
const FINAL_READ_ENDS = ["end-receiving", "end-input", "end-output"];

export function finalReadsOf({ queue, result }: Analysis): { figure: string; remark: string } {
  const reads = queue ? markedReads(queue).filter(({ state }) => state !== "replaced") : [];
  if (reads.length > 0) {
    const finished = reads.filter(({ state }) => state === "finished");
    const nodes = [...new Set(finished.flatMap(({ via }) => via ?? []))];
    const through = nodes.length > 0 ? `, through ${someOf(nodes, 3)}` : "";
    const remark = finished.length > 0 ? `read their keys to the end${through}` : "none reached the end of its keys";
    return { figure: `${finished.length} of ${reads.length}`, remark };
  }
  const ends = FINAL_READ_ENDS.flatMap((f) => result.stats.opsByF[f] ?? []);
  const finished = ends.reduce((sum, { ok }) => sum + ok, 0);
  const tried = ends.reduce((sum, { ok, fail, info }) => sum + ok + fail + info, 0);
  if (tried > 0) {
    return {
      figure: `${finished} of ${tried}`,
      remark: result.ordering ? "peers received until nothing was left" : "read their topics to the end",
    };
  }
  const seeks = queue && queue.header === undefined ? seekingAssigns(queue).size : 0;
  if (seeks === 0) return { figure: "none", remark: "nothing read the log back at the end" };
  return { figure: "not recorded", remark: `${counted(seeks, "reader")} started again from the beginning` };
}

/** The checks for which the history holds nothing to judge, each with the reason. */
export function uncheckedIn({ analysis: { queue, result }, axis }: Story): string[] {
  const gaps: Gap[] = [
    ...(queue ? queueGaps(queue, result.workload) : []),
    [!Object.hasOwn(result.stats.opsByF, "recover"), "Recovery after the faults: the history has no recovery check."],
    ...(result.pipeline ? pipelineGaps(result.pipeline) : []),
    [result.ordering?.register.readings === 0, "Lost updates and siblings: no peer read its register."],
    [axis.unit === "line", "Latency, throughput and lag: the history has no times."],
  ];
  return gaps.filter(([isMissing]) => isMissing).map(([, text]) => text);
}

type Gap = readonly [isMissing: boolean, text: string];

function pipelineGaps({ job }: PipelineSummary): Gap[] {
  return [
    [job === "pass-through", "Wrong state: the pass-through job keeps none."],
    [job !== "window", `Wrong and repeated windows: the ${job} job has none.`],
    [job === "window" || job === "salted", `Outputs out of order: the ${job} job promises no order.`],
  ];
}

function queueGaps(facts: QueueFacts, workload: string): Gap[] {
  const { annotations, ops, steps } = facts;
  const sendsOf = (op: number) => steps.sendStart[op + 1] - steps.sendStart[op];
  const subscribes = [...annotations.assignments.values()].some((assignment) => assignment.subscribes);
  return [
    [
      !markedReads(facts).some(({ state }) => state === "finished"),
      "Records missing from a final read: no final read is marked as finished.",
    ],
    [
      annotations.commits.count === 0 || annotations.committedOffsets.length === 0,
      "Lost and aborted offset commits: no group's offsets were both committed and read back.",
    ],
    [
      !facts.isTransactional || !ops.outcome.some((_, op) => sendsOf(op) > 1),
      "Torn transactions: no transaction sent more than one record.",
    ],
    [
      !ops.outcome.some((outcome, op) => outcome === FAIL && sendsOf(op) > 0),
      "Aborted reads: no send failed or aborted.",
    ],
    [
      workload === "abort",
      "Skips and rewinds between polls: the abort workload measures them and does not judge them.",
    ],
    [
      subscribes && facts.header === undefined && !annotations.hasRebalanceLog,
      "Skips and rewinds between the polls of subscribed consumers: the history does not log rebalances.",
    ],
  ];
}
