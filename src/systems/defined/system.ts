import { randomBytes } from "node:crypto";
import { statSync } from "node:fs";
import { resolve } from "node:path";
import { messageOf, UserError } from "../../env/errors.js";
import type { Command, NodeSpec, Site } from "../../hosts/hosts.js";
import { resolveJars } from "../jars.js";
import { KAFKA_PORT, type System } from "../system.js";
import { commandOf, type Fill } from "./command.js";
import { isReady, type Readiness } from "./ready.js";
import { type Definition, invalidDefinition, parseDefinition, type Role } from "./schema.js";
import { render, type Settings, type View } from "./template.js";

export interface DefinitionContext {
  /** Where the definition came from, for errors. */
  readonly source: string;
  /** What its local paths are relative to. */
  readonly baseFolder: string;
  /** Overrides its settings. */
  readonly set: Settings;
  say(message: string): void;
}

const USUAL_REPLICAS = 3;
const NO_ADDRESS = { host: "", port: 0 };
const NOWHERE: Site = { listenAddress: () => NO_ADDRESS, address: () => NO_ADDRESS, dataFolder: () => "" };

/** Checks a definition whole, then fetches the jars that it needs. */
export async function definedSystem(data: unknown, context: DefinitionContext): Promise<System> {
  const definition = parseDefinition(data, context.source);
  const { roles } = definition;
  const nodes = nodesOf(definition);
  const brokerCount = nodes.filter(({ ports }) => ports.includes(KAFKA_PORT)).length;
  const problems = problemsOf(definition, nodes, brokerCount);
  if (problems.length > 0) throw invalidDefinition(context.source, problems);

  const settings = settingsOf(definition, context);
  const clusterId = newClusterId();
  const filler =
    (role: string, view: View): Fill =>
    (field, template) => {
      try {
        return render(String(template), view);
      } catch (error) {
        throw invalidDefinition(context.source, [`roles.${role}.${field}: ${messageOf(error)}`]);
      }
    };
  const commandFor = (reader: NodeSpec, site: Site): Command =>
    commandOf(roles[reader.role], filler(reader.role, { settings, place: { nodes, reader, site, clusterId } }));
  // A wrong placeholder should not wait for a download or for the hosts.
  for (const node of nodes) commandFor(node, NOWHERE);

  const equipment = new Map<string, Pick<Command, "image" | "folders">>();
  for (const [name, role] of Object.entries(roles)) {
    equipment.set(name, await equip(name, role, filler(name, { settings }), context));
  }

  return {
    nodes,
    replicationFactor: definition.replicationFactor ?? Math.min(USUAL_REPLICAS, brokerCount),
    startTimeoutMs: definition.startTimeout * 1000,
    recoveryMs: definition.recoveryTimeout * 1000,
    program(node, site) {
      const reader = nodes.find(({ name }) => name === node.name) as NodeSpec;
      return { ...commandFor(reader, site), ...equipment.get(reader.role) };
    },
    isReady: (env, { name, role }, site) =>
      isReady(env, readinessOf(roles[role]) as Readiness, name, site, brokerCount),
  };
}

function nodesOf({ roles }: Definition): NodeSpec[] {
  return Object.entries(roles).flatMap(([role, { count, ports }]) =>
    Array.from({ length: count }, (_, i) => ({ name: count === 1 ? role : `${role}${i + 1}`, role, ports })),
  );
}

function readinessOf({ ready, ports }: Role): Readiness | undefined {
  return ready ?? (ports.includes(KAFKA_PORT) ? "kafka" : undefined);
}

function problemsOf({ roles, replicationFactor = 0 }: Definition, nodes: NodeSpec[], brokerCount: number): string[] {
  const problems = Object.entries(roles).flatMap(([name, role]) =>
    problemsOfRole(role).map((problem) => `roles.${name}.${problem}`),
  );
  const twin = nodes.find(({ name }, i) => nodes.findIndex((other) => other.name === name) !== i);
  if (twin) problems.push(`roles.${twin.role}: two nodes would be named ${twin.name}`);
  if (brokerCount === 0) problems.push(`roles: no role has a port named ${KAFKA_PORT}, so clients have nowhere to go`);
  else if (replicationFactor > brokerCount) problems.push(`replicationFactor: there are only ${brokerCount} brokers`);
  return problems;
}

function problemsOfRole(role: Role): string[] {
  const problems: string[] = [];
  if (!role.command && !role.image) problems.push("command: give a command, or an image that has one");
  else if (!role.command && role.prepare) problems.push("prepare: it needs a command to follow it");
  if (new Set(role.ports).size < role.ports.length) problems.push("ports: a name is there twice");
  const ready = readinessOf(role);
  if (!ready) return [...problems, "ready: say how to tell that the node has started"];
  if (ready !== "kafka" && "log" in ready) {
    try {
      new RegExp(ready.log);
    } catch (error) {
      problems.push(`ready.log: ${messageOf(error)}`);
    }
    return problems;
  }
  const port = ready === "kafka" ? KAFKA_PORT : "tcp" in ready ? ready.tcp : ready.http;
  return role.ports.includes(port) ? problems : [...problems, `ready: the role has no port named ${port}`];
}

/** A setting that nothing reads would make the user believe in a test that never ran. */
function settingsOf({ settings, roles }: Definition, { set, source }: DefinitionContext): Settings {
  const used = [...JSON.stringify(roles).matchAll(/\{\{\s*settings(?:\.([^{}\s]+))?\s*\}\}/g)].map(([, key]) => key);
  const takesAny = used.some((key) => key === undefined);
  const known = [...new Set([...Object.keys(settings), ...used])];
  const stray = takesAny ? undefined : Object.keys(set).find((key) => !known.includes(key));
  if (stray !== undefined)
    throw new UserError(`${source} has no setting ${stray}; it has ${known.join(", ") || "none"}`);
  return Object.fromEntries(Object.entries({ ...settings, ...set }).map(([key, value]) => [key, String(value)]));
}

async function equip(name: string, role: Role, fill: Fill, { source, baseFolder, say }: DefinitionContext) {
  const localFolder = (field: string, template: string): string => {
    const folder = resolve(baseFolder, fill(field, template));
    if (statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return folder;
    throw invalidDefinition(source, [`roles.${name}.${field}: there is no folder ${folder}`]);
  };
  const image = role.image && fill("image", role.image);
  const folders = Object.fromEntries(
    Object.entries(role.folders).map(([path, local]) => [path, localFolder(`folders.${path}`, local)]),
  );
  if (role.jars) {
    const maven = role.jars.maven.map((coordinates) => fill("jars.maven", coordinates));
    const sources = role.jars.sources && localFolder("jars.sources", role.jars.sources);
    folders.jars = await resolveJars({ maven, sources }, say);
  }
  return { image, folders };
}

/** In the form that Kafka wants: 16 bytes in base64url, which must not begin with a hyphen. */
function newClusterId(): string {
  return randomBytes(16).fill(0x41, 0, 1).toString("base64url");
}
