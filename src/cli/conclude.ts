import { rmSync } from "node:fs";
import { join } from "node:path";
import { type Analysis, analyse } from "../../checkers/analyse.js";
import type { CheckOptions } from "../../checkers/models.js";
import type { Verdict } from "../../checkers/result.js";
import { junitOfRun } from "../../reports/junit.js";
import { plainText, summarise } from "../../reports/terminal.js";
import { messageOf } from "../env/errors.js";
import { save } from "./save.js";

export interface Conclusion extends CheckOptions {
  /** A file, a run directory, or "-" for standard input. */
  readonly historyPath: string;
  /** Without it, nothing is written. */
  readonly outDir?: string;
  /** Print the result as one line of JSON instead of the summary. */
  readonly json?: boolean;
  /** Print nothing. */
  readonly quiet?: boolean;
}

/** All that follows a history, for `run` and `check` alike. Resolves with the verdict's exit code. */
export async function conclude({ historyPath, outDir, json, quiet, ...options }: Conclusion): Promise<number> {
  const analysis = await analyse(historyPath, options);
  try {
    const { result } = analysis;
    if (outDir !== undefined) {
      save(join(outDir, "results.json"), `${JSON.stringify(result, null, 2)}\n`);
      save(join(outDir, "junit.xml"), junitOfRun(result));
    }
    if (!quiet) process.stdout.write(json ? `${JSON.stringify(result)}\n` : summarise(result));
    if (outDir !== undefined) await draw(analysis, join(outDir, "report.html"), !json && !quiet);
    return exitCodeOf(result.valid);
  } finally {
    analysis.close();
  }
}

export function exitCodeOf(verdict: Verdict): number {
  if (verdict === "unknown") return 2;
  return verdict ? 0 : 1;
}

/** The verdict is saved by now, and stands whatever becomes of the drawing. */
async function draw(analysis: Analysis, file: string, announces: boolean): Promise<void> {
  try {
    // A page from an earlier check must not stay beside a newer verdict.
    rmSync(file, { force: true });
    const { reportOf } = await import("../../reports/html/report.js");
    save(file, reportOf(analysis));
    if (announces) process.stdout.write(`Report: ${plainText(file)}\n`);
  } catch (error) {
    process.stderr.write(`weirtest: the verdict stands, but there is no report: ${plainText(messageOf(error))}\n`);
  }
}
