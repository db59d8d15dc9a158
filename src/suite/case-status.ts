import { effort, type HuntRecord } from "../../reports/hunt/record.js";
import { forbiddenIn } from "../../reports/junit.js";
import { type CaseRecord, plainName } from "../../reports/suite/record.js";
import { counted, listed, number } from "../../reports/words.js";
import type { Ending } from "../core/launch.js";

export type CaseStatus = Pick<CaseRecord, "status" | "message" | "anomalies" | "titles">;

/** `whyStopped` is used if the run was stopped. Only a run that came to its own end with a verdict can pass. */
export function statusOf(
  { result, crash, wasStopped }: Ending,
  expected: readonly string[],
  whyStopped: string,
  definitions: AnomalyDefinitions = {},
): CaseStatus {
  const forbidden = result ? forbiddenIn(result) : [];
  const anomalies = Object.fromEntries(forbidden.map(([name, { count }]) => [name, count]));
  const titles = Object.fromEntries(
    forbidden.flatMap(([name]) => (definitions[name] ? [[name, definitions[name].title]] : [])),
  );
  const named = (name: string) => plainName(name, definitions[name]?.title);
  const found = listed(forbidden.map(([name, { count }]) => `${named(name)} ×${number(count)}`));
  const as = (status: CaseStatus["status"], message: string) => ({ status, message, anomalies, titles });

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
): CaseStatus {
  const anomalies: Record<string, number> = Object.assign(
    {},
    ...(result?.findings ?? []).map((each) => each.anomalies),
  );
  const found = listed(Object.keys(anomalies));
  const as = (status: CaseStatus["status"], message: string) => ({ status, message, anomalies });

  if (expected.length === 0 && result?.valid === false) return as("failed", `Found ${found}.`);
  if (wasStopped) return as("unknown", `Stopped before its end: ${whyStopped}.`);
  if (result === undefined || crash !== undefined) return as("crashed", `The hunt ${crash}`);
  if (result.valid === "unknown") return as("unknown", result.reasons.join(" "));
  if (expected.length === 0) return as("passed", `Nothing found. ${effort(result)}`);
  const present = expected.filter((name) => Object.hasOwn(anomalies, name));
  if (present.length > 0) return as("passed", `Found ${listed(present)}, as expected.`);
  return as(
    "failed",
    `Expected ${listed(expected, "or")}, but the hunt found ${result.valid ? "nothing" : `only ${found}`}.`,
  );
}
