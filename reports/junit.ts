/** JUnit XML, kept to the elements and attributes that both Jenkins and GitLab read. */

import type { Anomaly, Result } from "../checkers/result.js";
import { type Markup, xml } from "./markup.js";
import { summarise } from "./terminal.js";
import { type Judges, judgeOf } from "./view.js";
import { counted } from "./words.js";

export interface TestCase {
  readonly name: string;
  readonly seconds: number;
  readonly problem?: {
    readonly kind: "failure" | "error" | "skipped";
    readonly type: string;
    readonly message: string;
  };
  readonly output: string;
}

export function junit(suiteName: string, cases: readonly TestCase[]): string {
  const count = (kind: string) => cases.filter(({ problem }) => problem?.kind === kind).length;
  const seconds = cases.reduce((sum, each) => sum + each.seconds, 0).toFixed(3);
  const totals = xml`name="${suiteName}" tests="${cases.length}" failures="${count("failure")}" errors="${count("error")}" time="${seconds}"`;
  return xml`<?xml version="1.0" encoding="UTF-8"?>
<testsuites ${totals}>
  <testsuite ${totals} skipped="${count("skipped")}">
${cases.map((each) => testCase(suiteName, each))}  </testsuite>
</testsuites>
`.text;
}

function testCase(suiteName: string, { name, seconds, problem, output }: TestCase): Markup {
  // Jenkins takes what precedes the last dot of a class name for a package.
  const className = `weirtest.${suiteName.replaceAll(".", "_")}`;
  let body = xml`<system-out>${output}</system-out>`;
  if (problem?.kind === "skipped") body = xml`<skipped message="${problem.message}"/>`;
  else if (problem) {
    // GitLab shows an element's text and not its message.
    body = xml`<${problem.kind} type="${problem.type}" message="${problem.message}">${problem.message}\n\n${output}</${problem.kind}>`;
  }
  return xml`    <testcase classname="${className}" name="${name}" time="${seconds.toFixed(3)}">
      ${body}
    </testcase>
`;
}

export function forbiddenIn({ anomalies }: Result): [string, Anomaly][] {
  return Object.entries(anomalies).filter(([, { allowed }]) => !allowed);
}

/** One test, whose name does not depend on the verdict, so that a CI server can follow it from build to build. */
export async function junitOfRun(result: Result, judges: Judges): Promise<string> {
  const { anomalies } = judgeOf(result, judges).checker;
  const found = forbiddenIn(result).map(([name, { count }]) => `${name} (${counted(count, anomalies[name].unit)})`);
  let problem: TestCase["problem"];
  if (result.valid === false) problem = { kind: "failure", type: "invalid", message: found.join(", ") };
  if (result.valid === "unknown") problem = { kind: "error", type: "unknown", message: result.reasons.join(" ") };
  const seconds = (result.stats.timing?.durationMs ?? 0) / 1000;
  const name = `${result.workload} history meets the ${result.model} model`;
  return junit(result.workload, [{ name, seconds, problem, output: await summarise(result, judges) }]);
}
