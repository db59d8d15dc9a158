import { type ClientPart, defineClient } from "../parts/client.js";
import type { Features } from "./client.js";
import { driverClients, franzGoDriver, javaDriver } from "./subprocess/drivers.js";

const features: Features = { transactions: true, groups: true, offsetCommits: true };

export const CLIENT_PARTS = [
  defineClient({
    name: "kafkajs",
    features,
    simulable: true,
    create: async () => (await import("./kafkajs/index.js")).openKafkajs,
  }),
  defineClient({
    name: "java",
    features,
    options: {
      clientVersion: {
        kind: "text",
        placeholder: "version",
        isStrict: true,
        help: "the version of the Java client (default: the default of --kafka-version)",
      },
    },
    create: async ({ clientVersion }, context) => driverClients(await javaDriver(clientVersion, context.say), context),
  }),
  defineClient({
    name: "franz-go",
    features,
    create: async (_, context) => driverClients(await franzGoDriver(context.say), context),
  }),
] as const;

/** The client of `--client-command`. */
export function commandClient(command: string): ClientPart {
  return { name: "--client-command", features, create: (_, context) => driverClients(["sh", "-c", command], context) };
}
