import { waitUntil } from "../src/env/wait.js";
import type { Cluster } from "../src/harness/cluster.js";
import { type FaultContext, NoEffectError } from "../src/harness/fault.js";
import { KAFKA_PORT, protocolOf } from "../src/systems/system.js";
import { askBroker } from "../src/wire/session.js";

const ANSWER_TIMEOUT_MS = 1500;
const INTERVAL_MS = 100;

const convalescents = new WeakMap<Cluster, Set<string>>();

/** These nodes have been started again, and may lack data that they once had. */
export function noteConvalescent({ cluster }: FaultContext, nodes: readonly string[]): void {
  convalescents.set(cluster, new Set([...(convalescents.get(cluster) ?? []), ...nodes]));
}

/**
 * Waits until each of those is back. Otherwise faults that each take one node would together take the data of a
 * majority, and a loss would be blamed on a system that never promised to survive that. A script does
 * its own waiting.
 */
export async function awaitConvalescents(context: FaultContext, isTurnOver: () => boolean): Promise<void> {
  const waiting = convalescents.get(context.cluster) ?? new Set();
  async function isDecided(): Promise<boolean> {
    await Promise.all([...waiting].map(async (node) => (await isBack(context, node)) && waiting.delete(node)));
    return waiting.size === 0 || isTurnOver();
  }
  if (waiting.size > 0) await waitUntil(context.env.clock, Number.POSITIVE_INFINITY, isDecided, INTERVAL_MS);
  if (waiting.size > 0) throw new NoEffectError(`${[...waiting].join(", ")} had yet to recover from the last fault`);
}

/** It is ready, and as a Kafka broker it is in sync for every partition that it holds. */
async function isBack({ env, cluster }: FaultContext, node: string): Promise<boolean> {
  if ((await cluster.hosts.state(node)) !== "running" || !(await cluster.isReady(node))) return false;
  const address = cluster.entryPoints().find((entry) => entry.node === node)?.address;
  if (!address || protocolOf(cluster.system) !== KAFKA_PORT) return true;
  const metadata = await askBroker(env, address, ANSWER_TIMEOUT_MS, (broker) =>
    broker.call("Metadata", 4, { topics: null }),
  );
  if (!metadata) return false;
  const id = metadata.brokers.find(({ host, port }) => host === address.host && port === address.port)?.nodeId;
  return metadata.topics
    .flatMap(({ partitions }) => partitions)
    .every(({ replicas, inSyncReplicas }) =>
      replicas.every((replica) => replica !== (id ?? replica) || inSyncReplicas.includes(replica)),
    );
}
