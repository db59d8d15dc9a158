import type { Broker, Cluster, Logger, Producer } from "kafkajs";

/** The parts of kafkajs 2.2.4 that its published types leave out or get wrong. The version is pinned for these. */

export interface RawRecord {
  readonly offset: string;
  readonly key: Buffer | null;
  readonly value: Buffer | null;
  readonly isControlRecord: boolean;
  readonly batchContext: { readonly producerId: string; readonly inTransaction: boolean };
}

export interface RawFetchedPartition {
  readonly partition: number;
  readonly abortedTransactions: readonly { producerId: string; firstOffset: string }[];
  readonly messages: readonly RawRecord[];
}

export interface KafkaBroker extends Omit<Broker, "fetch" | "joinGroup" | "syncGroup"> {
  fetch(request: object): Promise<{ responses: { topicName: string; partitions: RawFetchedPartition[] }[] }>;
  listOffsets(
    request: object,
  ): Promise<{ responses: { topic: string; partitions: { partition: number; offset: string }[] }[] }>;
  createTopics(request: object): Promise<unknown>;
  endTxn(request: object): Promise<unknown>;
  joinGroup(request: object): Promise<{
    generationId: number;
    leaderId: string;
    memberId: string;
    members: { memberId: string; memberMetadata: Buffer }[];
  }>;
  syncGroup(request: object): Promise<{ memberAssignment: Buffer }>;
  heartbeat(request: object): Promise<unknown>;
  leaveGroup(request: object): Promise<unknown>;
}

export interface KafkaCluster extends Omit<Cluster, "findBroker" | "findControllerBroker" | "findGroupCoordinator"> {
  targetTopics: Set<string>;
  findBroker(request: { nodeId: string }): Promise<KafkaBroker>;
  findControllerBroker(): Promise<KafkaBroker>;
  findGroupCoordinator(request: { groupId: string; coordinatorType?: number }): Promise<KafkaBroker>;
}

export interface RequestQueue {
  readonly pending: readonly unknown[];
  scheduleCheckPendingRequests(): void;
}

export interface Modules {
  "cluster/index.js": new (options: object) => KafkaCluster;
  "producer/index.js": (options: object) => Producer;
  "network/requestQueue/index.js": { prototype: RequestQueue };
  "loggers/index.js": { createLogger(options: object): Logger };
  "consumer/filterAbortedMessages.js": (batch: Omit<RawFetchedPartition, "partition">) => RawRecord[];
  "consumer/assignerProtocol.js": typeof import("kafkajs").AssignerProtocol;
}

/** Kafka's error code, however deep kafkajs has wrapped it. Its names are outdated, so only numbers are used. */
export function errorCodeOf(error: unknown): number | undefined {
  const { code, cause, errors } = (error ?? {}) as { code?: unknown; cause?: unknown; errors?: unknown[] };
  if (typeof code === "number") return code;
  const inner = cause ?? errors?.[0];
  return inner && inner !== error ? errorCodeOf(inner) : undefined;
}
