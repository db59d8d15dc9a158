import { type Physics, World } from "../env/sim/world.js";
import { ignore } from "../env/wait.js";
import { HISTORY_FILE, runTest, type Test } from "../harness/run.js";
import { CLIENTS } from "../hosts/hosts.js";
import { type BuiltinMain, SimHosts } from "../hosts/sim.js";
import { assemble } from "./assemble.js";
import { BUILTINS } from "./parts/builtins.js";
import type { RunOptions, Setting } from "./parts/part.js";

export interface Simulation {
  /** The text of history.jsonl. */
  readonly history: string;
  readonly world: World;
  readonly test: Test;
}

const NO_SETTING: Setting = { outDir: ".", say: ignore, atEnd: ignore };

/** Runs a whole test in this thread, on virtual time. The same options always give the same history. */
export async function simulate(
  options: RunOptions,
  physics?: Physics,
  adjust = (test: Test, _world: World): Test => test,
): Promise<Simulation> {
  // Loading takes real time, so it must be over before virtual time starts.
  const builtins: Record<string, BuiltinMain> = {};
  for (const [name, load] of Object.entries(BUILTINS)) builtins[name] = (await load()).main;

  const world = new World(options.seed, physics);
  const test = adjust(await assemble(options, NO_SETTING, new SimHosts(world, builtins), "sim"), world);
  const { env } = world.spawn(CLIENTS);
  await world.run(runTest(env, test));
  return { history: env.disk.read(HISTORY_FILE)?.toString() ?? "", world, test };
}
