// How soon the built-in cluster is ready, and what it sustains with kafkajs and no faults.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const BIN = fileURLToPath(new URL("../dist/src/cli/main.js", import.meta.url));
const SECONDS = 20;
/** Five processes spend these compiling. */
const WARM_UP_SECONDS = 5;

function measure(flags) {
  const out = mkdtempSync(join(tmpdir(), "weirtest-bench-"));
  try {
    const fixed = [
      "--nemesis",
      "none",
      "--rate",
      "100000",
      "--concurrency",
      "24",
      "--abort-chance",
      "0",
      "--seed",
      "1",
    ];
    const launchedAtMs = Date.now();
    execFileSync(process.execPath, [BIN, "run", ...fixed, "--time-limit", String(SECONDS), "--out", out, ...flags], {
      stdio: "ignore",
    });
    const [, ...events] = readFileSync(join(out, "history.jsonl"), "utf8").trim().split("\n").map(JSON.parse);
    const timeZeroMs = Date.parse(JSON.parse(readFileSync(join(out, "config.json"), "utf8")).startedAt);
    const seconds = events
      .filter(({ type, f }) => type === "ok" && /^(send|poll|txn)$/.test(f))
      .map(({ time }) => (time - events[0].time) / 1e9);
    const rateFrom = (start) => Math.round(seconds.filter((s) => s >= start && s < SECONDS).length / (SECONDS - start));
    return {
      readyMs: timeZeroMs + events[0].time / 1e6 - launchedAtMs,
      whole: rateFrom(0),
      warm: rateFrom(WARM_UP_SECONDS),
    };
  } finally {
    rmSync(out, { recursive: true, force: true });
  }
}

export async function run() {
  for (const [what, flags] of [
    ["plain operations", ["--no-transactions"]],
    ["transactions", []],
  ]) {
    const { readyMs, whole, warm } = measure(flags);
    console.log(`${what}: ${warm} ok a second after ${WARM_UP_SECONDS} s of warm-up, ${whole} over all ${SECONDS} s`);
    console.log(`  from the command to the first operation: ${(readyMs / 1000).toFixed(2)} s`);
  }
}
