import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { OpenClient } from "../../clients/client.js";
import { UserError } from "../../env/errors.js";
import type { Setting } from "./part.js";

/** Clients in other processes. They are loaded on demand, since most runs use none. */

const GSON = "com.google.code.gson:gson:2.11.0";

export function driverFolder(name: string): string {
  return fileURLToPath(new URL(`../../../../drivers/${name}`, import.meta.url));
}

export async function driverClients(argv: readonly string[], setting: Setting): Promise<OpenClient> {
  const { giveUp } = setting;
  if (!giveUp) throw new UserError("only the kafkajs client can be simulated");
  const { Driver } = await import("../../clients/subprocess/driver.js");
  const { subprocessClients } = await import("../../clients/subprocess/client.js");
  const driver = await Driver.start({ argv, logFile: join(setting.outDir, "logs", "client.log"), onBroken: giveUp });
  setting.atEnd(async () => driver.stop());
  return subprocessClients(driver);
}

/** Builds the Java driver on first use, and gives the command that runs it. */
export async function javaDriver(version: string | undefined, say: Setting["say"]): Promise<string[]> {
  const { resolveJars } = await import("../../systems/jars.js");
  const { javaObstacle, LIGHT_JVM, SIMPLE_LOGGER } = await import("../../systems/java.js");
  const { KAFKA_VERSION } = await import("../../systems/kafka.js");
  const obstacle = await javaObstacle();
  if (obstacle) throw new UserError(`--client java cannot run here: ${obstacle}`);
  const maven = [`org.apache.kafka:kafka-clients:${version ?? KAFKA_VERSION}`, GSON, SIMPLE_LOGGER.maven];
  const jars = await resolveJars({ maven, sources: driverFolder("java") }, say);
  const logging = [...SIMPLE_LOGGER.flags, "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"];
  const memory = ["-Xmx1g", "-XX:+ExitOnOutOfMemoryError"];
  return ["java", ...memory, ...LIGHT_JVM, ...logging, "-cp", join(jars, "*"), "weirtest.Driver"];
}

/** The same for the franz-go driver. */
export async function franzGoDriver(say: Setting["say"]): Promise<string[]> {
  const { buildGoProgram } = await import("../../systems/go.js");
  return [await buildGoProgram(driverFolder("franz-go"), say)];
}
