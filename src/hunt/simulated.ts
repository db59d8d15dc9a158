import { join } from "node:path";
import type { Registry } from "../core/registry.js";
import { resolve } from "../core/resolve.js";
import { REPLAY_FILE } from "../core/run-replay.js";
import { save } from "../core/save.js";
import type { TestSpec } from "../core/spec.js";
import { checkAndReport } from "../core/verdict.js";
import { HISTORY_FILE } from "../harness/run.js";
import type { Values } from "../parts/option.js";
import { simulateInto } from "../sim/into-directory.js";
import { onAllCores } from "../sim/pool.js";
import { formatReplay, replayCommand } from "../sim/replay-file.js";
import { type Scenario, simulatedOptions } from "../sim/scenario.js";
import { forbiddenIn } from "../sim/trial.js";
import { BUILTIN } from "../systems/parts.js";
import type { Ground } from "./ground.js";

/** Whether all that the flags ask for exists in simulation. Naming any `--hosts` asks for real processes. */
export function canBeSimulated(registry: Registry, fixed: Values): boolean {
  const options = simulatedOptions(registry);
  if (Object.keys(fixed).some((name) => !Object.hasOwn(options, name)) || fixed.pipeline !== undefined) return false;
  const { system, client, workload, faults } = resolve(registry, { given: fixed });
  const { simulable, faultNames = [] } = registry.workloads.get(workload.name) ?? {};
  return (
    system.name === BUILTIN.name &&
    registry.clients.get(client.name)?.simulable === true &&
    simulable !== false &&
    faults.requests.every(({ fault }) => faultNames.includes(fault) || registry.faults.get(fault)?.simulable !== false)
  );
}

/** `finish` has the last word on each trial's spec. */
export function simulatedGround(registry: Registry, finish: (spec: TestSpec) => TestSpec): Ground {
  async function keep(scenario: Scenario, folder: string): Promise<void> {
    const file = join(folder, REPLAY_FILE);
    const { result, plan } = await simulateInto(folder, scenario, replayCommand(registry, file));
    const [anomaly = "unknown verdict"] = forbiddenIn(result);
    save(file, formatReplay(registry, { ...scenario, anomaly, plan }));
    const { model, allow, forbid, plugins } = scenario.spec;
    const historyPath = join(folder, HISTORY_FILE);
    await checkAndReport({ historyPath, outDir: folder, model, allow, forbid, plugins, quiet: true });
  }

  return {
    isSimulated: true,
    each: (numbers, work) =>
      onAllCores(numbers, (number, simulate) =>
        work(number, async ({ spec, physics }) => {
          const scenario = { spec: finish(spec), physics };
          const { result, simulatedMs, reason } = await simulate(scenario);
          if (!result) throw new Error(`the simulation of trial ${number} crashed: ${reason}`);
          return { result, simulatedMs, keep: (folder) => keep(scenario, folder) };
        }),
      ),
  };
}
