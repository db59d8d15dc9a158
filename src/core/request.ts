import { UserError } from "../env/errors.js";
import { quoteIfNeeded } from "../env/shell.js";
import type { Values } from "../parts/option.js";
import { argumentsOf, parseFlags } from "../parts/parse.js";
import { type Registry, registryFor } from "./registry.js";
import { resolve } from "./resolve.js";
import { withoutSecrets } from "./run-directory.js";
import type { TestSpec } from "./spec.js";
import { warningsOf } from "./warnings.js";

/** A run whose flags are known to be right, and whose seed is chosen. */
export interface RunRequest {
  readonly spec: TestSpec;
  /** What the user gave, with the seed. */
  readonly given: Values;
  /** The arguments of `weirtest run` that ask for it. */
  readonly args: readonly string[];
  /** The same for a user to paste. It holds no secrets. */
  readonly command: string;
  /** The same again, to which a `--nemesis` can be added. */
  readonly commandLessFaults: string;
  readonly warnings: readonly string[];
}

export function requestOf(registry: Registry, given: Values): RunRequest {
  const spec = resolve(registry, { given });
  const seeded = { ...given, seed: spec.seed };
  const commandFor = (values: Values) => commandLine("run", argumentsFor(registry, withoutSecrets(values)));
  return {
    spec,
    given: seeded,
    args: argumentsFor(registry, seeded),
    command: commandFor(seeded),
    commandLessFaults: commandFor({ ...seeded, nemesis: undefined }),
    warnings: warningsOf(registry, spec, given),
  };
}

/** For the flags of a suite's case or a library call, which may name plug-ins. `plugins` come before those. */
export async function parseRequest(
  { plugin = [], ...flags }: { readonly plugin?: unknown },
  plugins: readonly string[] = [],
): Promise<RunRequest> {
  const files = [plugin].flat();
  if (!files.every((file) => typeof file === "string"))
    throw new UserError('"plugin" must be a file, or a list of files');
  const registry = await registryFor([...plugins, ...files]);
  return requestOf(registry, parseFlags(registry.options(), flags));
}

export function argumentsFor(registry: Registry, values: Values): string[] {
  return [...registry.plugins.flatMap((file) => ["--plugin", file]), ...argumentsOf(registry.options(), values)];
}

/** Quoted for a POSIX shell. */
export function commandLine(command: string, args: readonly string[]): string {
  return ["weirtest", command, ...args.map(quoteIfNeeded)].join(" ");
}
