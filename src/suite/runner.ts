import { existsSync } from "node:fs";
import { join } from "node:path";
import { HUNT_FILE, type HuntRecord } from "../../reports/hunt/record.js";
import { type Change, changesSince } from "../../reports/suite/baseline.js";
import { indexPage } from "../../reports/suite/index-page.js";
import { junitOfSuite } from "../../reports/suite/junit.js";
import { markdown } from "../../reports/suite/markdown.js";
import { type CaseRecord, SUITE_FORMAT, SUITE_VERSION, type SuiteRecord } from "../../reports/suite/record.js";
import { type Ending, launch, launchCommand, OUTPUT_FILE } from "../core/launch.js";
import { save } from "../core/save.js";
import { messageOf } from "../env/errors.js";
import { RECORD_FILE } from "./baseline.js";
import { statusOf, statusOfHunt } from "./case-status.js";
import type { Case, Suite } from "./file.js";

export interface SuiteSetting {
  readonly outDir: string;
  readonly shard: string | undefined;
  readonly failFast: boolean;
  readonly baseline: readonly CaseRecord[] | undefined;
  /** Its reason ends the sentence "Stopped before its end: …". */
  readonly stop: AbortSignal;
  onStart(each: Case, index: number): void;
  onEnd(record: CaseRecord): void;
}

export interface SuiteOutcome {
  readonly record: SuiteRecord;
  readonly changes: readonly Change[] | undefined;
}

/** One case at a time, since runs that share a machine starve each other into time-outs. */
export async function runSuite({ name, cases }: Suite, setting: SuiteSetting): Promise<SuiteOutcome> {
  const { outDir, shard, failFast, baseline, stop } = setting;
  const records = cases.map((each) => unrun(each, "not-run", "The suite ended before this case did."));
  const startedAt = `${new Date().toISOString().slice(0, 19)}Z`;
  const record: SuiteRecord = { format: SUITE_FORMAT, version: SUITE_VERSION, name, shard, startedAt, cases: records };
  const outputs = new Map<string, string>();

  /** Called before each case too, so that a suite which is killed leaves files that are true, and not green. */
  function publish(): SuiteOutcome {
    const changes = baseline && changesSince(baseline, record);
    save(join(outDir, RECORD_FILE), `${JSON.stringify(record, null, 2)}\n`);
    save(join(outDir, "junit.xml"), junitOfSuite(record, outputs));
    save(join(outDir, "summary.md"), markdown(record, changes));
    save(join(outDir, "index.html"), indexPage(record, changes));
    return { record, changes };
  }

  let hasFailed = false;
  for (const [index, each] of cases.entries()) {
    if (stop.aborted) records[index] = unrun(each, "not-run", `Not started: ${stop.reason}.`);
    else if (failFast && hasFailed)
      records[index] = unrun(each, "skipped", "Not started, as an earlier case did not pass.");
    else {
      publish();
      setting.onStart(each, index);
      const folder = `cases/${String(index + 1).padStart(2, "0")}-${slug(each.name)}`;
      const [done, output] = await runCase(each, outDir, folder, stop);
      records[index] = done;
      outputs.set(each.name, output);
      hasFailed ||= done.status !== "passed";
    }
    setting.onEnd(records[index]);
  }
  return publish();
}

function unrun({ name, request, expected }: Case, status: CaseRecord["status"], message: string): CaseRecord {
  return { name, status, message, seconds: 0, command: request.command, expected: [...expected], anomalies: {} };
}

async function runCase(each: Case, outDir: string, folder: string, stop: AbortSignal): Promise<[CaseRecord, string]> {
  const startedMs = performance.now();
  const timeout = new AbortController();
  const timer = setTimeout(
    () => timeout.abort(`its timeout of ${each.timeoutSeconds} s ran out`),
    each.timeoutSeconds * 1000,
  );
  const either = AbortSignal.any([stop, timeout.signal]);
  const { status, output } = await perform(each, join(outDir, folder), either);
  clearTimeout(timer);
  const ifThere = (file: string) => (existsSync(join(outDir, folder, file)) ? `${folder}/${file}` : undefined);
  const record = {
    ...unrun(each, "not-run", ""),
    ...status,
    seconds: Math.round(performance.now() - startedMs) / 1000,
    report: ifThere("report.html"),
    output: ifThere(OUTPUT_FILE),
  };
  return [record, output];
}

async function perform({ request, huntArgs, expected, definitions }: Case, folder: string, stop: AbortSignal) {
  const unmade = (error: unknown): Ending<never> => ({
    crash: `could not be made: ${messageOf(error)}`,
    wasStopped: false,
    output: "",
  });
  if (huntArgs) {
    const ending = await launchCommand<HuntRecord>(["hunt", ...huntArgs], HUNT_FILE, folder, stop).catch(unmade);
    return { status: statusOfHunt(ending, expected, stop.reason, definitions), output: ending.output };
  }
  const ending = await launch(request, folder, stop).catch(unmade);
  return { status: statusOf(ending, expected, stop.reason, definitions), output: ending.output };
}

/** Safe as a file name and in a link. */
export function slug(name: string): string {
  return (
    name
      .replace(/[^A-Za-z0-9]+/g, "-")
      .slice(0, 80)
      .replace(/^-|-$/g, "") || "unnamed"
  );
}
