import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Command } from "commander";
import { HUNT_FILE } from "../../../reports/hunt/record.js";
import { huntSummary } from "../../../reports/hunt/text.js";
import { plainText } from "../../../reports/plain-text.js";
import { LiveLine } from "../../core/live-line.js";
import { type Registry, registryFor } from "../../core/registry.js";
import { argumentsFor, commandLine } from "../../core/request.js";
import { resolve } from "../../core/resolve.js";
import { fitToMachine, type Output } from "../../core/run.js";
import { createRunDirectory, defaultRunDirectory, withoutSecrets } from "../../core/run-directory.js";
import type { TestSpec } from "../../core/spec.js";
import { exitCodeOf } from "../../core/verdict.js";
import { warningsOf } from "../../core/warnings.js";
import { UserError } from "../../env/errors.js";
import { Hunt } from "../../hunt/hunt.js";
import { realGround } from "../../hunt/real.js";
import { RealRuns } from "../../hunt/real-runs.js";
import { Search } from "../../hunt/search.js";
import { shrinkFolder } from "../../hunt/shrink.js";
import { canBeSimulated, simulatedGround } from "../../hunt/simulated.js";
import type { Values } from "../../parts/option.js";
import { addOptions, budgetOption, givenValues, parseShard, pluginsIn, type Shard } from "../flags.js";
import { exitSoon, stopOnSignal } from "../stopping.js";
import { addTestFlags } from "../test-flags.js";

interface Flags extends Output {
  readonly budget?: number;
  readonly keepGoing?: boolean;
  readonly shard?: Shard;
  readonly shrink: boolean;
}

const USUAL_BUDGET_SECONDS = 60;
const TRIALS_SAMPLED = 16;

export async function register(program: Command, args: readonly string[]): Promise<void> {
  const registry = await registryFor(pluginsIn(args));
  const { bug, seed, timeLimit, ...others } = registry.options();
  const options = {
    timeLimit: { ...timeLimit, help: "how long each trial runs" },
    seed: { ...seed, help: "decides the trials (default: a new one)" },
    bug: { ...bug, help: "turn on a known bug, and tell the search nothing of it" },
    ...others,
  };
  const command = addOptions(program.command("hunt"), { budget: budgetOption("start trials", USUAL_BUDGET_SECONDS) })
    .description("search for an anomaly in many short trials; each draws what you do not give")
    .option("--keep-going", "go on after the first anomaly, and group what is found")
    .option("--shard <i/n>", "run only every nth trial, starting with the ith", parseShard)
    .option("--no-shrink", "do not cut failures down");
  addTestFlags(command, registry, options, () => []).action(async (flags: Flags) => {
    process.exitCode = await hunt(registry, givenValues(command, options), flags);
    exitSoon();
  });
}

async function hunt(registry: Registry, given: Values, flags: Flags): Promise<number> {
  const { budget: budgetSeconds = USUAL_BUDGET_SECONDS, keepGoing = false, shard, shrink, out, json } = flags;
  // The switch goes into each spec once that is drawn. Nothing else may know of it, not even its preset.
  const { bug, ...blind } = given;
  const withSwitch = (spec: TestSpec) => ({ ...spec, bug }) as TestSpec;
  const isSimulated = canBeSimulated(registry, blind);
  const fixed = isSimulated ? blind : await fitToMachine(registry, blind);
  const base = resolve(registry, { given: fixed });
  const line: LiveLine = new LiveLine(() => running.progress());
  const said = new Set<string>();
  const say = (message: string): void => line.say(message.split("\n").map(plainText).join("\n"));
  /** Every trial would repeat what its parts have to say. */
  function sayOnce(message: string): void {
    if (!said.has(message)) say(message);
    said.add(message);
  }
  const search = new Search(registry, fixed, base.seed, isSimulated, sayOnce);
  await search.checkSystem();
  const warnings = await warningsOfAll(registry, search, given, withSwitch);

  const outDir = out ?? defaultRunDirectory({ ...withSwitch(base), workload: { ...base.workload, name: "hunt" } });
  if (existsSync(join(outDir, HUNT_FILE)))
    throw new UserError(`${outDir} already holds a hunt; give another --out, or remove it first`);
  createRunDirectory(outDir, out === undefined);
  const command = commandLine("hunt", [
    ...["--budget", String(budgetSeconds)],
    ...(keepGoing ? ["--keep-going"] : []),
    ...(shard ? ["--shard", `${shard.index}/${shard.count}`] : []),
    ...argumentsFor(registry, withoutSecrets({ ...given, seed: base.seed })),
  ]);

  const stop = stopOnSignal();
  const ground = isSimulated
    ? simulatedGround(registry, withSwitch)
    : realGround(registry, new RealRuns(registry, join(outDir, "scratch"), sayOnce), withSwitch);
  const secrets = isSimulated ? {} : secretsIn(given);
  const smaller = async (folder: string) =>
    (
      await shrinkFolder(registry, folder, {
        budgetSeconds: Math.max(budgetSeconds, USUAL_BUDGET_SECONDS),
        given: secrets,
        stop,
        say,
      })
    ).sentence;
  const setting = { command, outDir, budgetSeconds, keepsGoing: keepGoing, shard: shard ?? { index: 1, count: 1 } };
  const running = new Hunt(search, ground, { ...setting, stop, say, ...(shrink && { shrink: smaller }) });

  for (const warning of warnings) say(`warning: ${warning}`);
  say(`${command}\nThe trials run ${isSimulated ? "in simulation, on all cores" : "on real processes"}.`);
  line.start();
  const record = await running.run().finally(() => line.end());
  process.stdout.write(json ? `${JSON.stringify(record)}\n` : huntSummary(record, outDir));
  return exitCodeOf(record.valid);
}

/** Of the flags that do nothing, whichever of the first few trials it is. Drawing those also refuses bad flags. */
async function warningsOfAll(registry: Registry, search: Search, given: Values, finish: (spec: TestSpec) => TestSpec) {
  let common: string[] | undefined;
  for (let number = 1; number <= TRIALS_SAMPLED && common?.length !== 0; number++) {
    const warnings = warningsOf(registry, finish((await search.trial(number)).spec), given);
    common = warnings.filter((warning) => common?.includes(warning) ?? true);
  }
  return common ?? [];
}

/** The flags that a replay file leaves out, in whole or in part. */
function secretsIn(given: Values): Values {
  const stored = withoutSecrets(given);
  return Object.fromEntries(
    Object.entries(given).filter(([name, value]) => JSON.stringify(stored[name]) !== JSON.stringify(value)),
  );
}
