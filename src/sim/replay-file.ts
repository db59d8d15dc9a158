import { readFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import type { Registry } from "../core/registry.js";
import { argumentsFor, commandLine } from "../core/request.js";
import { resolve } from "../core/resolve.js";
import { isRunReplay, oneALine, PLANNED_FAULT } from "../core/run-replay.js";
import { flagsOf } from "../core/spec.js";
import { messageOf, UserError } from "../env/errors.js";
import type { Values } from "../parts/option.js";
import { parseFlags } from "../parts/parse.js";
import { type Plan, type Scenario, simulatedOptions } from "./scenario.js";

const FORMAT = "weirtest-replay";
const VERSION = 1;

const REPLAY = z.strictObject({
  format: z.literal(FORMAT),
  version: z.literal(VERSION),
  anomaly: z.string(),
  options: z.record(z.string(), z.json()),
  physics: z.strictObject({
    latencyMs: z.number().min(0).max(100),
    syncMs: z.number().min(0).max(100),
    resetChance: z.number().min(0).max(0.01),
  }),
  faults: z.array(PLANNED_FAULT),
  operations: z.array(
    z.strictObject({
      slot: z.int().min(0),
      atMs: PLANNED_FAULT.shape.atMs,
      operation: z.object({ f: z.string() }).catchall(z.json()),
    }),
  ),
});

export interface Replay extends Scenario {
  /** What it gave when it was saved. */
  readonly anomaly: string;
  readonly plan: Plan;
}

/** Every option is written out, so that a later change of a default does not change the replay. */
export function formatReplay(registry: Registry, { anomaly, spec, physics, plan }: Replay): string {
  const simulated = simulatedOptions(registry);
  const stored = Object.entries(flagsOf(spec)).filter(([name]) => Object.hasOwn(simulated, name));
  const head = { format: FORMAT, version: VERSION, anomaly, options: Object.fromEntries(stored), physics };
  const fields = [
    ...Object.entries(head).map(([name, value]) => `"${name}": ${JSON.stringify(value)}`),
    `"faults": ${oneALine(plan.faults)}`,
    `"operations": ${oneALine(plan.operations)}`,
  ];
  return `{\n  ${fields.join(",\n  ")}\n}\n`;
}

export function replayCommand(registry: Registry, file: string): string {
  return commandLine("sim", [...argumentsFor(registry, {}), "--replay", file]);
}

/** The file names no plug-in, since opening one must never load code. */
export function readReplay(registry: Registry, file: string): Replay {
  try {
    const data = JSON.parse(readFileSync(file, "utf8").replace(/^\uFEFF/, ""));
    if (isRunReplay(file)) throw new Error("it is that of a real run; give it to weirtest run --replay");
    if (data?.format !== FORMAT) throw new Error("it is not a replay file");
    if (data.version > VERSION) throw new Error(`it has version ${data.version}, which needs a newer weirtest`);
    const problem = REPLAY.safeParse(data).error?.issues[0];
    if (problem) throw new Error(`${problem.path.join(".")}: ${problem.message}`);
    // The parsed copy would have its fields in another order, and the history would show that.
    const { anomaly, options, physics, faults, operations } = data as z.infer<typeof REPLAY>;
    const spec = resolve(registry, { given: checked(registry, options), isStored: true });
    if (operations.some(({ slot }) => slot >= spec.workload.concurrency))
      throw new Error("an operation's slot is not below the concurrency");
    return { anomaly, spec, physics, plan: { faults, operations } };
  } catch (error) {
    throw new UserError(`cannot replay ${file}: ${messageOf(error)}`);
  }
}

/** Each option must be one that the command line would take. */
function checked(registry: Registry, stored: Record<string, unknown>): Values {
  const options = simulatedOptions(registry);
  const advice = "if it is a plug-in's, give its --plugin FILE";
  if (typeof stored.workload === "string" && !registry.workloads.has(stored.workload)) {
    throw new Error(`options.workload: there is no workload "${stored.workload}"; ${advice}`);
  }
  for (const [name, value] of Object.entries(stored)) {
    try {
      if (!Object.hasOwn(options, name)) throw new Error(`there is no such option; ${advice}`);
      const parsed = parseFlags(options, { [name]: value })[name] ?? {};
      if (!isDeepStrictEqual(parsed, value)) throw new Error("it has the wrong type");
    } catch (error) {
      throw new Error(`options.${name}: ${messageOf(error)}`);
    }
  }
  if (stored.seed === undefined) throw new Error("options.seed is missing");
  return stored as Values;
}
