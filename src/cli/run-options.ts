import { randomInt } from "node:crypto";
import { Command, Option } from "commander";
import { MODEL_NAMES, validatePolicy } from "../../checkers/models.js";
import { judgesFor } from "../core/judges.js";
import { quoteIfNeeded } from "../env/shell.js";
import { BUGS } from "./catalogue.js";
import { choiceFlag, decimalFlag, listFlag, numberFlag } from "./flags.js";
import { CLIENT_FLAGS } from "./parts/clients.js";
import { FAULT_FLAGS } from "./parts/faults.js";
import { HOST_FLAGS } from "./parts/hosts.js";
import type { FlagGroup, RunOptions } from "./parts/part.js";
import { SYSTEM_FLAGS } from "./parts/systems.js";
import { WORKLOAD_FLAGS } from "./parts/workloads.js";
import { systemPreset } from "./real-systems.js";

export const MAX_SEED = 2 ** 32 - 1;

const RUN_FLAGS: FlagGroup = {
  heading: "Run:",
  flags: () => [
    decimalFlag("--time-limit <seconds>", "how long the workload and the faults run", 0.1, 7 * 86_400).default(20),
    decimalFlag(
      "--recovery-timeout <seconds>",
      "how long the system may take to recover (default: its own)",
      1,
      86_400,
    ),
    numberFlag("--seed <n>", "decides the operations and the faults (default: a new one)", 0, MAX_SEED),
    choiceFlag(
      "--bug <name>",
      "turn on a known bug, with the workload and the faults that expose it",
      Object.keys(BUGS),
    ),
    choiceFlag("--model <name>", "which anomalies are allowed", MODEL_NAMES).default("kafka"),
    listFlag("--allow <names>", "anomalies to allow as well"),
    listFlag("--forbid <names>", "anomalies to forbid as well"),
    new Option("--out <dir>", "the run directory (default: store/<name>/<time>)"),
    new Option("--json", "print the result alone, as JSON"),
  ],
};

export function addRunFlags(command: Command): Command {
  for (const { heading, flags } of [RUN_FLAGS, WORKLOAD_FLAGS, FAULT_FLAGS, SYSTEM_FLAGS, HOST_FLAGS, CLIENT_FLAGS]) {
    for (const flag of flags()) command.addOption(flag.helpGroup(heading));
  }
  return command;
}

function defaultFlags(): object {
  return addRunFlags(new Command()).opts();
}

/** The flags that the user typed, apart from the defaults. */
export function givenFlags(command: Command): Partial<RunOptions> {
  return Object.fromEntries(
    Object.entries(command.opts()).filter(([name]) => command.getOptionValueSource(name) === "cli"),
  );
}

const JUDGES = await judgesFor([]);

/** What the user gives wins over a bug's preset, that over the system's, and that over the defaults. */
export function resolveOptions(given: Partial<RunOptions>): RunOptions {
  // A mistyped anomaly should not wait for the end of the run.
  validatePolicy(given, JUDGES);
  const preset = given.bug === undefined ? {} : BUGS[given.bug].preset;
  const chosen = { ...preset, ...given };
  return { seed: randomInt(1_000_000), ...defaultFlags(), ...systemPreset(chosen), ...chosen } as RunOptions;
}

/** The command line that runs the same test again, quoted for a POSIX shell. */
export function commandLine(command: Command, flags: Partial<RunOptions>): string {
  const words = command.options.flatMap((option): string[] => {
    const value = flags[option.attributeName()];
    const flag = option.long as string;
    if (value === undefined || flag === "--out" || flag === "--json") return [];
    if (typeof value === "boolean") return value === option.negate ? [] : [flag];
    if (typeof value !== "object") return [flag, String(value)];
    const repeated = Array.isArray(value) ? value : Object.entries(value ?? {}).map(([key, text]) => `${key}=${text}`);
    return repeated.flatMap((text) => [flag, String(text)]);
  });
  return ["weirtest", command.name(), ...words.map(quoteIfNeeded)].join(" ");
}
