import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { analyse } from "../../checkers/analyse.js";
import type { CheckOptions } from "../../checkers/models.js";
import type { Verdict } from "../../checkers/result.js";
import { summarise } from "../../reports/terminal.js";
import { messageOf, UserError } from "../env/errors.js";

export interface Conclusion extends CheckOptions {
  /** A file, a run directory, or "-" for standard input. */
  readonly historyPath: string;
  /** Without it, nothing is written. */
  readonly outDir?: string;
  /** Print the result as one line of JSON instead of the summary. */
  readonly json?: boolean;
}

/** All that follows a history, for `run` and `check` alike. Resolves with the verdict's exit code. */
export async function conclude({ historyPath, outDir, json, ...options }: Conclusion): Promise<number> {
  const analysis = await analyse(historyPath, options);
  try {
    const { result } = analysis;
    if (outDir !== undefined) save(outDir, "results.json", `${JSON.stringify(result, null, 2)}\n`);
    process.stdout.write(json ? `${JSON.stringify(result)}\n` : summarise(result));
    return exitCodeOf(result.valid);
  } finally {
    analysis.close();
  }
}

function exitCodeOf(verdict: Verdict): number {
  if (verdict === "unknown") return 2;
  return verdict ? 0 : 1;
}

/** A reader finds the whole file or none of it. */
function save(outDir: string, name: string, text: string): void {
  const path = join(outDir, name);
  try {
    mkdirSync(outDir, { recursive: true });
    writeFileSync(`${path}.partial`, text);
    renameSync(`${path}.partial`, path);
  } catch (error) {
    throw new UserError(`cannot write ${path}: ${messageOf(error)}`);
  }
}
