import { join } from "node:path";
import type { Registry } from "../core/registry.js";
import { relinkReport } from "../core/relink.js";
import { REPLAY_FILE } from "../core/run-replay.js";
import { save } from "../core/save.js";
import { checkAndReport } from "../core/verdict.js";
import { HISTORY_FILE } from "../harness/run.js";
import { simulateInto } from "./into-directory.js";
import { formatReplay, type Replay, replayCommand } from "./replay-file.js";

export const SHRUNK_FOLDER = "shrunk";

/** Adds a shrunk failure to a run directory: its replay file, whose path it gives, and the run of that. */
export async function saveReplay(registry: Registry, replay: Replay, folder: string): Promise<string> {
  const file = join(folder, REPLAY_FILE);
  const outDir = join(folder, SHRUNK_FOLDER);
  save(file, formatReplay(registry, replay));
  await simulateInto(outDir, replay, replayCommand(registry, file));
  const { model, allow, forbid, plugins } = replay.spec;
  await checkAndReport({ historyPath: join(outDir, HISTORY_FILE), outDir, model, allow, forbid, plugins, quiet: true });
  relinkReport(folder);
  return file;
}
