import type { Address } from "../src/env/env.js";
import type { Random } from "../src/env/random.js";
import type { FaultContext } from "../src/harness/fault.js";
import type { Response } from "../src/wire/apis.js";
import { Reader } from "../src/wire/bytes.js";
import { CODE } from "../src/wire/error-codes.js";
import { SIZE_BYTES } from "../src/wire/frames.js";
import { framed, headerTags } from "../src/wire/messages.js";
import { array, int16, int32, int64, nullableString, string, struct } from "../src/wire/schema.js";
import { askBroker, type BrokerSession } from "../src/wire/session.js";

/** Finds the node that has a duty at this moment, by asking the brokers as any client could. */

export interface Holder {
  readonly node: string;
  /** Such as "the leader of orders:0". */
  readonly title: string;
}

interface Answer {
  readonly nodeId: number | undefined;
  readonly title: string;
}

type Question = (broker: BrokerSession, metadata: Response<"Metadata">, run: FaultContext) => Promise<Answer>;

const ANSWER_TIMEOUT_MS = 1500;
const TRANSACTION_KEY = 1;

export const DUTIES: Readonly<Record<string, { readonly title: string; readonly ask: Question }>> = {
  leader: {
    title: "a partition's leader",
    async ask(_, { topics }, { written }) {
      const { topic, partition } = written.lastPartition ?? {};
      const { partitions = [] } = topics.find(({ name }) => name === topic) ?? {};
      const nodeId = partitions.find(({ index }) => index === partition)?.leaderId;
      return { nodeId, title: `the leader of ${topic}:${partition}` };
    },
  },
  controller: {
    title: "the controller",
    ask: async (broker, { controllerId }) => ({
      nodeId: (await hasQuorum(broker)) ? await quorumLeader(broker) : controllerId,
      title: "the controller",
    }),
  },
  coordinator: {
    title: "a transaction coordinator",
    async ask(broker, _, { written: { lastTransactionalId: key } }) {
      const found = key && (await broker.call("FindCoordinator", 1, { key, keyType: TRANSACTION_KEY }));
      return { nodeId: found ? found.nodeId : undefined, title: `the coordinator of ${key}` };
    },
  },
};

export async function findHolder(context: FaultContext, duty: string, random: Random): Promise<Holder | undefined> {
  const { env, cluster, written } = context;
  const entryPoints = cluster.entryPoints();
  const topics = written.lastPartition ? [{ name: written.lastPartition.topic }] : [];
  const isAt = (one: Address | undefined, other: Address) => one?.host === other.host && one.port === other.port;

  for (const { address } of random.shuffled(entryPoints)) {
    const holder = await askBroker(env, address, ANSWER_TIMEOUT_MS, async (broker) => {
      const metadata = await broker.call("Metadata", 4, { topics });
      const { nodeId = -1, title } = await DUTIES[duty].ask(broker, metadata, context);
      const advertised = metadata.brokers.find((candidate) => candidate.nodeId === nodeId);
      // A controller that is no broker is not in the list, and goes by the id that a system file gives it.
      const node = advertised
        ? entryPoints.find((entry) => isAt(advertised, entry.address))?.node
        : duty === "controller" && cluster.system.nodes[nodeId - 1]?.name;
      return node ? { node, title } : undefined;
    });
    if (holder) return holder;
  }
  return undefined;
}

// Under KRaft, Metadata names any broker as the controller, and only DescribeQuorum names the real one.
const DESCRIBE_QUORUM = 55;
const QUORUM_LAYOUT = { version: 0, flexible: true };
const quorumRequest = struct({ topics: array(struct({ name: string, partitions: array(struct({ index: int32 })) })) });
const replicas = array(struct({ id: int32, logEndOffset: int64 }));
const quorumState = struct({
  index: int32,
  errorCode: int16,
  leaderId: int32,
  leaderEpoch: int32,
  highWatermark: int64,
  voters: replicas,
  observers: replicas,
});
const quorumResponse = struct({
  errorCode: int16,
  topics: array(struct({ name: string, partitions: array(quorumState) })),
});

async function hasQuorum(broker: BrokerSession): Promise<boolean> {
  return (await broker.call("ApiVersions", 0, {})).apis.some(({ key }) => key === DESCRIBE_QUORUM);
}

async function quorumLeader(broker: BrokerSession): Promise<number | undefined> {
  const request = framed((writer) => {
    writer.int16(DESCRIBE_QUORUM);
    writer.int16(QUORUM_LAYOUT.version);
    writer.int32(0);
    nullableString.write(writer, null, { version: 0, flexible: false });
    headerTags.write(writer, {}, QUORUM_LAYOUT);
    const topics = [{ name: "__cluster_metadata", partitions: [{ index: 0 }] }];
    quorumRequest.write(writer, { topics }, QUORUM_LAYOUT);
  });
  const reader = new Reader(await broker.exchange("DescribeQuorum", request), SIZE_BYTES);
  reader.int32();
  headerTags.read(reader, QUORUM_LAYOUT);
  const { errorCode, topics } = quorumResponse.read(reader, QUORUM_LAYOUT);
  const quorum = topics[0]?.partitions[0];
  return errorCode === CODE.NONE && quorum?.errorCode === CODE.NONE ? quorum.leaderId : undefined;
}
