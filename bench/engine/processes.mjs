import { execFileSync, spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { BIN } from "../check/measure.mjs";

const SAMPLE_MS = 1000;

/** The resident memory of the largest task manager under a process. */
function taskManagerMegabytes(root) {
  const rows = execFileSync("ps", ["-Aww", "-o", "pid=,ppid=,rss=,args="], { encoding: "utf8", maxBuffer: 2 ** 26 })
    .split("\n")
    .map((line) => line.trim().split(/\s+/));
  const parents = new Map(rows.map(([pid, parent]) => [pid, parent]));
  const isOurs = (pid) => pid === String(root) || (Number(pid) > 1 && isOurs(parents.get(pid)));
  const found = rows.filter((row) => row.some((word) => word.includes('"role":"taskmanager"')) && isOurs(row[0]));
  return Math.max(0, ...found.map(([, , kilobytes]) => Math.round(kilobytes / 1024)));
}

/** Runs the pipeline workload on real processes, without faults. Gives its result, and the memory at each second. */
export async function runPipeline(flags) {
  const out = mkdtempSync(join(tmpdir(), "weirtest-bench-"));
  const fixed = "run --workload pipeline --nemesis none --no-transactions --seed 1 --json --out".split(" ");
  const child = spawn(process.execPath, [BIN, ...fixed, out, ...flags.split(" ")]);
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].on("data", (text) => {
      output[name] += text;
    });
  }
  const megabytes = [];
  const timer = setInterval(() => megabytes.push(taskManagerMegabytes(child.pid)), SAMPLE_MS);
  const status = await new Promise((resolve) => child.on("close", resolve));
  clearInterval(timer);
  rmSync(out, { recursive: true, force: true });
  if (status !== 0) throw new Error(`the run with ${flags} ended with status ${status}\n${output.stderr}`);
  return { result: JSON.parse(output.stdout), megabytes: megabytes.filter(Boolean) };
}
