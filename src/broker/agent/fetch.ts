import { READ_COMMITTED, type Reply, type Request } from "../../wire/apis.js";
import { markerBatch, setBaseOffset } from "../../wire/record-batch.js";
import type { BrokerBug } from "../config.js";
import type { Location, ReadResult, Slice, TopicPartition } from "../services.js";
import type { Chunks } from "./chunks.js";
import type { Lease } from "./lease.js";

const MAX_WAIT_MS = 1000;
const MAX_BYTES = 16 << 20;

/** Asks the coordinator which batches to serve, and the store for their bytes. */
export class Fetcher {
  private readonly cachedEnds = new Map<string, number>();

  constructor(
    private readonly lease: Lease,
    private readonly chunks: Chunks,
    private readonly bug: BrokerBug | undefined,
  ) {}

  async fetch(request: Request<"Fetch">): Promise<Reply<"Fetch">> {
    const partitions = request.topics.flatMap(({ name: topic, partitions }) =>
      partitions.map(({ index, offset, maxBytes }) => ({ topic, index, offset, maxBytes })),
    );
    const maxWaitMs = request.minBytes > 0 ? Math.max(0, Math.min(request.maxWaitMs, MAX_WAIT_MS)) : 0;
    const committedOnly = request.isolationLevel === READ_COMMITTED;
    const maxBytes = Math.min(request.maxBytes, MAX_BYTES);
    const results = await this.lease.call("read", { partitions, committedOnly, maxBytes, maxWaitMs }, maxWaitMs);

    const contents = results.flatMap(({ slices }) => slices.map(({ content }) => content));
    const bytesAt = await this.chunks.load(contents.filter((content) => "chunk" in content));
    let next = 0;
    return {
      topics: request.topics.map(({ name, partitions }) => ({
        name,
        partitions: partitions.map(({ index }) => {
          const { slices, ...state } = this.withinKnownEnd({ topic: name, index }, results[next++]);
          return { index, ...state, records: assemble(slices, bytesAt) };
        }),
      })),
    };
  }

  /** Brings the coordinator's answer to ListOffsets in line with what this agent's fetches serve. */
  listed(reply: Reply<"ListOffsets">): Reply<"ListOffsets"> {
    if (!this.cachesEnds()) return reply;
    return {
      topics: reply.topics?.map(({ name, partitions }) => ({
        name,
        partitions: partitions?.map(({ offset = -1, ...rest }) => ({
          ...rest,
          offset: Math.min(offset, this.cachedEnds.get(`${name}:${rest.index}`) ?? offset),
        })),
      })),
    };
  }

  private cachesEnds(): boolean {
    return this.bug === "stale-stable-offset" && this.lease.restarted;
  }

  private withinKnownEnd({ topic, index }: TopicPartition, result: ReadResult): ReadResult {
    if (!this.cachesEnds() || result.lastStableOffset < 0) return result;
    const key = `${topic}:${index}`;
    const end = this.cachedEnds.get(key) ?? result.lastStableOffset;
    this.cachedEnds.set(key, end);
    const slices = result.slices.filter(({ offset }) => offset < end);
    return { ...result, highWatermark: end, lastStableOffset: end, slices };
  }
}

function assemble(slices: readonly Slice[], bytesAt: (location: Location) => Buffer): Buffer {
  const batches = slices.map(({ content }) => ("chunk" in content ? bytesAt(content) : markerBatch(content)));
  const records = Buffer.concat(batches);
  let position = 0;
  for (const [i, batch] of batches.entries()) {
    setBaseOffset(records, position, slices[i].offset);
    position += batch.length;
  }
  return records;
}
