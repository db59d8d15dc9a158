import { type Command, InvalidArgumentError, Option } from "commander";
import { registryFor } from "../../core/registry.js";
import { resolve } from "../../core/resolve.js";
import type { Output } from "../../core/run.js";
import { MAX_SEED } from "../../core/spec.js";
import { UserError } from "../../env/errors.js";
import type { Values } from "../../parts/option.js";
import { SIMULATION_DEFAULTS, simulatedOptions } from "../../sim/scenario.js";
import { SimSession } from "../../sim/session.js";
import type { SeedRange } from "../../sim/sweep.js";
import { givenValues, pluginsIn, shown } from "../flags.js";
import { addTestFlags } from "../test-flags.js";

interface Flags extends Output {
  readonly seeds?: SeedRange;
  readonly replay?: string;
  readonly shrink: boolean;
}

export async function register(program: Command, args: readonly string[]): Promise<void> {
  const registry = await registryFor(pluginsIn(args));
  const options = simulatedOptions(registry);
  const command = program
    .command("sim")
    .description(
      "run tests in deterministic simulation, and shrink their failures; the seed draws what you do not give",
    )
    .addOption(
      new Option("--seeds <first-last>", "sweep these seeds on all cores").argParser(parseRange).conflicts("seed"),
    )
    .option("--replay <file>", "run a saved failure again")
    .option("--no-shrink", "do not cut failures down");
  const fixed: Values = { timeLimit: SIMULATION_DEFAULTS.timeLimit };
  const defaultsOf = (name: string): string[] => (fixed[name] === undefined ? [] : [shown(fixed[name])]);

  addTestFlags(command, registry, options, defaultsOf).action(async ({ seeds, replay, shrink, out, json }: Flags) => {
    const given = givenValues(command, options);
    const session = new SimSession(registry, given, { out, json, shrinks: shrink });
    if (replay !== undefined && (seeds || Object.keys(given).length > 0)) {
      throw new UserError("--replay takes its options from the file; only --out, --json and --plugin go with it");
    }
    if (replay !== undefined) process.exitCode = await session.replay(replay);
    else process.exitCode = await (seeds ? session.sweep(seeds) : session.seed(resolve(registry, { given }).seed));
  });
}

function parseRange(text: string): SeedRange {
  const [first, last] = /^(\d+)-(\d+)$/.exec(text)?.slice(1).map(Number) ?? [];
  if (first <= last && last <= MAX_SEED) return { first, last };
  throw new InvalidArgumentError("Give a range such as 1-1000.");
}
