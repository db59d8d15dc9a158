/** usage: node bench/check.mjs [healthy] [bad] [ten-million]. Without a name, it runs the first two. */

import { execFileSync } from "node:child_process";
import { closeSync, openSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { BAD_HISTORIES } from "../testkit/bad-histories.mjs";
import { healthyHistory } from "../testkit/healthy-history.mjs";
import { BIN, inScratchFolder, measureCheck, measureParsing, printRow, writeJsonLines } from "./check/measure.mjs";

const MILLION = 1_000_000;
const ROUNDS = 3;

const sizeOf = (file) => `${(statSync(file).size / 1e6).toFixed(0)} MB`;
const median = (runs) => runs.toSorted((a, b) => a.seconds - b.seconds)[runs.length >> 1];
const times = (a, b) => `${(a / b).toFixed(2)}x`;

function measureValid(file) {
  const run = measureCheck(file);
  if (run.result.valid !== true) throw new Error(`a healthy history was judged ${run.result.valid}`);
  return run;
}

function healthy(folder) {
  const [jsonl, edn] = ["history.jsonl", "history.edn"].map((name) => join(folder, name));
  writeJsonLines(jsonl, healthyHistory({ operations: MILLION }));
  const fd = openSync(edn, "w");
  execFileSync(process.execPath, [BIN, "export", jsonl, "--format", "edn"], { stdio: ["ignore", fd, "inherit"] });
  closeSync(fd);

  console.log(`Checking 1,000,000 operations (${sizeOf(jsonl)}), median of ${ROUNDS} rounds`);
  const rounds = Array.from({ length: ROUNDS }, () => [measureParsing(jsonl), measureValid(jsonl), measureValid(edn)]);
  const [baseline, ...checks] = [0, 1, 2].map((column) => median(rounds.map((round) => round[column])));
  printRow("only JSON.parse on each line", baseline);
  for (const [index, run] of checks.entries()) {
    const ratios = `${times(run.seconds, baseline.seconds)} the baseline's time, ${times(run.cpuSeconds, baseline.cpuSeconds)} its CPU`;
    printRow(`weirtest check, ${["JSON Lines", "EDN"][index]}`, run, ratios);
  }
}

function bad(folder) {
  const file = join(folder, "history.jsonl");
  console.log("Checking awkward histories of 1,000,000 operations, against 100,000 of the same shape");
  for (const [name, { events, anomaly }] of Object.entries(BAD_HISTORIES)) {
    const [small, large] = [MILLION / 10, MILLION].map((size) => {
      writeJsonLines(file, events(size));
      return measureCheck(file);
    });
    if (anomaly !== undefined && large.result.anomalies[anomaly] === undefined)
      throw new Error(`${name}: no ${anomaly}`);
    printRow(name, large, `${times(large.cpuSeconds, small.cpuSeconds)} the CPU`);
  }
}

function tenMillion(folder) {
  const file = join(folder, "history.jsonl");
  const [small, large] = [MILLION, 10 * MILLION].map((operations) => {
    writeJsonLines(file, healthyHistory({ operations }));
    return measureValid(file);
  });
  console.log(`Checking 10,000,000 operations (${sizeOf(file)})`);
  printRow("1,000,000", small);
  printRow(
    "10,000,000",
    large,
    `${times(large.seconds, small.seconds)} the time, ${times(large.megabytes, small.megabytes)} the memory`,
  );
}

const PARTS = { healthy, bad, "ten-million": tenMillion };

export async function run(names = ["healthy", "bad"]) {
  for (const name of names) {
    if (!Object.hasOwn(PARTS, name)) throw new Error(`choose from ${Object.keys(PARTS).join(", ")}, not ${name}`);
    inScratchFolder(PARTS[name]);
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url))
  await run(process.argv.length > 2 ? process.argv.slice(2) : undefined);
