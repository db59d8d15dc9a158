import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { toEdnOperation } from "../../dist/src/history/edn-writer.js";
import { check } from "../../dist/src/index.js";
import { healthyHistory } from "../../testkit/healthy-history.mjs";
import { PLANTERS } from "../checkers/support/plant.js";
import { countsOf } from "../checkers/support/script.js";
import { scratch } from "../support/cli.js";

/** A history with a lost write, so that a misread can show as well as a false alarm. */
export const SAMPLE = structuredClone([...healthyHistory({ seed: 3, operations: 60 })]);
PLANTERS["lost-write"](SAMPLE, 20);

export const toJsonLines = (events) => events.map((event) => `${JSON.stringify(event)}\n`).join("");
export const toEdnLines = (events) => events.map((event, index) => `${toEdnOperation(event, index)}\n`).join("");

export function toTxtLines(events) {
  const columns = /:type (\S+), :process (\S+), :f (\S+), :value (.*?)(?:, :error "(.*)"|, :seek.*)?\}$/;
  return toEdnLines(events)
    .split("\n")
    .slice(0, -1)
    .map((line) => line.match(columns))
    .map(([, type, process, f, value, error]) => `${[process, type, f, value, ...(error ? [error] : [])].join("\t")}\n`)
    .join("");
}

export function fileWith(content, name = "history", folder = scratch()) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

export const checkText = (content) => check(fileWith(content));

/** What must not depend on how a history is written down. */
export function substanceOf(result) {
  return { valid: result.valid, counts: countsOf(result), ops: result.stats.ops, records: result.stats.records };
}
