import { Command, CommanderError } from "commander";
import { UserError } from "../env/errors.js";
import type { RunOptions } from "./parts/part.js";
import { withoutSecrets } from "./run-directory.js";
import { addRunFlags, commandLine, givenFlags, resolveOptions } from "./run-options.js";

type Scalar = string | number | boolean;

/** The flags of `weirtest run` without their dashes, as `time-limit` or `timeLimit`. */
export type RunFlags = Readonly<
  Record<string, Scalar | readonly Scalar[] | Readonly<Record<string, Scalar>> | undefined>
>;

/** A run whose flags are known to be right, and whose seed is chosen. */
export interface RunRequest {
  readonly args: readonly string[];
  readonly options: RunOptions;
  /** For a user to paste. It holds no secrets. */
  readonly command: string;
}

export function camelCase(name: string): string {
  return name.replace(/-(\w)/g, (_, letter: string) => letter.toUpperCase());
}

/** Throws a UserError at a flag or a value that `weirtest run` would refuse as it parsed them. */
export function runRequest(flags: RunFlags): RunRequest {
  const command = addRunFlags(new Command("run")).exitOverride();
  command.configureOutput({ writeErr: () => {} });
  const args = Object.entries(flags).flatMap(([name, value]): string[] => {
    const option = command.options.find((each) => each.attributeName() === camelCase(name));
    if (option === undefined) throw new UserError(`"${name}" is no flag of weirtest run; see weirtest run --help`);
    const flag = option.long as string;
    if (flag === "--out" || flag === "--json") throw new UserError(`"${name}" cannot be set here`);
    if (value === undefined) return [];
    if (!option.required && !option.optional) {
      if (typeof value !== "boolean") throw new UserError(`"${name}" must be true or false`);
      return value === option.negate ? [] : [flag];
    }
    if (typeof value !== "object") return [`${flag}=${value}`];
    if (Array.isArray(value)) return [`${flag}=${value.join(",")}`];
    return Object.entries(value).map(([key, text]) => `${flag}=${key}=${text}`);
  });
  try {
    command.parse(args, { from: "user" });
  } catch (error) {
    throw error instanceof CommanderError ? new UserError(error.message.replace(/^error: /, "")) : error;
  }
  const given = givenFlags(command);
  const options = resolveOptions(given);
  const { seed } = options;
  return {
    args: [...args, `--seed=${seed}`],
    options,
    command: commandLine(command, withoutSecrets({ ...given, seed })),
  };
}
