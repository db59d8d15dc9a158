import type { RawFetchedPartition, RawRecord } from "./internals.js";

/**
 * Drops the records of aborted transactions. Brokers list those in the order of their markers, and several can be
 * under way at one offset; kafkajs's own filter allows for neither, and lets aborted records through.
 */
export function withoutAborted({ messages, abortedTransactions }: Omit<RawFetchedPartition, "partition">): RawRecord[] {
  const latestFirst = abortedTransactions.toSorted((a, b) => Number(b.firstOffset) - Number(a.firstOffset));
  const aborting = new Set<string>();
  return messages.filter(({ offset, isControlRecord, key, batchContext }) => {
    for (let next = latestFirst.at(-1); next && Number(next.firstOffset) <= Number(offset); next = latestFirst.at(-1)) {
      aborting.add(next.producerId);
      latestFirst.pop();
    }
    if (isControlRecord && key?.readInt16BE(2) === 0) aborting.delete(batchContext.producerId);
    return !(batchContext.inTransaction && aborting.has(batchContext.producerId));
  });
}
