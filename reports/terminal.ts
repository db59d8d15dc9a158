import { type AnomalyName, CATALOGUE } from "../checkers/catalogue.js";
import type { AbortTable, Anomaly, Result, Stats } from "../checkers/result.js";
import { type EvidencePart, evidenceParts, evidenceRemarks } from "./evidence.js";
import { counterExamples, ORDERS, registerSentences, SCOPES } from "./ordering.js";
import { guaranteeSentence } from "./pipeline.js";
import { plainText } from "./plain-text.js";
import { counted, number } from "./words.js";

export { plainText };

/** A short account of a result in plain sentences. */
export function summarise(result: Result): string {
  const anomalies = Object.entries(result.anomalies) as [AnomalyName, Anomaly][];
  const forbidden = anomalies.filter(([, { allowed }]) => !allowed);
  const allowed = anomalies
    .filter(([, { allowed }]) => allowed)
    .map(([name, { count }]) => `${name} (${number(count)})`);
  const paragraphs = [
    [
      verdict(result, forbidden.length),
      ...(result.pipeline ? [guaranteeSentence(result.pipeline)] : []),
      ...result.reasons.map((reason) => `  ${reason}`),
    ],
    ...forbidden.map(([name, anomaly]) => finding(name, anomaly)),
    result.aborts ? abortTable(result.aborts) : [],
    ...ordering(result),
    ...evidenceParts(result.evidence).map(columns),
    [
      ...(allowed.length > 0 ? [`Seen, and allowed: ${allowed.join(", ")}.`] : []),
      ...statistics(result.stats),
      ...evidenceRemarks(result.evidence),
      ...result.notes.map((note) => `Note: ${note}`),
    ],
  ];
  const text = paragraphs.filter((lines) => lines.length > 0).map((lines) => lines.map(plainText).join("\n"));
  return `${text.join("\n\n")}\n`;
}

function verdict({ valid, model, file }: Result, forbiddenCount: number): string {
  const subject = file ?? "the history";
  if (valid === true) return `VALID: ${subject} shows nothing that the ${model} model forbids.`;
  if (valid === false)
    return `INVALID: ${subject} shows ${counted(forbiddenCount, "kind")} of forbidden anomaly (model ${model}).`;
  return `UNKNOWN: ${subject} proves no forbidden anomaly (model ${model}), but a pass would mean nothing.`;
}

function finding(name: AnomalyName, { count, examples }: Anomaly): string[] {
  const { title, unit } = CATALOGUE[name];
  return [
    `${title} (${name}): ${counted(count, unit)}`,
    ...examples.slice(0, 1).map(({ sentence }) => `  ${sentence}`),
  ];
}

/** A row that keeps the history from passing is marked in the margin. */
function columns({ headings, rows }: EvidencePart): string[] {
  const lines = [{ cells: headings.map((heading) => heading.replace(/^>/, "")), isGap: false }, ...rows];
  const widths = headings.map((_, column) => Math.max(...lines.map(({ cells }) => cells[column].length)));
  return lines.map(({ cells, isGap }) => {
    const padded = cells.map((cell, column) =>
      cell[headings[column].startsWith(">") ? "padStart" : "padEnd"](widths[column]),
    );
    return `${isGap ? "? " : "  "}${padded.join("  ")}`.trimEnd();
  });
}

function abortTable(table: AbortTable): string[] {
  const row = (name: string, without: string, withOne: string) =>
    `  ${name.padEnd(16)}${without.padStart(14)}${withOne.padStart(18)}`;
  return [
    "Where the next poll began after an abort:",
    row("", "no rebalance", "after a rebalance"),
    ...Object.entries(table).map(([name, counts]) =>
      row(name, number(counts.withoutRebalance), number(counts.withRebalance)),
    ),
  ];
}

function ordering(result: Result): string[][] {
  const summary = result.ordering;
  if (summary === undefined) return [];
  const row = (name: string, cells: readonly string[]) =>
    `  ${name.padEnd(9)}${cells.map((cell) => cell.padEnd(17)).join("")}`.trimEnd();
  const rows = ORDERS.map(([order, name]) =>
    row(
      name,
      SCOPES.map(([scope]) => (summary[scope][order] ? "held" : "broken")),
    ),
  );
  return [
    [
      "Which orders held:",
      row(
        "",
        SCOPES.map(([, label]) => label),
      ),
      ...rows,
    ],
    registerSentences(summary),
    ...counterExamples(result).map((name) => {
      const [heading, ...example] = finding(name, result.anomalies[name] as Anomaly);
      return [`${heading}, allowed`, ...example];
    }),
  ];
}

function statistics({ ops, records, timing, faults, nodeExits }: Stats): string[] {
  const pace = timing ? ` in ${(timing.durationMs / 1000).toFixed(1)} s` : "";
  const lines = [
    `Operations: ${number(ops.ok)} ok, ${number(ops.fail)} failed and ${number(ops.info)} indefinite${pace}.`,
  ];
  if (records) {
    const { acknowledged, delivered, keys } = records;
    lines.push(
      `Records: ${number(acknowledged)} acknowledged and ${number(delivered)} delivered, on ${counted(keys, "key")}.`,
    );
  }
  const kinds = Object.entries(faults).map(([kind, count]) => `${kind} (${number(count)})`);
  if (kinds.length > 0) lines.push(`Faults that took effect: ${kinds.join(", ")}.`);
  if (nodeExits.length > 0) {
    const [{ node, status, line }] = nodeExits;
    const more = nodeExits.length > 1 ? `, the first of ${number(nodeExits.length)} such exits` : "";
    lines.push(`Node ${node} exited by itself (${status}, line ${line})${more}.`);
  }
  return lines;
}
