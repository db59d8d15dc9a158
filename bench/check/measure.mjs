import { spawnSync } from "node:child_process";
import { closeSync, mkdtempSync, openSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));
export const BIN = pathOf("../../dist/src/cli/main.js");

/** Runs a whole Node process, start-up included. */
function measure(args) {
  const startedMs = performance.now();
  const { output, status } = spawnSync(
    process.execPath,
    ["--import", new URL("report-usage.mjs", import.meta.url).href, ...args],
    {
      stdio: ["ignore", "pipe", "inherit", "pipe"],
      maxBuffer: 2 ** 28,
    },
  );
  const seconds = (performance.now() - startedMs) / 1000;
  if (status === null || status > 2) throw new Error(`node ${args.join(" ")} failed`);
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(output[3]);
  return { seconds, cpuSeconds: (userCPUTime + systemCPUTime) / 1e6, megabytes: maxRSS / 1024, stdout: output[1] };
}

export function measureCheck(file) {
  const { stdout, ...usage } = measure([BIN, "check", "--json", file]);
  return { ...usage, result: JSON.parse(stdout) };
}

export const measureParsing = (file) => measure([pathOf("parse-only.mjs"), file]);

export function printRow(label, { seconds, cpuSeconds, megabytes }, remark = "") {
  const figures = `${seconds.toFixed(2).padStart(6)} s ${cpuSeconds.toFixed(2).padStart(7)} s CPU ${megabytes.toFixed(0).padStart(5)} MB`;
  console.log(`  ${label.padEnd(36)}${figures}  ${remark}`.trimEnd());
}

export function writeJsonLines(file, events) {
  const fd = openSync(file, "w");
  let text = "";
  for (const event of events) {
    text += `${JSON.stringify(event)}\n`;
    if (text.length < 2 ** 20) continue;
    writeFileSync(fd, text);
    text = "";
  }
  writeFileSync(fd, text);
  closeSync(fd);
}

export function inScratchFolder(work) {
  const folder = mkdtempSync(join(tmpdir(), "weirtest-bench-"));
  try {
    work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
