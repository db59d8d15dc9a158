import { join } from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import { plainText } from "../../../reports/terminal.js";
import { save } from "../../core/save.js";
import { checkAndReport } from "../../core/verdict.js";
import { UserError } from "../../env/errors.js";
import { HISTORY_FILE } from "../../harness/run.js";
import type { RunOptions } from "../parts/part.js";
import { createRunDirectory, defaultRunDirectory } from "../run-directory.js";
import { commandLine, givenFlags, MAX_SEED, resolveOptions } from "../run-options.js";
import { formatReplay, readReplay } from "../sim/replay-file.js";
import { simulateInto } from "../sim/save.js";
import { drawScenario, type Scenario, simulatedFlags } from "../sim/scenario.js";
import { shrink } from "../sim/shrink.js";
import { type FailureGroup, type SeedRange, sweep } from "../sim/sweep.js";
import { forbiddenIn, mainAnomaly, type Trial } from "../sim/trial.js";

const SUMMARY_VERSION = 1;
const SEEDS_NAMED = 8;

interface SimFlags extends Partial<RunOptions> {
  readonly seeds?: SeedRange;
  readonly replay?: string;
  readonly shrink?: boolean;
}

export function register(program: Command): void {
  const command = program
    .command("sim")
    .description("run tests in deterministic simulation, and shrink their failures")
    .addOption(
      new Option("--seeds <first-last>", "sweep these seeds on all cores").argParser(parseRange).conflicts("seed"),
    )
    .option("--replay <file>", "run a saved failure again")
    .option("--no-shrink", "do not cut failures down");
  for (const flag of simulatedFlags()) command.addOption(flag);
  command.action(async () => {
    const { seeds, replay, shrink = true, ...given } = givenFlags(command) as SimFlags;
    const options = resolveOptions(given);
    const outDir = given.out ?? defaultRunDirectory({ ...options, system: "sim", workload: given.workload ?? "" });
    const session = new SimSession(command, given, shrink);
    if (replay !== undefined) {
      const extra = seeds ? "seeds" : Object.keys(given).find((name) => name !== "out" && name !== "json");
      if (extra) throw new UserError("--replay takes its options from the file; only --out and --json go with it");
      process.exitCode = await session.replay(replay, outDir);
    } else process.exitCode = await (seeds ? session.sweep(seeds, outDir) : session.seed(options.seed, outDir));
  });
}

function parseRange(text: string): SeedRange {
  const [first, last] = /^(\d+)-(\d+)$/.exec(text)?.slice(1).map(Number) ?? [];
  if (first <= last && last <= MAX_SEED) return { first, last };
  throw new InvalidArgumentError("Give a range such as 1-1000.");
}

function say(message: string): void {
  process.stderr.write(`${message}\n`);
}

class SimSession {
  constructor(
    private readonly command: Command,
    private readonly given: Partial<RunOptions>,
    private readonly shrinks: boolean,
  ) {}

  async replay(file: string, outDir: string): Promise<number> {
    const replay = readReplay(file);
    createRunDirectory(outDir, this.given.out === undefined);
    const trial = await simulateInto(outDir, replay, commandLine(this.command, { replay: file }));
    if (!forbiddenIn(trial.result).includes(replay.anomaly))
      say(`The ${plainText(replay.anomaly)} of this replay is gone.`);
    return this.conclude(outDir, replay);
  }

  async seed(seed: number, outDir: string): Promise<number> {
    const scenario = drawScenario(this.given, seed);
    createRunDirectory(outDir, this.given.out === undefined);
    say(this.again(seed));
    const trial = await simulateInto(outDir, scenario, this.again(seed));
    const code = await this.conclude(outDir, scenario);
    if (trial.result.valid === false && this.shrinks) await this.saveShrunk(scenario, trial, outDir);
    return code;
  }

  async sweep(range: SeedRange, outDir: string): Promise<number> {
    const { groups, simulatedMs } = await sweep(this.given, range);
    const total = range.last - range.first + 1;
    const valid = total - groups.reduce((sum, { seeds }) => sum + seeds.length, 0);
    if (!this.given.json)
      console.log(`${valid} of ${total} seeds are valid, in ${Math.round(simulatedMs / 1000)} simulated seconds.`);

    const failures = [];
    for (const group of groups) {
      if (!this.given.json) console.log(this.describe(group));
      const replay =
        group.verdict === false && this.shrinks ? await this.shrinkSeed(group.seeds[0], outDir) : undefined;
      failures.push({ ...group, replay });
    }
    if (this.given.json)
      console.log(JSON.stringify({ version: SUMMARY_VERSION, ...range, valid, simulatedMs, failures }));
    const has = (verdict: unknown): boolean => groups.some((group) => group.verdict === verdict);
    return has("crashed") ? 3 : has(false) ? 1 : has("unknown") ? 2 : 0;
  }

  private describe({ verdict, kind, seeds }: FailureGroup): string {
    const named = `${seeds.slice(0, SEEDS_NAMED).join(", ")}${seeds.length > SEEDS_NAMED ? ", …" : ""}`;
    const title = verdict === false ? kind : `${verdict}: ${kind}`;
    return `\n${title}\n  ${seeds.length === 1 ? "seed" : `${seeds.length} seeds:`} ${named}\n  ${this.again(seeds[0])}`;
  }

  private again(seed: number): string {
    return commandLine(this.command, { ...this.given, seed });
  }

  private async shrinkSeed(seed: number, outDir: string): Promise<string> {
    const folder = join(outDir, `seed-${seed}`);
    const scenario = drawScenario(this.given, seed);
    createRunDirectory(folder, false);
    const trial = await simulateInto(folder, scenario, this.again(seed));
    await this.conclude(folder, scenario, true);
    return this.saveShrunk(scenario, trial, folder);
  }

  private async saveShrunk(scenario: Scenario, trial: Trial, folder: string): Promise<string> {
    const anomaly = mainAnomaly(forbiddenIn(trial.result), scenario.options.bug);
    const size = ({ operations, faults }: Trial["plan"]): string =>
      `operations: ${operations.length}, faults: ${faults.length}`;
    say(`Shrinking the ${anomaly} of seed ${scenario.options.seed} (${size(trial.plan)}).`);
    const replay = { ...scenario, anomaly, plan: await shrink(scenario, trial.plan, anomaly) };

    const file = join(folder, "replay.json");
    const command = commandLine(this.command, { replay: file });
    save(file, formatReplay(replay));
    await simulateInto(join(folder, "shrunk"), replay, command);
    await this.conclude(join(folder, "shrunk"), replay, true);
    say(`Shrunk (${size(replay.plan)}): ${command}\nIts report is ${join(folder, "shrunk", "report.html")}.`);
    return file;
  }

  private conclude(outDir: string, { options: { model, allow, forbid } }: Scenario, quiet = false): Promise<number> {
    return checkAndReport({
      historyPath: join(outDir, HISTORY_FILE),
      outDir,
      model,
      allow,
      forbid,
      json: this.given.json,
      quiet,
    });
  }
}
