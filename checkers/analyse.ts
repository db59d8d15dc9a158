import type { Archive, Source } from "../src/history/read.js";
import { ANOMALY_NAMES, type AnomalyName } from "./catalogue.js";
import type { Judgement } from "./checker.js";
import { evidenceOf, gapsOf } from "./evidence/rules.js";
import { exampleMaker } from "./examples.js";
import type { Findings } from "./findings.js";
import { type Judged, judge } from "./judge.js";
import { type CheckOptions, policyOf } from "./models.js";
import { type Anomaly, type Example, RESULT_VERSION, type Result } from "./result.js";
import { DEFAULT_WORKLOAD } from "./workloads.js";

const FORBIDDEN_EXAMPLES = 10;
const ALLOWED_EXAMPLES = 2;

/** A result together with all that it was made from, for reports. It is not part of the package's interface. */
export interface Analysis extends Pick<Judgement, "timeline" | "queue"> {
  readonly result: Result;
  /** Every finding of each anomaly in the result, in the same order. */
  readonly findings: ReadonlyMap<AnomalyName, Findings>;
  /** `archive.event(i)` fetches any event again. */
  readonly archive: Archive;
  /** Puts any finding into words, with its evidence. */
  example(findings: Findings, index: number): Example;
  /** Lets go of the file. Neither `example` nor `archive.event` works afterwards. */
  close(): void;
}

export async function analyse(source: Source, options: CheckOptions = {}): Promise<Analysis> {
  // A mistyped option should not wait for a large file to be read.
  policyOf(options);
  const judged = await judge(source, options);
  try {
    return conclude(judged);
  } catch (error) {
    judged.archive.close();
    throw error;
  }
}

function conclude({ archive, policy, judgement, notes }: Judged): Analysis {
  const { timeline, queue, stats } = judgement;
  const example = exampleMaker(archive, timeline);
  const place = ({ name }: Findings) => ANOMALY_NAMES.indexOf(name) + (policy.allows(name) ? ANOMALY_NAMES.length : 0);
  const found = judgement.findings.filter(({ count }) => count > 0).sort((a, b) => place(a) - place(b));

  const anomalies: { [name in AnomalyName]?: Anomaly } = {};
  for (const findings of found) {
    const { name, count } = findings;
    const allowed = policy.allows(name);
    const length = Math.min(count, allowed ? ALLOWED_EXAMPLES : FORBIDDEN_EXAMPLES);
    anomalies[name] = { count, allowed, examples: Array.from({ length }, (_, index) => example(findings, index)) };
  }

  const evidence = evidenceOf(archive.header, judgement, policy);
  const gaps = gapsOf(evidence);
  const isProven = found.some(({ name }) => !policy.allows(name));
  const result: Result = {
    version: RESULT_VERSION,
    valid: isProven ? false : gaps.length > 0 ? "unknown" : true,
    model: policy.model,
    workload: archive.header?.workload ?? DEFAULT_WORKLOAD,
    ...(archive.syntax === "objects" ? {} : { file: archive.name }),
    reasons: isProven ? [] : gaps,
    notes: isProven ? [...notes, ...gaps] : notes,
    anomalies,
    evidence,
    stats,
    ...judgement.extras,
  };
  const findings = new Map(found.map((each) => [each.name, each]));
  return { result, findings, timeline, queue, archive, example, close: () => archive.close() };
}
