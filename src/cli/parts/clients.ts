import { Option } from "commander";
import { type ClientSettings, type OpenClient, SAFE_SETTINGS } from "../../clients/client.js";
import { openKafkajs } from "../../clients/kafkajs/index.js";
import { UserError } from "../../env/errors.js";
import { SYSTEM_FILE } from "../../systems/defined/load.js";
import { clientBug } from "../catalogue.js";
import { choiceFlag, decimalFlag } from "../flags.js";
import { driverClients, franzGoDriver, javaDriver } from "./drivers.js";
import type { FlagGroup, RunOptions, Setting } from "./part.js";
import { securityOf } from "./security.js";

interface ClientFlags {
  readonly acks: "all" | "1" | "0";
  readonly idempotence: boolean;
  readonly isolation: ClientSettings["isolation"];
  readonly offsetReset: ClientSettings["offsetReset"];
  readonly autoCommit?: boolean;
  readonly transactionTimeout: number;
  readonly requestTimeout: number;
}

const CLIENTS: Record<string, (options: RunOptions, setting: Setting) => OpenClient | Promise<OpenClient>> = {
  kafkajs: () => openKafkajs,
  java: async ({ clientVersion }, setting) =>
    driverClients(await javaDriver(clientVersion as string | undefined, setting.say), setting),
  "franz-go": async (_, setting) => driverClients(await franzGoDriver(setting.say), setting),
};

/** A call may time out on one request, and still have the time to try another node. */
const REQUESTS_A_CALL = SAFE_SETTINGS.callTimeoutMs / SAFE_SETTINGS.requestTimeoutMs;

/** A broker with Kafka's default settings refuses a shorter one. */
const KAFKA_SHORTEST_SESSION_MS = 6000;

export const CLIENT_FLAGS: FlagGroup = {
  heading: "Client:",
  flags: () => [
    choiceFlag("--client <name>", "the Kafka client", Object.keys(CLIENTS)).default("kafkajs"),
    new Option(
      "--client-version <version>",
      "the version of the Java client (default: the default of --kafka-version)",
    ),
    new Option("--client-command <command>", "a program of your own that speaks the client protocol").conflicts(
      "client",
    ),
    choiceFlag("--acks <level>", "who must have a write before it is acknowledged", ["all", "1", "0"]).default("all"),
    new Option("--no-idempotence", "let a retried send be stored twice"),
    choiceFlag("--isolation <level>", "what consumers see", ["read_committed", "read_uncommitted"]).default(
      SAFE_SETTINGS.isolation,
    ),
    choiceFlag("--offset-reset <where>", "where a consumer without an offset starts", ["earliest", "latest"]).default(
      SAFE_SETTINGS.offsetReset,
    ),
    new Option("--auto-commit", "commit consumers' positions on a timer"),
    decimalFlag("--transaction-timeout <seconds>", "when the broker aborts an open transaction", 0.001, 900).default(
      SAFE_SETTINGS.transactionTimeoutMs / 1000,
    ),
    decimalFlag("--request-timeout <seconds>", "how long a client waits for one reply", 0.1, 600).default(
      SAFE_SETTINGS.requestTimeoutMs / 1000,
    ),
  ],
};

export async function makeClient(options: RunOptions, setting: Setting): Promise<OpenClient> {
  const { client, clientCommand, clientVersion, bug } = options;
  if (clientBug(bug) && (client !== "kafkajs" || clientCommand !== undefined)) {
    throw new UserError(`--bug ${bug} is a switch in the kafkajs client, so it cannot go with another client`);
  }
  if (clientVersion !== undefined && client !== "java") throw new UserError("--client-version needs --client java");
  if (clientCommand !== undefined) return driverClients(["sh", "-c", String(clientCommand)], setting);
  return CLIENTS[client](options, setting);
}

export function clientSettings(options: RunOptions, transactions: boolean, replicationFactor: number): ClientSettings {
  const flags = options as RunOptions & ClientFlags;
  const { acks, idempotence, isolation, offsetReset } = flags;
  if (transactions && (acks !== "all" || !idempotence)) {
    throw new UserError("transactions need --acks all and idempotence; add --no-transactions");
  }
  const isOurs = options.bootstrap === undefined && !SYSTEM_FILE.test(options.system);
  const requestTimeoutMs = Math.round(flags.requestTimeout * 1000);
  return {
    ...SAFE_SETTINGS,
    ...securityOf(options),
    acks: acks === "all" ? -1 : acks === "1" ? 1 : 0,
    // Kafka allows idempotence only with acks from all.
    idempotence: idempotence && acks === "all",
    isolation,
    offsetReset,
    autoCommit: flags.autoCommit === true,
    transactionTimeoutMs: Math.round(flags.transactionTimeout * 1000),
    requestTimeoutMs,
    callTimeoutMs: Math.round(requestTimeoutMs * REQUESTS_A_CALL),
    sessionTimeoutMs: isOurs ? SAFE_SETTINGS.sessionTimeoutMs : KAFKA_SHORTEST_SESSION_MS,
    replicationFactor,
    bug: clientBug(options.bug),
  };
}
