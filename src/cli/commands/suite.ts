import { appendFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import type { Command } from "commander";
import { CHANGE_TITLES, NO_CHANGES } from "../../../reports/suite/baseline.js";
import { markdown } from "../../../reports/suite/markdown.js";
import { type Status, statusWord, tally, titleOf } from "../../../reports/suite/record.js";
import { plainText } from "../../../reports/terminal.js";
import { counted, duration } from "../../../reports/words.js";
import { storeFolder } from "../../core/run-directory.js";
import { STOP_SIGNALS } from "../../core/signals.js";
import { messageOf, UserError } from "../../env/errors.js";
import { RECORD_FILE, readBaseline } from "../../suite/baseline.js";
import { MAX_SECONDS, readSuite } from "../../suite/file.js";
import { checkFaults } from "../../suite/rehearsal.js";
import { runSuite, type SuiteOutcome, slug } from "../../suite/runner.js";
import { addOptions, parseShard, pluginFlag, type Shard } from "../flags.js";

interface Flags {
  readonly out?: string;
  readonly shard?: Shard;
  readonly failFast?: boolean;
  readonly timeBudget?: number;
  readonly baseline?: string;
  readonly plugin?: readonly string[];
}

/** The first status here that any case has gives the exit code. */
const EXIT_CODES: readonly (readonly [Status, number])[] = [
  ["crashed", 3],
  ["failed", 1],
  ["unknown", 2],
  ["not-run", 2],
];

export function register(program: Command): void {
  const help = "stop after this long (default: the file's, or never)";
  addOptions(program.command("suite"), {
    timeBudget: { kind: "number", placeholder: "seconds", min: 0.1, max: MAX_SECONDS, help },
  })
    .description("run the cases of a suite file, as a gate for CI")
    .argument("<file>", "a suite, in YAML or JSON")
    .option("--out <dir>", "where to write the runs and the summaries (default: store/suite-<name>/<time>)")
    .option("--shard <i/n>", "run only every nth case, starting with the ith", parseShard)
    .option("--fail-fast", "start no case after one that did not pass")
    .addOption(pluginFlag())
    .option("--baseline <dir>", "say what is new and what is fixed since the suite in this directory")
    .action(suite);
}

function say(line: string): void {
  process.stdout.write(`${plainText(line)}\n`);
}

async function suite(
  file: string,
  { out, shard, failFast = false, timeBudget, baseline, plugin }: Flags,
): Promise<void> {
  const whole = await readSuite(file, plugin);
  await checkFaults(file, whole.cases);
  for (const { name, request } of whole.cases) {
    for (const warning of request.warnings)
      process.stderr.write(`${plainText(`warning: case "${name}": ${warning}`)}\n`);
  }
  const cases = whole.cases.filter((_, index) => shard === undefined || index % shard.count === shard.index - 1);
  const shardName = shard && `${shard.index}/${shard.count}`;
  if (cases.length === 0)
    throw new UserError(`shard ${shardName} is empty, since ${file} has only ${counted(whole.cases.length, "case")}`);
  const outDir = out ?? storeFolder(`suite-${slug(whole.name)}`);
  if (existsSync(join(outDir, RECORD_FILE)))
    throw new UserError(`${outDir} already holds a suite; give another --out, or remove it first`);
  const earlier = baseline === undefined ? undefined : readBaseline(baseline);

  const stop = new AbortController();
  for (const signal of STOP_SIGNALS) process.once(signal, () => stop.abort("the suite was interrupted"));
  const budget = timeBudget ?? whole.budgetSeconds;
  if (budget) setTimeout(() => stop.abort(`the suite's time budget of ${budget} s ran out`), budget * 1000).unref();
  const outcome = await runSuite(
    { ...whole, cases },
    {
      outDir,
      shard: shardName,
      failFast,
      baseline: earlier,
      stop: stop.signal,
      onStart: ({ request }, index) =>
        process.stderr.write(`[${index + 1}/${cases.length}] ${plainText(request.command)}\n`),
      onEnd: ({ status, name, seconds, message }) =>
        say(
          `${statusWord(status).toUpperCase().padEnd(8)}${name}${seconds > 0 ? ` (${duration(seconds * 1000)})` : ""}: ${message}`,
        ),
    },
  );
  announce(outcome, outDir);
  process.exitCode =
    EXIT_CODES.find(([status]) => outcome.record.cases.some((each) => each.status === status))?.[1] ?? 0;
}

function announce({ record, changes }: SuiteOutcome, outDir: string): void {
  if (changes) {
    say("");
    say(`Since the baseline:${changes.length === 0 ? ` ${NO_CHANGES}` : ""}`);
    for (const { kind, name, detail } of changes) say(`  ${CHANGE_TITLES[kind]}: ${name} (${detail})`);
  }
  say("");
  say(`Suite ${titleOf(record)}: ${tally(record)}.`);
  say(`Index: ${join(outDir, "index.html")}`);
  const summaryFile = process.env.GITHUB_STEP_SUMMARY;
  try {
    if (summaryFile) appendFileSync(summaryFile, `\n${markdown(record, changes)}`);
  } catch (error) {
    process.stderr.write(`weirtest: cannot add to GITHUB_STEP_SUMMARY: ${plainText(messageOf(error))}\n`);
  }
}
