/** What `weirtest sim` does with one seed, a range of seeds or a replay file. Each resolves with the exit code. */

import { join } from "node:path";
import { plainText } from "../../reports/plain-text.js";
import type { Registry } from "../core/registry.js";
import { argumentsFor, commandLine } from "../core/request.js";
import type { Output } from "../core/run.js";
import { createRunDirectory, storeFolder } from "../core/run-directory.js";
import { checkAndReport, EXIT_ERROR, exitCodeOf, worstOf } from "../core/verdict.js";
import { warningsOf } from "../core/warnings.js";
import { HISTORY_FILE } from "../harness/run.js";
import type { Values } from "../parts/option.js";
import { simulateInto } from "./into-directory.js";
import { readReplay, replayCommand } from "./replay-file.js";
import { SHRUNK_FOLDER, saveReplay } from "./save-replay.js";
import { drawScenario, type Scenario } from "./scenario.js";
import { shrink } from "./shrink.js";
import { type FailureGroup, type SeedRange, sweep } from "./sweep.js";
import { forbiddenIn, mainAnomaly, type Trial } from "./trial.js";

const SUMMARY_VERSION = 1;
const SEEDS_NAMED = 8;
const SEEDS_SAMPLED = 16;

function say(message: string): void {
  process.stderr.write(`${message}\n`);
}

export class SimSession {
  private readonly outDir: string;

  constructor(
    private readonly registry: Registry,
    private readonly given: Values,
    private readonly output: Output & { readonly shrinks: boolean },
  ) {
    this.outDir = output.out ?? storeFolder("sim", ...[given.workload, given.bug].map((word) => word?.toString()));
  }

  async replay(file: string): Promise<number> {
    const replay = readReplay(this.registry, file);
    createRunDirectory(this.outDir, this.output.out === undefined);
    const trial = await simulateInto(this.outDir, replay, replayCommand(this.registry, file));
    if (!forbiddenIn(trial.result).includes(replay.anomaly))
      say(`The ${plainText(replay.anomaly)} of this replay is gone.`);
    return this.verdict(this.outDir, replay);
  }

  async seed(seed: number): Promise<number> {
    this.warn({ first: seed, last: seed });
    const scenario = drawScenario(this.registry, this.given, seed);
    createRunDirectory(this.outDir, this.output.out === undefined);
    say(this.again(seed));
    const trial = await simulateInto(this.outDir, scenario, this.again(seed));
    const code = await this.verdict(this.outDir, scenario);
    if (trial.result.valid === false && this.output.shrinks) await this.saveShrunk(scenario, trial, this.outDir);
    return code;
  }

  async sweep(range: SeedRange): Promise<number> {
    const { json, shrinks } = this.output;
    this.warn(range);
    const { groups, simulatedMs } = await sweep(this.registry, this.given, range);
    const total = range.last - range.first + 1;
    const valid = total - groups.reduce((sum, { seeds }) => sum + seeds.length, 0);
    if (!json)
      console.log(`${valid} of ${total} seeds are valid, in ${Math.round(simulatedMs / 1000)} simulated seconds.`);

    const failures = [];
    for (const group of groups) {
      if (!json) console.log(this.describe(group));
      const replay = group.verdict === false && shrinks ? await this.shrinkSeed(group.seeds[0]) : undefined;
      failures.push({ ...group, replay });
    }
    if (json) console.log(JSON.stringify({ version: SUMMARY_VERSION, ...range, valid, simulatedMs, failures }));
    return worstOf([0, ...groups.map(({ verdict }) => (verdict === "crashed" ? EXIT_ERROR : exitCodeOf(verdict)))]);
  }

  /** Tells of the flags that do nothing, whichever of the first few seeds it is. */
  private warn({ first, last }: SeedRange): void {
    const { registry, given } = this;
    const [warnings, ...others] = Array.from({ length: Math.min(last - first + 1, SEEDS_SAMPLED) }, (_, i) =>
      warningsOf(registry, drawScenario(registry, given, first + i).spec, given),
    );
    for (const warning of warnings) if (others.every((each) => each.includes(warning))) say(`warning: ${warning}`);
  }

  private describe({ verdict, kind, seeds }: FailureGroup): string {
    const named = `${seeds.slice(0, SEEDS_NAMED).join(", ")}${seeds.length > SEEDS_NAMED ? ", …" : ""}`;
    const title = verdict === false ? kind : `${verdict}: ${kind}`;
    return `\n${title}\n  ${seeds.length === 1 ? "seed" : `${seeds.length} seeds:`} ${named}\n  ${this.again(seeds[0])}`;
  }

  private again(seed: number): string {
    return commandLine("sim", argumentsFor(this.registry, { ...this.given, seed }));
  }

  private async shrinkSeed(seed: number): Promise<string> {
    const folder = join(this.outDir, `seed-${seed}`);
    const scenario = drawScenario(this.registry, this.given, seed);
    createRunDirectory(folder, false);
    const trial = await simulateInto(folder, scenario, this.again(seed));
    await this.verdict(folder, scenario, true);
    return this.saveShrunk(scenario, trial, folder);
  }

  private async saveShrunk(scenario: Scenario, trial: Trial, folder: string): Promise<string> {
    const anomaly = mainAnomaly(forbiddenIn(trial.result), scenario.spec.bug);
    const size = ({ operations, faults }: Trial["plan"]): string =>
      `operations: ${operations.length}, faults: ${faults.length}`;
    say(`Shrinking the ${anomaly} of seed ${scenario.spec.seed} (${size(trial.plan)}).`);
    const replay = { ...scenario, anomaly, plan: await shrink(scenario, trial.plan, anomaly) };

    const file = await saveReplay(this.registry, replay, folder);
    const command = replayCommand(this.registry, file);
    say(`Shrunk (${size(replay.plan)}): ${command}\nIts report is ${join(folder, SHRUNK_FOLDER, "report.html")}.`);
    return file;
  }

  private verdict(
    outDir: string,
    { spec: { model, allow, forbid, plugins } }: Scenario,
    quiet = false,
  ): Promise<number> {
    const { json } = this.output;
    return checkAndReport({
      historyPath: join(outDir, HISTORY_FILE),
      outDir,
      model,
      allow,
      forbid,
      plugins,
      json,
      quiet,
    });
  }
}
