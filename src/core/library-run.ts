import { join, resolve } from "node:path";
import type { Result } from "../../checkers/result.js";
import type { RunFlags } from "./run-flags.js";

export type { RunFlags };

export interface RunSettings {
  /** The run directory. The default is a new one under store/. */
  readonly out?: string;
  /** Stops the run and its nodes, after which the promise rejects. */
  readonly signal?: AbortSignal;
}

export interface Run {
  readonly result: Result;
  /** The verdict in plain sentences, with the command that repeats the run and the path of its report. */
  readonly summary: string;
  readonly directory: string;
}

/**
 * Does what `weirtest run` does, in a child process, and resolves with any verdict. It rejects if a flag is wrong, or
 * if the run crashes or is stopped.
 */
export async function run(flags: RunFlags = {}, { out, signal }: RunSettings = {}): Promise<Run> {
  // Loaded here, so that those who import only `check` do not wait for the harness.
  const [{ parseRequest }, { defaultTimeoutSeconds, launch }, { defaultRunDirectory }, { summarise }] =
    await Promise.all([
      import("./request.js"),
      import("./launch.js"),
      import("./run-directory.js"),
      import("../../reports/terminal.js"),
    ]);
  signal?.throwIfAborted();
  const request = await parseRequest(flags);
  for (const warning of request.warnings) process.emitWarning(warning, "WeirtestWarning");
  // Tests often start several runs within a millisecond.
  const directory = resolve(out ?? `${defaultRunDirectory(request.spec)}-${crypto.randomUUID().slice(0, 8)}`);
  const deadline = AbortSignal.timeout(Math.ceil(defaultTimeoutSeconds(request) * 1000));
  const stop = signal ? AbortSignal.any([signal, deadline]) : deadline;
  const { result, crash, wasStopped } = await launch(request, directory, stop);
  if (wasStopped) throw deadline.aborted ? new Error(`the run in ${directory} did not end in time`) : stop.reason;
  if (result === undefined || crash !== undefined) throw new Error(`the run in ${directory} ${crash}`);
  const { judgesFor } = await import("./judges.js");
  const summary = `${await summarise(result, await judgesFor(request.spec.plugins))}Run it again: ${request.command}\nReport: ${join(directory, "report.html")}\n`;
  return { result, summary, directory };
}
