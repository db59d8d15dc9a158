import { plainText } from "../../reports/plain-text.js";
import { counted, listed } from "../../reports/words.js";
import { CALLS, type Call } from "./rule.js";
import type { Finding } from "./runner.js";

const CALL_WIDTH = Math.max(...CALLS.map(({ length }) => length));

export function brokenCalls(findings: readonly Finding[]): Call[] {
  return CALLS.filter((call) => findings.some((each) => each.call === call && each.outcome === "broken"));
}

function row(call: Call, findings: readonly Finding[]): string[] {
  const own = findings.filter((each) => each.call === call);
  const words = { kept: "kept", broken: "broken", unjudged: "not judged", skipped: "not tried" };
  const counts = Object.entries(words).flatMap(([outcome, word]) => {
    const { length } = own.filter((each) => each.outcome === outcome);
    return length > 0 ? `${length} ${word}` : [];
  });
  return own.length > 0 ? [`  ${call.padEnd(CALL_WIDTH)}  ${counts.join(", ")}`] : [];
}

function reasons(findings: readonly Finding[], outcome: "unjudged" | "skipped", heading: string): string[] {
  const details = findings.flatMap((each) => (each.outcome === outcome ? each.detail : []));
  const count = (detail: string): string => counted(details.filter((each) => each === detail).length, "rule");
  return [...new Set(details)].map((detail) => `${heading}: ${count(detail)}, as ${detail}.`);
}

export function summaryOf(client: string, findings: readonly Finding[]): string {
  const calls = brokenCalls(findings);
  const kept = findings.filter(({ outcome }) => outcome === "kept").length;
  const breaches = new Map<string, string>();
  for (const each of findings) {
    const rule = `${each.call} must ${each.must}.`;
    if (each.outcome === "broken" && !breaches.has(rule)) breaches.set(rule, each.detail);
  }
  const paragraphs = [
    [
      calls.length > 0
        ? `DOES NOT CONFORM: ${client} breaks ${counted(breaches.size, "rule")}, of ${listed(calls)}.`
        : `CONFORMS: ${client} keeps ${counted(kept, "rule")} of the client protocol, and breaks none.`,
    ],
    ...[...breaches].map(([rule, detail]) => [rule, ...`But ${detail}`.split("\n").map((line) => `  ${line}`)]),
    CALLS.flatMap((call) => row(call, findings)),
    [...reasons(findings, "unjudged", "Not judged"), ...reasons(findings, "skipped", "Not tried")],
  ];
  const text = paragraphs.filter(({ length }) => length > 0).map((lines) => lines.map(plainText).join("\n"));
  return `${text.join("\n\n")}\n`;
}
