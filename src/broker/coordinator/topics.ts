import { READ_COMMITTED } from "../../wire/apis.js";
import { CODE } from "../../wire/error-codes.js";
import type { BrokerBug } from "../config.js";
import type { Handler } from "../refusals.js";
import type { TopicPartition } from "../services.js";
import type { Journal } from "./journal.js";
import { Partition } from "./partition.js";

const LEGAL_NAME = /^(?!\.\.?$)[\w.-]{1,249}$/;
const MAX_PARTITIONS = 10_000;
const LATEST = -1;
const EARLIEST = -2;

export class Topics {
  private readonly partitions = new Map<string, Partition[]>();
  private readonly add: (topic: { name: string; count: number }) => void;

  constructor(journal: Journal, bug: BrokerBug | undefined) {
    this.add = journal.change("topic", ({ name, count }) => {
      this.partitions.set(
        name,
        Array.from({ length: count }, () => new Partition(journal, bug)),
      );
    });
  }

  recovered(): void {
    for (const partition of [...this.partitions.values()].flat()) partition.recovered();
  }

  find({ topic, index }: TopicPartition): Partition | undefined {
    return this.partitions.get(topic)?.[index];
  }

  counts(): [name: string, partitionCount: number][] {
    return [...this.partitions].map(([name, partitions]) => [name, partitions.length]);
  }

  /** The replication factor and the settings are accepted and ignored: there is one store, and it keeps all. */
  readonly create: Handler<"CreateTopics"> = ({ topics, validateOnly }) => ({
    topics: topics.map(({ name, partitionCount, assignments }) => {
      const count = partitionCount === -1 ? assignments.length || 1 : partitionCount;
      if (!LEGAL_NAME.test(name)) return { name, errorCode: CODE.INVALID_TOPIC };
      if (this.partitions.has(name)) return { name, errorCode: CODE.TOPIC_ALREADY_EXISTS };
      if (count < 1 || count > MAX_PARTITIONS) return { name, errorCode: CODE.INVALID_PARTITIONS };
      if (!validateOnly) this.add({ name, count });
      return { name };
    }),
  });

  readonly listOffsets: Handler<"ListOffsets"> = ({ topics, isolationLevel }) => ({
    topics: topics.map(({ name, partitions }) => ({
      name,
      partitions: partitions.map(({ index, timestamp }) => {
        const partition = this.find({ topic: name, index });
        if (!partition) return { index, errorCode: CODE.UNKNOWN_TOPIC_OR_PARTITION };
        const end = partition.end(isolationLevel === READ_COMMITTED);
        if (timestamp === EARLIEST) return { index, offset: 0 };
        if (timestamp === LATEST) return { index, offset: end };
        const batch = partition.firstAtOrAfter(timestamp);
        return batch && batch.offset < end
          ? { index, offset: batch.offset, timestamp: batch.maxTimestampMs }
          : { index };
      }),
    })),
  });
}
