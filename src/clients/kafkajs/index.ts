import { scope } from "../../env/scope.js";
import { CODE } from "../../wire/error-codes.js";
import type { OpenClient } from "../client.js";
import { Consumer } from "./consumer.js";
import { errorCodeOf } from "./internals.js";
import { committedOffsets } from "./offsets.js";
import { Producer } from "./producer.js";

const NO_RETENTION_LIMIT = ["retention.ms", "retention.bytes"].map((name) => ({ name, value: "-1" }));

export const openKafkajs: OpenClient = (parent, options) => {
  const env = scope(parent, options.clientId);
  const producer = new Producer(env, options);
  const consumer = new Consumer(env, options);
  return {
    createTopic: (topic, numPartitions) =>
      consumer.links.use("create topic", async (link) => {
        const controller = await (await link.ready()).findControllerBroker();
        const { replicationFactor, requestTimeoutMs: timeout } = options;
        const topics = [{ topic, numPartitions, replicationFactor, configEntries: NO_RETENTION_LIMIT }];
        await controller.createTopics({ topics, timeout }).catch((error) => {
          if (!isAlreadyThere(error)) throw error;
        });
      }),
    send: (partition, values) => producer.send(partition, values),
    begin: () => producer.begin(),
    sendOffsets: async (offsets) => producer.sendOffsets(offsets),
    commit: () => producer.end("commit"),
    abort: () => producer.end("abort"),
    assign: (partitions, fromStart) => consumer.assign(partitions, fromStart),
    subscribe: async (topics) => consumer.subscribe(topics),
    seek: async (offsets) => consumer.seek(offsets),
    poll: (waitMs) => consumer.poll(waitMs),
    takeRebalances: () => consumer.takeRebalances(),
    unread: () => consumer.unread(),
    commitOffsets: (offsets) => consumer.commitOffsets(offsets),
    committedOffsets: (partitions) =>
      consumer.links.use("fetch offsets", (link) => committedOffsets(link, options.groupId, partitions)),
    async close() {
      await consumer.unsubscribe();
      env.close();
    },
  };
};

function isAlreadyThere(error: unknown): boolean {
  return errorCodeOf(error) === CODE.TOPIC_ALREADY_EXISTS;
}
