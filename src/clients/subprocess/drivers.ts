import { join } from "node:path";
import { UserError } from "../../env/errors.js";
import type { BuildContext } from "../../parts/part.js";
import { driverFolder, type Say } from "../../toolchain/build.js";
import type { OpenClient } from "../client.js";

/** Clients in other processes. They are loaded on demand, since most runs use none. */

const GSON = "com.google.code.gson:gson:2.11.0";

export async function driverClients(
  argv: readonly string[],
  { outDir, giveUp, atEnd }: BuildContext,
): Promise<OpenClient> {
  const { Driver } = await import("./driver.js");
  const { subprocessClients } = await import("./client.js");
  const driver = await Driver.start({ argv, logFile: join(outDir, "logs", "client.log"), onBroken: giveUp });
  atEnd(async () => driver.stop());
  return subprocessClients(driver);
}

/** Builds the Java driver on first use, and gives the command that runs it. */
export async function javaDriver(version: string | undefined, say: Say): Promise<string[]> {
  const { resolveJars } = await import("../../toolchain/jars.js");
  const { javaObstacle, KAFKA_VERSION, LIGHT_JVM, SIMPLE_LOGGER } = await import("../../toolchain/java.js");
  const obstacle = await javaObstacle();
  if (obstacle) throw new UserError(`--client java cannot run here: ${obstacle}`);
  const maven = [`org.apache.kafka:kafka-clients:${version ?? KAFKA_VERSION}`, GSON, SIMPLE_LOGGER.maven];
  const jars = await resolveJars({ maven, sources: driverFolder("java") }, say);
  const logging = [...SIMPLE_LOGGER.flags, "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"];
  const memory = ["-Xmx1g", "-XX:+ExitOnOutOfMemoryError"];
  return ["java", ...memory, ...LIGHT_JVM, ...logging, "-cp", join(jars, "*"), "weirtest.Driver"];
}

/** The same for the franz-go driver. */
export async function franzGoDriver(say: Say): Promise<string[]> {
  const { buildGoProgram } = await import("../../toolchain/go.js");
  return [await buildGoProgram(driverFolder("franz-go"), say)];
}
