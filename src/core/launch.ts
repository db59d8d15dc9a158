/** A run in a process of its own, so that its crash or its hang is an outcome and not the caller's end. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Result } from "../../checkers/result.js";
import { lastLines } from "../hosts/logs.js";
import type { RunRequest } from "./request.js";
import { createRunDirectory } from "./run-directory.js";
import { exitCodeOf } from "./verdict.js";

export const OUTPUT_FILE = "output.txt";
/** How long a run that was told to stop has, to stop its nodes and check what it recorded. */
const GRACE_MS = 30_000;
/** What a run is allowed beyond its time limit, for downloads, start-up, recovery and the check. */
const OVERHEAD_SECONDS = 900;
const OUTPUT_LINES = 60;

export interface Ending<Outcome = Result> {
  /** Absent if the run did not reach a verdict. */
  readonly result?: Outcome;
  /** How the process ended, if it did so otherwise than with its verdict's exit code. */
  readonly crash?: string;
  readonly wasStopped: boolean;
  /** The end of what it printed. */
  readonly output: string;
}

export function defaultTimeoutSeconds({ spec }: RunRequest): number {
  return spec.timeLimit + OVERHEAD_SECONDS;
}

export function launch({ args }: RunRequest, folder: string, stop: AbortSignal): Promise<Ending> {
  return launchCommand(["run", ...args], "results.json", folder, stop);
}

/** For any command that leaves its verdict in a file of its directory. */
export async function launchCommand<Outcome extends Pick<Result, "valid">>(
  args: readonly string[],
  resultName: string,
  folder: string,
  stop: AbortSignal,
): Promise<Ending<Outcome>> {
  createRunDirectory(folder, false);
  const outputFile = join(folder, OUTPUT_FILE);
  const fd = openSync(outputFile, "w");
  const main = fileURLToPath(new URL("../cli/child-main.js", import.meta.url));
  // Detached, so that Ctrl-C reaches it once, through us: a second signal would end it before it had cleaned up.
  const child = spawn(process.execPath, [main, ...args, `--out=${folder}`], {
    stdio: ["ignore", fd, fd, "ipc"],
    detached: true,
  });
  closeSync(fd);
  let killer: NodeJS.Timeout | undefined;
  function interrupt(): void {
    child.kill("SIGTERM");
    killer = setTimeout(() => child.kill("SIGKILL"), GRACE_MS);
  }
  if (stop.aborted) interrupt();
  stop.addEventListener("abort", interrupt);
  const [code, signal] = await once(child, "exit").finally(() => {
    stop.removeEventListener("abort", interrupt);
    clearTimeout(killer);
  });

  const lines = lastLines(outputFile, OUTPUT_LINES);
  const resultFile = join(folder, resultName);
  const result: Outcome | undefined = existsSync(resultFile) ? JSON.parse(readFileSync(resultFile, "utf8")) : undefined;
  const ending = { result, wasStopped: killer !== undefined, output: lines.join("\n") };
  if (result && code === exitCodeOf(result.valid)) return ending;
  const cause = lines.findLast((line) => line.startsWith("weirtest: "))?.slice("weirtest: ".length);
  return {
    ...ending,
    crash: `${signal ? `was ended by ${signal}` : `exited with code ${code}`}${cause ? `: ${cause}` : ""}`,
  };
}
