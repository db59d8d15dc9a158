/** Reads a suite file, which docs/ci.md describes, into its cases. */

import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { z } from "zod";
import { anomalyNamesOf } from "../../../checkers/models.js";
import { judgesFor } from "../../core/judges.js";
import { messageOf, UserError } from "../../env/errors.js";
import { parseYaml } from "../../systems/defined/yaml.js";
import { defaultTimeoutSeconds } from "../launch.js";
import { withoutSecrets } from "../run-directory.js";
import { camelCase, type RunFlags, type RunRequest, runRequest } from "../run-request.js";

const VERSION = 1;
const MAX_CASES = 10_000;
export const MAX_SECONDS = 14 * 86_400;

const scalar = z.union([z.string(), z.number(), z.boolean()]);
const flagValue = z.union([scalar, z.array(scalar), z.record(z.string(), scalar)]);
const flags = z.record(z.string(), flagValue);
const seconds = z.number().positive().max(MAX_SECONDS);

const SUITE = z.strictObject({
  version: z.literal(VERSION),
  name: z.string().min(1).optional(),
  "time-budget": seconds.optional(),
  defaults: flags.optional(),
  cases: z
    .array(
      z.strictObject({
        name: z.string().min(1),
        run: flags.optional(),
        matrix: z.record(z.string(), z.array(flagValue).min(1)).optional(),
        expect: z
          .preprocess((names) => [names].flat(), z.array(z.enum(anomalyNamesOf(await judgesFor([])))).min(1))
          .optional(),
        timeout: seconds.optional(),
      }),
    )
    .min(1),
});

type Entry = z.infer<typeof SUITE>["cases"][number];

export interface Case {
  /** Unique in its suite, and what a baseline knows it by. */
  readonly name: string;
  readonly request: RunRequest;
  /** At least one of these must be found. Empty if the run must be valid. */
  readonly expected: readonly string[];
  readonly timeoutSeconds: number;
}

export interface Suite {
  readonly name: string;
  readonly budgetSeconds: number | undefined;
  readonly cases: readonly Case[];
}

/** Every case's flags are checked here, so that a slip in the last does not wait for the first to run. */
export function readSuite(file: string): Suite {
  try {
    const suite = validated(parseYaml(readFileSync(file, "utf8")));
    const count = suite.cases.reduce((sum, entry) => sum + sizeOf(entry), 0);
    if (count > MAX_CASES) throw new Error(`it has ${count} cases, and the most is ${MAX_CASES}`);
    const cases = suite.cases.flatMap((entry) => expand(entry, suite.defaults ?? {}));
    const names = new Set<string>();
    for (const { name } of cases) {
      if (names.has(name)) throw new Error(`two cases are named "${name}"`);
      names.add(name);
    }
    return { name: suite.name ?? basename(file).replace(/\.\w+$/, ""), budgetSeconds: suite["time-budget"], cases };
  } catch (error) {
    throw new UserError(`${file}: ${messageOf(error)}`);
  }
}

function validated(document: unknown): z.infer<typeof SUITE> {
  const { version } = z.object({ version: z.number() }).safeParse(document).data ?? {};
  if (version === undefined) throw new Error(`a suite file starts with "version: ${VERSION}"`);
  if (version > VERSION)
    throw new Error(`it has version ${version}, but this weirtest reads up to ${VERSION}; upgrade it`);
  const { data, error } = SUITE.safeParse(document);
  if (data) return data;
  throw new Error(
    error.issues.map(({ path, message }) => `${z.core.toDotPath(path) || "at the top"}: ${message}`).join("\n"),
  );
}

function sizeOf({ matrix = {} }: Entry): number {
  return Object.values(matrix).reduce((product, values) => product * values.length, 1);
}

function expand({ name: stem, run = {}, matrix = {}, expect = [], timeout }: Entry, defaults: RunFlags): Case[] {
  const points = Object.entries(matrix).reduce<RunFlags[]>(
    (earlier, [flag, values]) => earlier.flatMap((point) => values.map((value) => ({ ...point, [flag]: value }))),
    [{}],
  );
  return points.map((point) => {
    const coordinates = Object.entries(withoutSecrets(point)).map(([flag, value]) => `${flag}=${label(value)}`);
    const name = [stem, ...coordinates].join(" ");
    try {
      const request = runRequest(overlaid([defaults, run, point]));
      return { name, request, expected: expect, timeoutSeconds: timeout ?? defaultTimeoutSeconds(request) };
    } catch (error) {
      throw new Error(`case "${name}": ${messageOf(error)}`);
    }
  });
}

/** A later layer wins. Maps, such as `set`, are merged key by key. */
function overlaid(layers: readonly RunFlags[]): RunFlags {
  const merged = new Map<string, [name: string, value: RunFlags[string]]>();
  for (const [name, value] of layers.flatMap((layer) => Object.entries(layer))) {
    const [, earlier] = merged.get(camelCase(name)) ?? [];
    merged.set(camelCase(name), [name, isMap(earlier) && isMap(value) ? { ...earlier, ...value } : value]);
  }
  return Object.fromEntries(merged.values());
}

function isMap(value: RunFlags[string]): value is Readonly<Record<string, string>> {
  return typeof value === "object" && !Array.isArray(value);
}

function label(value: RunFlags[string]): string {
  return String(isMap(value) ? Object.entries(value).map((pair) => pair.join("=")) : value);
}
