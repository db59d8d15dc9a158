import type { NodeSpec } from "../../hosts/hosts.js";
import type { Redundancy } from "../system.js";
import type { Definition } from "./schema.js";
import type { Settings } from "./template.js";

/** How a broker replicates, where that is known. */
export interface Replication {
  readonly protocol: string;
  readonly replicationFactor: number;
  readonly settings: Settings;
}

/** What each role says it tolerates. One that does not say may lose a minority in a broker, and else nothing. */
export function redundancyOf(
  { roles }: Definition,
  nodes: readonly NodeSpec[],
  replication?: Replication,
): Redundancy[] {
  const servers = nodes.filter(({ ports }) => replication && ports.includes(replication.protocol));
  const running = Object.entries(roles).filter(([role]) => nodes.some((node) => node.role === role));
  return running.map(([role, { tolerates }]) => {
    const own = nodes.filter((node) => node.role === role);
    const names = own.map(({ name }) => name);
    if (!replication) return { nodes: names, mayLose: tolerates ?? 0 };
    if (!servers.includes(own[0])) return { nodes: names, mayLose: tolerates ?? minorityOf(own.length) };
    const { replicationFactor, settings } = replication;
    const inSync = Number(settings["min.insync.replicas"]) || replicationFactor - minorityOf(replicationFactor);
    const spare = Math.max(0, Math.min(minorityOf(own.length), replicationFactor - inSync));
    return { nodes: names, mayLose: tolerates ?? spare, showsInWrites: servers.length <= replicationFactor };
  });
}

function minorityOf(count: number): number {
  return Math.floor((count - 1) / 2);
}
