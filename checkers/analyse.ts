import { Damage, show } from "../src/history/datum.js";
import { historyFiles } from "../src/history/directory.js";
import type { Header } from "../src/history/event.js";
import { type Archive, HistoryError, readHistory, type Source } from "../src/history/read.js";
import { ANOMALY_NAMES, type AnomalyName } from "./catalogue.js";
import type { Checker, Doubt, Judgement } from "./checker.js";
import { exampleMaker } from "./evidence.js";
import type { Findings } from "./findings.js";
import { type CheckOptions, isModelName, MODEL_NAMES, type Policy, policyOf } from "./models.js";
import { type Anomaly, type Example, RESULT_VERSION, type Result } from "./result.js";
import { CHECKERS, DEFAULT_WORKLOAD } from "./workloads.js";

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

interface Judged {
  readonly archive: Archive;
  readonly judgement: Judgement;
  readonly notes: readonly string[];
}

export async function analyse(source: Source, options: CheckOptions = {}): Promise<Analysis> {
  // A mistyped option should not wait for a large file to be read.
  policyOf(options);
  const judged = typeof source === "string" ? await judgeBest(historyFiles(source)) : await judge(source);
  try {
    const model = options.model ?? (judged.archive.header?.options.model as string | undefined);
    return conclude(judged, policyOf({ ...options, model }));
  } catch (error) {
    judged.archive.close();
    throw error;
  }
}

/** The file that `analyse` would check for a path. */
export async function wholeHistoryFile(path: string): Promise<string> {
  const files = historyFiles(path);
  if (files.length === 1) return files[0];
  const { archive } = await judgeBest(files);
  archive.close();
  return archive.name;
}

function checkerFor(header: Header | undefined): Checker {
  const factory = CHECKERS.get(header?.workload ?? DEFAULT_WORKLOAD);
  if (factory === undefined) {
    throw new Damage(
      `there is no checker for the workload ${show(header?.workload)}, only ${[...CHECKERS.keys()].join(", ")}`,
    );
  }
  const model = header?.options.model;
  if (model !== undefined && !isModelName(model)) {
    throw new Damage(`the header's model is ${show(model)}, which is none of ${MODEL_NAMES.join(", ")}`);
  }
  return factory(header);
}

async function judge(source: Source): Promise<Judged> {
  const { archive, sink } = await readHistory(source, checkerFor);
  try {
    const { cutOffLine } = archive;
    const notes =
      cutOffLine === undefined ? [] : [`The history is cut off at line ${cutOffLine}; all before it was checked.`];
    return { archive, judgement: sink.judge(archive), notes };
  } catch (error) {
    archive.close();
    throw error;
  }
}

/** Of several copies of one history, takes the first that is whole, or else the first that can be read at all. */
async function judgeBest([file, ...others]: readonly string[]): Promise<Judged> {
  if (others.length === 0) return judge(file);
  const first = await judge(file).catch(keepHistoryError);
  if (isWhole(first)) return first as Judged;
  const other = await judgeBest(others).catch(keepHistoryError);
  if (other instanceof HistoryError || !(isWhole(other) || first instanceof HistoryError)) {
    if (!(other instanceof HistoryError)) other.archive.close();
    if (first instanceof HistoryError) throw first;
    return first;
  }
  if (!(first instanceof HistoryError)) first.archive.close();
  const flaw = first instanceof HistoryError ? `cannot be read (${first.message})` : "lacks part of the history";
  return { ...other, notes: [`${file} ${flaw}, so ${other.archive.name} was checked instead.`, ...other.notes] };
}

function isWhole(attempt: Judged | HistoryError): boolean {
  return !(attempt instanceof HistoryError) && !attempt.judgement.isDamaged && attempt.archive.cutOffLine === undefined;
}

function keepHistoryError(error: unknown): HistoryError {
  if (error instanceof HistoryError) return error;
  throw error;
}

function conclude({ archive, judgement, notes }: Judged, policy: Policy): Analysis {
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

  const doubts = [...judgement.doubts, ...faultDoubts(archive.header, judgement)]
    .filter(({ about }) => about === undefined || !policy.allows(about))
    .map(({ reason }) => reason);
  const isProven = found.some(({ name }) => !policy.allows(name));
  const result: Result = {
    version: RESULT_VERSION,
    valid: isProven ? false : doubts.length > 0 ? "unknown" : true,
    model: policy.model,
    workload: archive.header?.workload ?? DEFAULT_WORKLOAD,
    ...(archive.syntax === "objects" ? {} : { file: archive.name }),
    reasons: isProven ? [] : doubts,
    notes: isProven ? [...notes, ...doubts] : notes,
    anomalies,
    stats,
    ...judgement.extras,
  };
  const findings = new Map(found.map((each) => [each.name, each]));
  return { result, findings, timeline, queue, archive, example, close: () => archive.close() };
}

function faultDoubts(header: Header | undefined, { stats }: Judgement): Doubt[] {
  return (header?.faults ?? [])
    .filter((kind) => !Object.hasOwn(stats.faults, kind))
    .map((kind) => ({
      reason: `The ${kind} fault was asked for but never took effect. See the nemesis's errors in the history, or run for longer.`,
    }));
}
