import { scope } from "../../env/scope.js";
import { CODE } from "../../wire/error-codes.js";
import type { ClientOptions, OpenClient } from "../client.js";
import { Consumer } from "./consumer.js";
import { vetting } from "./defects.js";
import { errorCodeOf } from "./internals.js";
import type { Link } from "./link.js";
import { committedOffsets, offsetsOfGroups } from "./offsets.js";
import { Producer } from "./producer.js";
import { objectionTo } from "./tuning.js";

const NO_RETENTION_LIMIT = ["retention.ms", "retention.bytes"].map((name) => ({ name, value: "-1" }));

const open: OpenClient = (parent, options) => {
  const env = scope(parent, options.clientId);
  const producer = new Producer(env, options);
  const consumer = new Consumer(env, options);
  const vetted = vetting();

  const createTopic = (topic: string, numPartitions: number): Promise<void> =>
    consumer.links.use("create topic", async (link) => {
      const controller = await (await link.ready()).findControllerBroker();
      const { replicationFactor, requestTimeoutMs: timeout } = options;
      const topics = [{ topic, numPartitions, replicationFactor, configEntries: NO_RETENTION_LIMIT }];
      await controller.createTopics({ topics, timeout }).catch((error) => {
        if (!isAlreadyThere(error)) throw error;
      });
    });

  return {
    app: {
      sendWhole: (partition, records) => vetted("send", () => producer.send(partition, records)),
      listTopics: () => vetted("listTopics", () => consumer.links.use("list topics", listTopics)),
      offsetsOfGroups: (partitions) =>
        vetted("offsetsOfGroups", () => consumer.links.use("list groups", (link) => offsetsOfGroups(link, partitions))),
    },
    createTopic: (topic, partitionCount) => vetted("createTopic", () => createTopic(topic, partitionCount)),
    send: (partition, values) => vetted("send", () => producer.send(partition, values)),
    sendRecords: (records, gapMs) => vetted("send", () => producer.sendRecords(records, gapMs)),
    begin: () => vetted("begin", () => producer.begin()),
    sendOffsets: (offsets) => vetted("sendOffsets", () => producer.sendOffsets(offsets)),
    commit: () => vetted("commit", () => producer.end("commit")),
    abort: () => vetted("abort", () => producer.end("abort")),
    assign: (partitions, fromStart) => vetted("assign", () => consumer.assign(partitions, fromStart)),
    subscribe: (topics) => vetted("subscribe", () => consumer.subscribe(topics)),
    seek: (offsets) => vetted("seek", () => consumer.seek(offsets)),
    poll: (waitMs) => vetted("poll", () => consumer.poll(waitMs)),
    takeRebalances: () => consumer.takeRebalances(),
    unread: () => vetted("unread", () => consumer.unread()),
    commitOffsets: (offsets) => vetted("commitOffsets", () => consumer.commitOffsets(offsets)),
    committedOffsets: (partitions) =>
      vetted("committedOffsets", () =>
        consumer.links.use("fetch offsets", (link) => committedOffsets(link, options.groupId, partitions)),
      ),
    async close() {
      await consumer.unsubscribe();
      env.close();
    },
  };
};

export const openKafkajs = Object.assign(open, { objectionTo: async (options: ClientOptions) => objectionTo(options) });

async function listTopics(link: Link): Promise<string[]> {
  const controller = await (await link.ready()).findControllerBroker();
  return (await controller.metadata([])).topicMetadata.map(({ topic }) => topic);
}

function isAlreadyThere(error: unknown): boolean {
  return errorCodeOf(error) === CODE.TOPIC_ALREADY_EXISTS;
}
