import type { Env } from "../../env/env.js";
import { sleep } from "../../env/wait.js";
import { CODE } from "../../wire/error-codes.js";
import { type ClientOptions, nameOf, type Partition } from "../client.js";
import { errorCodeOf } from "./internals.js";
import { type Link, Links } from "./link.js";
import { listOffsets } from "./offsets.js";

const RETRY_MS = 50;
const READ_UNCOMMITTED = 0;
const NOT_YET: readonly unknown[] = [CODE.UNKNOWN_TOPIC_OR_PARTITION, CODE.LEADER_NOT_AVAILABLE];

async function ask<T>(env: Env, options: ClientOptions, what: string, work: (link: Link) => Promise<T>): Promise<T> {
  const links = new Links(env, "survey", options);
  try {
    return await links.use(what, work);
  } finally {
    links.discard();
  }
}

/** Connects, logs in, and says how many brokers the cluster has. */
export function countBrokers(env: Env, options: ClientOptions): Promise<number> {
  return ask(env, options, "connecting", async ({ cluster }) => {
    await cluster.connect();
    return (await cluster.metadata()).brokers.length;
  });
}

async function partitionsOf(link: Link, topic: string, allowAutoTopicCreation: boolean): Promise<Partition[]> {
  const cluster = await link.ready();
  const broker = await cluster.findBroker({ nodeId: String(link.env.random.pick(cluster.getNodeIds())) });
  const { topicMetadata } = await Object.assign(broker, { allowAutoTopicCreation }).metadata([topic]);
  const count = topicMetadata.find((each) => each.topic === topic)?.partitionMetadata.length ?? 0;
  return Array.from({ length: count }, (_, partition) => ({ topic, partition }));
}

/** Asks for a topic's metadata in the way that lets the broker make it, until it is there. */
export function partitionsOnceMade(env: Env, options: ClientOptions, topic: string): Promise<Partition[]> {
  return ask(env, options, `waiting for the broker to make ${topic}`, async (link) => {
    for (; ; await sleep(link.env.clock, RETRY_MS)) {
      const partitions = await partitionsOf(link, topic, true).catch((error) => {
        if (NOT_YET.includes(errorCodeOf(error))) return [];
        throw error;
      });
      if (partitions.length > 0) return partitions;
    }
  });
}

export function surveyTopic(
  env: Env,
  options: ClientOptions,
  topic: string,
): Promise<{ partitions: Partition[]; isEmpty: boolean }> {
  return ask(env, options, "asking for it", async (link) => {
    const partitions = await partitionsOf(link, topic, false);
    if (partitions.length === 0) throw new Error("it has no partitions");
    const starts = await listOffsets(link, partitions, "earliest", READ_UNCOMMITTED);
    const ends = await listOffsets(link, partitions, "latest", READ_UNCOMMITTED);
    const startOf = new Map(starts.map((start) => [nameOf(start), start.offset]));
    return { partitions, isEmpty: ends.every((end) => end.offset === startOf.get(nameOf(end))) };
  });
}
