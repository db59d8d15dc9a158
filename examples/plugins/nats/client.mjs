import { JetStreamApiCodes, JetStreamApiError, jetstream, jetstreamManager } from "@nats-io/jetstream";
import { connect } from "@nats-io/transport-node";

/** @typedef {{ topic: string, partition: number }} Partition */

/** Each record is one request, and a poll must end in good time. */
const MOST_RECORDS_A_PARTITION = 50;

/** @param {Partition} partition */
const subjectOf = ({ topic, partition }) => `${topic}.${partition}`;

/**
 * A topic is a stream, a partition is one of its subjects, and an offset is the stream's sequence number less one.
 * It never repeats a send, and it reads from the stream's leader, so what the history shows is what the server said.
 * @param {import("weirtest").Env} env
 * @param {import("weirtest").ClientOptions} options
 * @returns {import("weirtest").LogClient}
 */
export function openClient(env, { clientId, bootstrap, requestTimeoutMs: timeout, replicationFactor }) {
  /** @type {import("@nats-io/transport-node").NatsConnection | undefined} */
  let connection;
  /** @type {Map<string, Partition & { offset: number }>} */
  let positions = new Map();

  async function connected() {
    if (connection && !connection.isClosed()) return connection;
    const servers = bootstrap.map(({ host, port }) => `${host}:${port}`);
    // A reconnecting client would hold a send back, and a final read must stay on the node that it was given.
    connection = await connect({ servers, name: clientId, timeout, reconnect: false, ignoreClusterUpdates: true });
    return connection;
  }

  const streams = async () => (await jetstreamManager(await connected(), { timeout, checkAPI: false })).streams;

  /** @param {Partition & { offset: number }} position */
  async function recordFrom(position) {
    const request = { seq: position.offset + 1, next_by_subj: subjectOf(position) };
    const message = await (await streams()).getMessage(position.topic, request);
    return message && { offset: message.seq - 1, value: message.string() };
  }

  /** @param {Partition & { offset: number }} position */
  async function fetchFrom({ topic, partition, offset }) {
    const records = [];
    for (let next = offset; records.length < MOST_RECORDS_A_PARTITION; ) {
      const record = await recordFrom({ topic, partition, offset: next });
      if (!record) break;
      records.push(record);
      next = record.offset + 1;
    }
    return { topic, partition, records };
  }

  /** @param {readonly (Partition & { offset: number })[]} offsets */
  function moveTo(offsets) {
    for (const position of offsets)
      if (positions.has(subjectOf(position))) positions.set(subjectOf(position), position);
  }

  return {
    async createTopic(name) {
      const api = await streams();
      try {
        await api.info(name);
      } catch (error) {
        // Only on the server's word that there is no such stream, so that creating one can never be what destroys it.
        if (!(error instanceof JetStreamApiError && error.code === JetStreamApiCodes.StreamNotFound)) throw error;
        await api.add({ name, subjects: [`${name}.*`], storage: "file", num_replicas: replicationFactor });
      }
      // The harness asks again. Until the election is over, nothing listens on the stream's subjects.
      const { cluster } = await api.info(name);
      if (cluster && !cluster.leader) throw new Error(`the stream ${name} has no leader yet`);
    },

    async send(partition, values) {
      const publisher = jetstream(await connected(), { timeout });
      const offsets = [];
      for (const value of values) offsets.push((await publisher.publish(subjectOf(partition), value)).seq - 1);
      return offsets[0];
    },

    async assign(partitions, fromStart) {
      const kept = fromStart ? [] : [...positions.values()];
      positions = new Map(partitions.map((partition) => [subjectOf(partition), { ...partition, offset: 0 }]));
      moveTo(kept);
    },

    seek: async (offsets) => moveTo(offsets),

    async poll(waitMs) {
      // First, or each of the fetches would open a connection of its own.
      await connected();
      const all = await Promise.all([...positions.values()].map(fetchFrom));
      const fetched = all.filter(({ records }) => records.length > 0);
      // Only now, since a poll that fails must move no position.
      moveTo(
        fetched.map(({ records, ...partition }) => ({ ...partition, offset: records[records.length - 1].offset + 1 })),
      );
      if (fetched.length === 0) await new Promise((resolve) => env.clock.after(waitMs, () => resolve(undefined)));
      return fetched;
    },

    async unread() {
      const behind = [];
      for (const position of positions.values()) if (await recordFrom(position)) behind.push(position);
      return behind;
    },

    close: async () => connection?.close(),
  };
}
