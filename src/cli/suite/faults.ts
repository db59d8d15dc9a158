/** Finds a mistyped fault or target before the first case runs. It starts nothing and fetches nothing. */

import { dirname, join, resolve } from "node:path";
import { parseFaults } from "../../../nemesis/schedule.js";
import { UserError } from "../../env/errors.js";
import { Random } from "../../env/random.js";
import { World } from "../../env/sim/world.js";
import { ignore } from "../../env/wait.js";
import { SimHosts } from "../../hosts/sim.js";
import { loadSystemFile, SYSTEM_FILE } from "../../systems/defined/load.js";
import { parseDefinition } from "../../systems/defined/schema.js";
import { type Defined, definedSystem } from "../../systems/defined/system.js";
import { kafkaDefinition } from "../../systems/kafka.js";
import type { System } from "../../systems/system.js";
import { driverFolder } from "../parts/drivers.js";
import { ALL_FAULTS, FAULTS } from "../parts/faults.js";
import { ownFault } from "../parts/own-fault.js";
import type { RunOptions, Setting } from "../parts/part.js";
import { makeSystem } from "../parts/systems.js";
import { makeWorkload, type WorkloadPart } from "../parts/workloads.js";
import type { Case } from "./file.js";

const NO_SETTING: Setting = { outDir: ".", say: ignore, atEnd: ignore };
/** Between them, the built-in broker and engine take every fault that another system can. */
const STAND_IN = { system: "builtin", set: {}, bootstrap: undefined, kafkaVersion: undefined, kafkaHome: undefined };

export async function checkFaults(file: string, cases: readonly Case[]): Promise<void> {
  const seen = new Set<string>();
  for (const { name, request } of cases) {
    const key = JSON.stringify({ ...request.options, seed: 0 });
    if (seen.has(key)) continue;
    seen.add(key);
    try {
      await checkCase(request.options);
    } catch (error) {
      throw error instanceof UserError ? new UserError(`${file}: case "${name}": ${error.message}`) : error;
    }
  }
}

async function checkCase(options: RunOptions): Promise<void> {
  const exact = await outline(options).catch(unlessBug);
  const part = exact ?? (await outline({ ...options, ...STAND_IN }).catch(unlessBug));
  if (!part) return;
  const table = { ...FAULTS, ...ownFault(options, NO_SETTING), ...part.faults };
  const { nodes } = part.system;
  const transactions = part.workload.options.transactions === true;
  for (const { fault, target } of parseFaults(options.nemesis, table, ALL_FAULTS)) {
    // What a wire fault aims at does not depend on the nodes.
    if (target === undefined || (!exact && table[fault].needs !== "wireProxy")) continue;
    table[fault].draw({ random: new Random(options.seed), nodes, target, down: [], transactions });
  }
}

/** Whatever else is wrong with a case may depend on the machine or the moment, and is for its own run to report. */
function unlessBug(error: unknown): undefined {
  if (!(error instanceof UserError)) throw error;
}

async function outline(options: RunOptions): Promise<WorkloadPart & { system: System }> {
  if (options.bootstrap !== undefined) throw new UserError("the cluster is known only by asking it");
  const defined = await withoutJars(options.system, ".");
  const brokerName = defined?.definition.pipeline?.broker;
  const processor = brokerName === undefined ? undefined : defined;
  const ofBroker = processor ? await withoutJars(brokerName as string, processor.context.baseFolder) : defined;
  const agents = options.set?.[processor ? "broker:agents" : "agents"];
  const builtin = { ...options, ...STAND_IN, set: agents === undefined ? undefined : { agents } };
  const broker = ofBroker ? await definedSystem(ofBroker) : (await makeSystem(builtin, NO_SETTING)).broker;
  const hosts = new SimHosts(new World(options.seed), {});
  const part = await makeWorkload(options, broker, { ...NO_SETTING, hosts, prefix: "outline", processor });
  return { ...part, system: part.system ?? broker };
}

/** Settings cannot change which nodes there are, so they are left at their defaults. */
async function withoutJars(source: string, folder: string): Promise<Defined | undefined> {
  if (source === "builtin") return undefined;
  if (/\.[cm]?js$/.test(source)) throw new UserError("a module is known only by running it");
  const file = SYSTEM_FILE.test(source) ? resolve(folder, source) : join(driverFolder(source), "system.yaml");
  const definition = parseDefinition(source === "kafka" ? kafkaDefinition({}) : await loadSystemFile(file, {}), source);
  for (const role of Object.values(definition.roles)) Object.assign(role, { jars: undefined, folders: {} });
  return { definition, context: { source, baseFolder: dirname(file), set: {}, hasSharedFolder: true, say: ignore } };
}
