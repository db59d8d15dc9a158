import type { AnomalyDefinitions } from "../../checkers/anomaly.js";
import { effort, type HuntRecord } from "../../reports/hunt/record.js";
import { forbiddenIn } from "../../reports/junit.js";
import type { CaseRecord } from "../../reports/suite/record.js";
import { counted, listed, number, plainName } from "../../reports/words.js";
import type { Ending } from "../core/launch.js";

export type CaseStatus = Pick<CaseRecord, "status" | "message" | "anomalies" | "titles">;

function wording(anomalies: CaseStatus["anomalies"], definitions: AnomalyDefinitions) {
  const titles = Object.fromEntries(Object.keys(anomalies).map((name) => [name, definitions[name]?.title ?? name]));
  return {
    named: (name: string) => plainName(name, definitions[name]?.title),
    as: (status: CaseStatus["status"], message: string): CaseStatus => ({ status, message, anomalies, titles }),
  };
}

/** `whyStopped` is used if the run was stopped. Only a run that came to its own end with a verdict can pass. */
export function statusOf(
  { result, crash, wasStopped }: Ending,
  expected: readonly string[],
  whyStopped: string,
  definitions: AnomalyDefinitions = {},
): CaseStatus {
  const forbidden = result ? forbiddenIn(result) : [];
  const anomalies = Object.fromEntries(forbidden.map(([name, { count }]) => [name, count]));
  const { named, as } = wording(anomalies, definitions);
  const found = listed(forbidden.map(([name, { count }]) => `${named(name)} ×${number(count)}`));

  if (expected.length === 0 && result?.valid === false) return as("failed", `Found ${found}.`);
  if (wasStopped) return as("unknown", `Stopped before its end: ${whyStopped}.`);
  if (result === undefined || crash !== undefined) return as("crashed", `The run ${crash}`);
  if (result.valid === "unknown") return as("unknown", result.reasons.join(" "));
  if (expected.length === 0) {
    const faults = Object.values(result.stats.faults).reduce((sum, count) => sum + count, 0);
    return as("passed", `Valid, with ${counted(result.stats.ops.ok, "ok operation")} and ${counted(faults, "fault")}.`);
  }
  const present = expected.filter((name) => result.anomalies[name] !== undefined);
  if (present.length === 0) {
    return as(
      "failed",
      `Expected ${listed(expected.map(named), "or")}, but ${result.valid ? "the run was valid" : `found only ${found}`}.`,
    );
  }
  // Expecting something harmless, such as G0, must not excuse something that is not.
  if (!result.valid && present.every((name) => result.anomalies[name]?.allowed)) return as("failed", `Found ${found}.`);
  return as("passed", `Found ${listed(present.map(named))}, as expected.`);
}

export function statusOfHunt(
  { result, crash, wasStopped }: Ending<HuntRecord>,
  expected: readonly string[],
  whyStopped: string,
  definitions: AnomalyDefinitions = {},
): CaseStatus {
  const anomalies: Record<string, number> = Object.assign(
    {},
    ...(result?.findings ?? []).map((each) => each.anomalies),
  );
  const { named, as } = wording(anomalies, definitions);
  const found = listed(Object.keys(anomalies).map(named));

  if (expected.length === 0 && result?.valid === false) return as("failed", `Found ${found}.`);
  if (wasStopped) return as("unknown", `Stopped before its end: ${whyStopped}.`);
  if (result === undefined || crash !== undefined) return as("crashed", `The hunt ${crash}`);
  if (result.valid === "unknown") return as("unknown", result.reasons.join(" "));
  if (expected.length === 0) return as("passed", `Nothing found. ${effort(result)}`);
  const present = expected.filter((name) => Object.hasOwn(anomalies, name));
  if (present.length > 0) return as("passed", `Found ${listed(present.map(named))}, as expected.`);
  return as(
    "failed",
    `Expected ${listed(expected.map(named), "or")}, but the hunt found ${result.valid ? "nothing" : `only ${found}`}.`,
  );
}
