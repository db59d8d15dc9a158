/** How much a history could have shown, which is what a pass is worth. */

import type { Analysis } from "../../checkers/analyse.js";
import { markedReads, seekingAssigns } from "../../checkers/queue/final-reads.js";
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
export function uncheckedIn({ analysis: { result }, axis }: Story): string[] {
  return [
    ...result.evidence.checks.filter(({ judged }) => judged === 0).map(({ name, whyNone }) => `${name}: ${whyNone}.`),
    ...(axis.unit === "line" ? ["Latency, throughput and lag: the history has no times."] : []),
  ];
}
