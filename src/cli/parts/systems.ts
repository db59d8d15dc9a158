import { dirname, join, resolve } from "node:path";
import { Option } from "commander";
import { z } from "zod";
import { UserError } from "../../env/errors.js";
import { builtinSystem } from "../../systems/builtin.js";
import { loadSystemFile, SYSTEM_FILE } from "../../systems/defined/load.js";
import { type DefinitionInput, parseDefinition } from "../../systems/defined/schema.js";
import type { Defined } from "../../systems/defined/system.js";
import { withFlinkRelease } from "../../systems/flink.js";
import { javaObstacle } from "../../systems/java.js";
import { KAFKA_VERSION, type KafkaOptions, kafkaDefinition } from "../../systems/kafka.js";
import type { System } from "../../systems/system.js";
import { brokerBug } from "../catalogue.js";
import { choiceFlag, listFlag, pairsFlag } from "../flags.js";
import { isBuiltin } from "../real-systems.js";
import { driverFolder } from "./drivers.js";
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

function kafkaOptions({ kafkaVersion, kafkaHome, transactionVersion, set }: RunOptions): KafkaOptions {
  const replicas = set?.["default.replication.factor"];
  return {
    replicationFactor: replicas === undefined ? undefined : Number(replicas),
    version: kafkaVersion as string | undefined,
    home: kafkaHome as string | undefined,
    transactionVersion: transactionVersion === undefined ? undefined : Number(transactionVersion),
  };
}

/** Those that come with weirtest in the format of a system file. All of them need Java. */
const SHIPPED: Record<string, (options: RunOptions) => unknown> = {
  kafka: (options) => kafkaDefinition(kafkaOptions(options)),
  "kafka-streams": () => loadSystemFile(join(driverFolder("kafka-streams"), "system.yaml"), {}),
  async flink({ flinkHome }) {
    const data = await loadSystemFile(join(driverFolder("flink"), "system.yaml"), {});
    return flinkHome === undefined ? data : withFlinkRelease(data as DefinitionInput, String(flinkHome));
  },
};
const NAMES = ["builtin", ...Object.keys(SHIPPED)].join(", ");

/** Marks a key of `--set` that is for the broker beside a stream processor. */
const FOR_BROKER = "broker:";

export const SYSTEM_FLAGS: FlagGroup = {
  heading: "System:",
  flags: () => [
    new Option("--system <name>", `the system under test: ${NAMES}, or a .yaml, .json or .mjs file`).default("builtin"),
    pairsFlag("--set <key=value>", `a setting of the system, or with ${FOR_BROKER}KEY of its broker; may be repeated`),
    choiceFlag("--transaction-version <n>", "the newest transaction protocol that the system offers (default: 2)", [
      "1",
      "2",
    ]),
    new Option("--kafka-version <version>", `the Kafka release to fetch with Maven (default: ${KAFKA_VERSION})`),
    new Option("--kafka-home <dir>", "an unpacked Kafka release to run instead").conflicts("kafkaVersion"),
    new Option("--flink-home <dir>", "an unpacked Flink release to run instead of Maven's jars"),
    listFlag("--bootstrap <host:port>", "use a cluster that is already up; may be a list").conflicts(
      "transactionVersion",
    ),
    ...securityFlags(),
    ...ownFaultFlags(),
  ],
};

export async function makeSystem(
  options: RunOptions,
  setting: Setting,
): Promise<{ broker: System; processor?: Defined }> {
  const { system, set = {} } = options;
  if (options.flinkHome !== undefined && system !== "flink") throw new UserError("--flink-home needs --system flink");
  const defined = await define(options, setting);
  const pipeline = defined?.definition.pipeline;
  if (!pipeline) {
    if (defined && options.bootstrap !== undefined)
      throw new UserError(`--system ${system} starts a broker, so it cannot go with --bootstrap`);
    const misplaced = Object.keys(set).find((key) => key.startsWith(FOR_BROKER));
    if (misplaced) throw new UserError(`--set ${misplaced}: ${system} is the broker itself, so drop "${FOR_BROKER}"`);
    return { broker: await makeBroker(options, defined) };
  }
  if (options.workload !== "pipeline") throw new UserError(`${system} is a stream processor; give --workload pipeline`);

  const pairs = Object.entries(set);
  const own = pairs.filter(([key]) => !key.startsWith(FOR_BROKER));
  const brokers = pairs.filter(([key]) => key.startsWith(FOR_BROKER));
  const named = SYSTEM_FILE.test(pipeline.broker)
    ? resolve(defined.context.baseFolder, pipeline.broker)
    : pipeline.broker;
  const brokerOptions = {
    ...options,
    system: options.bootstrap === undefined ? named : "builtin",
    set: Object.fromEntries(brokers.map(([key, value]) => [key.slice(FOR_BROKER.length), value])),
  };
  const processor = { ...defined, context: { ...defined.context, set: Object.fromEntries(own) } };
  return { broker: await makeBroker(brokerOptions, await define(brokerOptions, setting)), processor };
}

/** Reads the definition of any system but the built-in one. */
async function define(options: RunOptions, { say }: Setting): Promise<Defined | undefined> {
  const { system: source, hosts, set = {} } = options;
  if (source === "builtin") return undefined;
  const isFile = SYSTEM_FILE.test(source);
  if (!isFile && !Object.hasOwn(SHIPPED, source)) {
    throw new UserError(`there is no system "${source}"; give ${NAMES}, or a file that ends in .yaml, .json or .mjs`);
  }
  const data = await (isFile ? loadSystemFile(source, set) : SHIPPED[source](options));
  const isHere = hosts === "local" || hosts === "netns";
  const obstacle = !isFile && isHere && (await javaObstacle());
  if (obstacle) throw new UserError(`--system ${source} cannot run here: ${obstacle}`);
  const baseFolder = isFile ? dirname(source) : driverFolder(source);
  return {
    definition: parseDefinition(data, source),
    context: { source, baseFolder, set, hasSharedFolder: isHere, say },
  };
}

async function makeBroker(options: RunOptions, defined: Defined | undefined): Promise<System> {
  const { system, bug, set = {} } = options;
  if (brokerBug(bug) && !isBuiltin(options)) throw new UserError(`--bug ${bug} is a switch in the built-in broker`);
  if ((options.kafkaVersion ?? options.kafkaHome) !== undefined && system !== "kafka") {
    throw new UserError("--kafka-version and --kafka-home need --system kafka");
  }
  if (options.bootstrap !== undefined) {
    if (Object.keys(set).length > 0) throw new UserError("--set cannot change a cluster that is already up");
    return (await import("./bootstrap.js")).externalSystem(options);
  }
  if (!defined) return builtin(options);
  if (options.transactionVersion !== undefined && system !== "kafka") {
    throw new UserError("--transaction-version cannot reach into a system file; make it a setting, and give --set");
  }
  return (await import("../../systems/defined/system.js")).definedSystem(defined);
}
