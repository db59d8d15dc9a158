import { junit, type TestCase } from "../junit.js";
import type { Status, SuiteRecord } from "./record.js";

/** A CI server takes `skipped` for green, so it is only for cases that follow one which already made the suite red. */
const KINDS: Record<Exclude<Status, "passed">, NonNullable<TestCase["problem"]>["kind"]> = {
  failed: "failure",
  crashed: "error",
  unknown: "error",
  "not-run": "error",
  skipped: "skipped",
};

/** `outputs` has the end of what each case printed, by name. */
export function junitOfSuite({ name, cases }: SuiteRecord, outputs: ReadonlyMap<string, string>): string {
  return junit(
    name,
    cases.map(({ name, status, message, seconds, command }) => ({
      name,
      seconds,
      problem: status === "passed" ? undefined : { kind: KINDS[status], type: status, message },
      output: `${command}\n\n${outputs.get(name) ?? ""}`,
    })),
  );
}
