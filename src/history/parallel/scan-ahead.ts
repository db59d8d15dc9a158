import { on } from "node:events";
import { Worker } from "node:worker_threads";
import { Damage } from "../datum.js";
import type { EntryTaker } from "../entries.js";
import type { Ending } from "../splitter.js";
import { TAPE_CELLS, type TapeContents, TapeReader } from "./tape.js";

/** How many tapes the worker may be ahead. */
const TAPE_COUNT = 8;

export interface Job {
  readonly fd: number;
  /** How many entries have been taken already. */
  readonly skip: number;
  /** Used in turn. */
  readonly tapes: readonly Float64Array[];
  /** Its one cell counts the tapes that have been played, and so may be written again. */
  readonly played: Int32Array;
}

export type Report =
  /** `oversized` holds the cells if they did not fit a shared tape. */
  | { readonly kind: "tape"; readonly contents: TapeContents; readonly oversized?: Float64Array }
  | { readonly kind: "end"; readonly ending: Ending }
  | { readonly kind: "damage"; readonly cause: string; readonly line: number };

/**
 * Has another thread scan a file while this one takes its entries. Resolves with undefined, having taken none, if no
 * thread can be started, as under a bundler or Node's permission model.
 */
export async function scanAhead(fd: number, skip: number, taker: EntryTaker): Promise<Ending | undefined> {
  const tapes = Array.from(
    { length: TAPE_COUNT },
    () => new Float64Array(new SharedArrayBuffer(TAPE_CELLS * Float64Array.BYTES_PER_ELEMENT)),
  );
  const job: Job = { fd, skip, tapes, played: new Int32Array(new SharedArrayBuffer(4)) };
  const reader = new TapeReader();
  let worker: Worker | undefined;
  let hasStarted = false;
  try {
    worker = new Worker(new URL("./worker.js", import.meta.url), {
      workerData: job,
      resourceLimits: { maxYoungGenerationSizeMb: 8, maxOldGenerationSizeMb: 4096 },
    });
    for await (const [report] of on(worker, "message") as AsyncIterable<[Report]>) {
      hasStarted = true;
      if (report.kind === "end") return report.ending;
      if (report.kind === "damage") throw new Damage(report.cause, report.line);
      reader.play(report.oversized ?? tapes[job.played[0] % TAPE_COUNT], report.contents, taker);
      Atomics.add(job.played, 0, 1);
      Atomics.notify(job.played, 0);
    }
  } catch (error) {
    if (error instanceof Damage) error.line ??= reader.line;
    if (hasStarted) throw error;
  } finally {
    await worker?.terminate();
  }
  return undefined;
}
