/** What `weirtest shrink` does with a run directory. */

import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { forbiddenIn } from "../../reports/junit.js";
import { counted } from "../../reports/words.js";
import type { Registry } from "../core/registry.js";
import { relinkReport } from "../core/relink.js";
import {
  formatRunReplay,
  isRunReplay,
  REPLAY_FILE,
  type RunReplay,
  readRunReplay,
  requestOfReplay,
} from "../core/run-replay.js";
import { save } from "../core/save.js";
import { UserError } from "../env/errors.js";
import type { Values } from "../parts/option.js";
import { readReplay } from "../sim/replay-file.js";
import { SHRUNK_FOLDER, saveReplay } from "../sim/save-replay.js";
import { shrink } from "../sim/shrink.js";
import { forbiddenIn as namesIn, runTrial } from "../sim/trial.js";
import { RefusalError } from "./ground.js";
import { RealRuns } from "./real-runs.js";
import { shrinkRun } from "./smaller.js";

export interface ShrinkSetting {
  readonly budgetSeconds: number;
  /** Flags for each real run, such as the secrets that a replay file does not hold. */
  readonly given: Values;
  readonly stop: AbortSignal;
  say(message: string): void;
}

export interface ShrinkOutcome {
  /** Whether the failure was seen again. */
  readonly hasRepeated: boolean;
  readonly sentence: string;
}

const ORIGINAL_FILE = "replay-original.json";

/** The small plan takes the place of replay.json, and a run of it goes into shrunk/. */
export function shrinkFolder(registry: Registry, folder: string, setting: ShrinkSetting): Promise<ShrinkOutcome> {
  const file = join(folder, REPLAY_FILE);
  if (!existsSync(file))
    throw new UserError(`there is no ${file}; give the directory of a run that failed, or of a hunt's trial`);
  const startMs = performance.now();
  const spent = (): number => (setting.stop.aborted ? 1 : (performance.now() - startMs) / 1000 / setting.budgetSeconds);
  return (isRunReplay(file) ? shrinkReal : shrinkSimulated)(registry, folder, spent, setting);
}

async function shrinkSimulated(registry: Registry, folder: string, spent: () => number, { given }: ShrinkSetting) {
  if (Object.keys(given).length > 0) throw new UserError("a simulation takes its options from its replay file");
  const replay = readReplay(registry, join(folder, REPLAY_FILE));
  if (!namesIn((await runTrial(replay)).result).includes(replay.anomaly))
    return { hasRepeated: false, sentence: `The ${replay.anomaly} of this replay is gone.` };
  const plan = await shrink(replay, replay.plan, replay.anomaly, () => spent() >= 1);
  rmSync(join(folder, SHRUNK_FOLDER), { recursive: true, force: true });
  await saveReplay(registry, { ...replay, plan }, folder);
  const size = ({ faults, operations }: typeof plan): string =>
    `${counted(faults.length, "fault")} and ${counted(operations.length, "operation")}`;
  return { hasRepeated: true, sentence: `${change(size(replay.plan), size(plan))}, which fail every time.` };
}

async function shrinkReal(registry: Registry, folder: string, spent: () => number, setting: ShrinkSetting) {
  const { given, stop, say } = setting;
  const file = join(folder, REPLAY_FILE);
  const original = readRunReplay(registry, file);
  const runs = new RealRuns(registry, join(folder, "scratch"), say);
  /** The last plan to fail, whose run is in shrunk/. */
  let shown: RunReplay | undefined;
  let runCount = 0;

  async function fails(replay: RunReplay): Promise<boolean> {
    const request = requestOfReplay(registry, replay, given);
    const hasApplication =
      registry.workloads.get(request.spec.workload.name)?.takesProcessor || "app" in replay.options;
    const run = await runs.run(request, { needs: [], hasApplication }).catch((error) => {
      // A flag may need the very fault that was taken out. Only a refusal of the original plan says more than that.
      if (!(error instanceof RefusalError) || replay.faults === original.faults) throw error;
      say(`A plan with ${sizeOf(replay)} was refused: ${error.message}`);
    });
    if (!run) return false;
    const { result, keep } = run;
    const found = forbiddenIn(result)
      .map(([name]) => name)
      .filter((name) => original.anomalies.includes(name));
    say(
      `Run ${++runCount}, with ${sizeOf(replay)}: ${found.join(", ") || (stop.aborted ? "interrupted" : "no repeat")}`,
    );
    if (found.length === 0) return false;
    shown = replay;
    rmSync(join(folder, SHRUNK_FOLDER), { recursive: true, force: true });
    await keep(join(folder, SHRUNK_FOLDER));
    relinkReport(folder);
    // Each step is saved, so that an error in a later run loses nothing.
    write(replay);
    return true;
  }

  function write(replay: RunReplay): void {
    if (!existsSync(join(folder, ORIGINAL_FILE))) save(join(folder, ORIGINAL_FILE), formatRunReplay(original));
    save(file, formatRunReplay(replay));
  }

  const { replay, repeats } = await shrinkRun({ ...original, repeats: undefined }, { fails, spent }).finally(() =>
    runs.close(),
  );
  if (!shown) {
    const sentence = `The failure did not come again in ${counted(runCount, "run")}, so the plan stays at ${sizeOf(original)}.`;
    return { hasRepeated: false, sentence };
  }
  write({ ...replay, repeats });
  const rate =
    repeats.runs === 0
      ? "The budget left no time to see how often that fails"
      : `That plan failed in ${repeats.failed} of ${counted(repeats.runs, "further run")}`;
  return { hasRepeated: true, sentence: `${change(sizeOf(original), sizeOf(replay))}. ${rate}.` };
}

function change(before: string, after: string): string {
  return before === after ? `It stays at ${before}` : `Shrunk from ${before} to ${after}`;
}

function sizeOf({ faults, pace, options: { concurrency, rate, timeLimit } }: RunReplay): string {
  const load = `${counted(Number(concurrency), "worker")} at ${rate} operations a second`;
  if (pace === "script") return `its script, ${load}`;
  return `${counted(faults.length, "fault")}${pace === "clock" ? ` in ${timeLimit} s` : ""}, ${load}`;
}
