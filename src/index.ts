import { analyse } from "../checkers/analyse.js";
import type { CheckOptions } from "../checkers/models.js";
import type { Result } from "../checkers/result.js";
import type { Header, HistoryEvent } from "./history/event.js";

export type { AnomalyName } from "../checkers/catalogue.js";
export type { CheckOptions } from "../checkers/models.js";
export type { Anomaly, Example, Result } from "../checkers/result.js";
export { type Run, type RunFlags, type RunSettings, run } from "./cli/library-run.js";
export type { Header, HistoryEvent } from "./history/event.js";

/**
 * Checks a history, given as the path of a file or a run directory, or as its events, which may start with a header.
 * It rejects, naming the line and the cause, if the history cannot be read.
 */
export async function check(
  source: string | Iterable<HistoryEvent | Header> | AsyncIterable<HistoryEvent | Header>,
  options?: CheckOptions,
): Promise<Result> {
  const analysis = await analyse(source, options);
  analysis.close();
  return analysis.result;
}
