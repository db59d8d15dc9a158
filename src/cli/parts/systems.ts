import { dirname } from "node:path";
import { Option } from "commander";
import { z } from "zod";
import { UserError } from "../../env/errors.js";
import { builtinSystem } from "../../systems/builtin.js";
import { loadSystemFile, SYSTEM_FILE } from "../../systems/defined/load.js";
import { javaObstacle } from "../../systems/java.js";
import { KAFKA_VERSION, type KafkaOptions, kafkaDefinition } from "../../systems/kafka.js";
import type { System } from "../../systems/system.js";
import { brokerBug } from "../catalogue.js";
import { choiceFlag, listFlag, pairsFlag } from "../flags.js";
import { isBuiltin } from "../real-systems.js";
import { ownFaultFlags } from "./own-fault.js";
import type { FlagGroup, RunOptions, Setting } from "./part.js";
import { securityFlags } from "./security.js";

const BUILTIN_SETTINGS = z.strictObject({ agents: z.coerce.number().int().min(2).max(16).default(2) });

function builtin(options: RunOptions): System {
  const settings = BUILTIN_SETTINGS.safeParse(options.set ?? {});
  if (!settings.success) throw new UserError("the built-in broker has one setting: --set agents=N, from 2 to 16");
  const transactionVersion = Number(options.transactionVersion ?? 2);
  return builtinSystem({ ...settings.data, transactionVersion, bug: brokerBug(options.bug) });
}

/** Flags that only `--system kafka` reads. */
export function kafkaOptions({ kafkaVersion, kafkaHome, transactionVersion, set }: RunOptions): KafkaOptions {
  const replicas = set?.["default.replication.factor"];
  return {
    replicationFactor: replicas === undefined ? undefined : Number(replicas),
    version: kafkaVersion as string | undefined,
    home: kafkaHome as string | undefined,
    transactionVersion: transactionVersion === undefined ? undefined : Number(transactionVersion),
  };
}

/** Starts from a definition in the format of a system file. */
export async function fromDefinition(
  definition: unknown,
  { system: source, hosts, set = {} }: RunOptions,
  { say }: Setting,
  baseFolder = ".",
): Promise<System> {
  const { definedSystem } = await import("../../systems/defined/system.js");
  const needsJava = !SYSTEM_FILE.test(source) && (hosts === "local" || hosts === "netns");
  const obstacle = needsJava && (await javaObstacle());
  if (obstacle) throw new UserError(`--system ${source} cannot run here: ${obstacle}`);
  return definedSystem(definition, { source, baseFolder, set, say });
}

const SYSTEMS: Record<string, (options: RunOptions, setting: Setting) => System | Promise<System>> = {
  builtin,
  kafka: (options, setting) => fromDefinition(kafkaDefinition(kafkaOptions(options)), options, setting),
};

export const SYSTEM_FLAGS: FlagGroup = {
  heading: "System:",
  flags: () => [
    new Option(
      "--system <name>",
      `the system under test: ${Object.keys(SYSTEMS).join(", ")}, or a .yaml, .json or .mjs file`,
    ).default("builtin"),
    pairsFlag("--set <key=value>", "a setting of the system; may be repeated"),
    choiceFlag("--transaction-version <n>", "the newest transaction protocol that the system offers (default: 2)", [
      "1",
      "2",
    ]),
    new Option("--kafka-version <version>", `the Kafka release to fetch with Maven (default: ${KAFKA_VERSION})`),
    new Option("--kafka-home <dir>", "an unpacked Kafka release to run instead").conflicts("kafkaVersion"),
    listFlag("--bootstrap <host:port>", "test a cluster that is already up; may be a list").conflicts([
      "system",
      "set",
      "transactionVersion",
    ]),
    ...securityFlags(),
    ...ownFaultFlags(),
  ],
};

export async function makeSystem(options: RunOptions, setting: Setting): Promise<System> {
  const { system, bug } = options;
  const isFile = SYSTEM_FILE.test(system);
  if (!isFile && !Object.hasOwn(SYSTEMS, system)) {
    const names = Object.keys(SYSTEMS).join(", ");
    throw new UserError(`there is no system "${system}"; give ${names}, or a file that ends in .yaml, .json or .mjs`);
  }
  if (brokerBug(bug) && !isBuiltin(options)) throw new UserError(`--bug ${bug} is a switch in the built-in broker`);
  if ((options.kafkaVersion ?? options.kafkaHome) !== undefined && (isFile || system === "builtin")) {
    throw new UserError("--kafka-version and --kafka-home need --system kafka");
  }
  if (options.bootstrap !== undefined) return (await import("./bootstrap.js")).externalSystem(options);
  if (!isFile) return SYSTEMS[system](options, setting);
  if (options.transactionVersion !== undefined) {
    throw new UserError("--transaction-version cannot reach into a system file; make it a setting, and give --set");
  }
  return fromDefinition(await loadSystemFile(system, options.set ?? {}), options, setting, dirname(system));
}
