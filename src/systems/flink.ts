import { existsSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { UserError } from "../env/errors.js";
import { LOG4J2_PROPERTIES } from "../toolchain/java.js";
import type { DefinitionInput } from "./file/schema.js";

/** Flink's Kafka connector is released apart from Flink, and built for each of its minor versions. */
const CONNECTORS: Readonly<Record<string, string>> = { "2.0": "4.0.1-2.0", "2.1": "5.0.0-2.1", "2.2": "5.0.0-2.2" };

/** Changes the definition in drivers/flink to take Flink and its logger from an unpacked release. */
export function withFlinkRelease(definition: DefinitionInput, home: string): DefinitionInput {
  const lib = resolve(join(home, "lib"));
  const jars = existsSync(lib) ? readdirSync(lib) : [];
  const [, version, minor] = jars.map((jar) => /^flink-dist-((\d+\.\d+).*)\.jar$/.exec(jar)).find(Boolean) ?? [];
  if (!version) throw new UserError(`${home} is no Flink release: there is no flink-dist-*.jar in ${lib}`);
  if (!minor.startsWith("2.")) throw new UserError(`${home} has Flink ${version}, and the jobs need Flink 2`);

  const isInRelease = (artifact: string): boolean => /\{\{settings\.versions\.flink\}\}$|^org\.slf4j:/.test(artifact);
  const roles = Object.entries(definition.roles).map(([name, role]) => [
    name,
    {
      ...role,
      jars: { ...role.jars, maven: role.jars?.maven.filter((artifact) => !isInRelease(artifact)), local: lib },
      files: { ...role.files, "log4j2.properties": LOG4J2_PROPERTIES },
      env: { ...role.env, LOG4J_CONFIGURATION_FILE: "log4j2.properties" },
    },
  ]);
  const connector = Object.hasOwn(CONNECTORS, minor) && { "versions.connector": CONNECTORS[minor] };
  const settings = { ...definition.settings, "versions.flink": version, ...connector };
  return { ...definition, settings, roles: Object.fromEntries(roles) };
}
