import type { RunContext, Session } from "../../src/harness/workload.js";
import { checkRecovery } from "../recovery.js";
import { finalReads, readCommittedOffsets } from "./final-reads.js";
import { Keys } from "./keys.js";
import { QueueWorker } from "./worker.js";

export interface SessionOptions {
  readonly transactions: boolean;
  readonly rewind: boolean;
  readonly keysPerTopic: number;
  readonly maxPollRecords?: number;
}

/** Short, because a poll inside a transaction holds back every reader of what it has sent. */
const POLL_WAIT_MS = 20;

/** The workers and the ending that the queue and abort workloads share. */
export function queueSession(run: RunContext, options: SessionOptions): Session {
  const { transactions, rewind, keysPerTopic, maxPollRecords = run.settings.maxPollRecords } = options;
  const keys = new Keys(run.prefix, keysPerTopic);
  const groupId = `${run.prefix}-group`;
  return {
    openWorker(slot, process) {
      // A worker keeps one id across its processes, so that each new producer fences the last.
      const transactionalId = transactions ? `${run.prefix}-worker-${slot}` : undefined;
      const client = run.openClient(process, { groupId, transactionalId, maxPollRecords });
      return new QueueWorker(client, keys, { transactions, rewind, groupId, pollWaitMs: POLL_WAIT_MS });
    },
    async finish() {
      await checkRecovery(run, transactions);
      keys.doubt(keys.all());
      await finalReads(run, keys, groupId);
      // Automatic commits are not in the history, so the checker could not explain the offsets that they leave.
      if (!run.settings.autoCommit) await readCommittedOffsets(run, keys, groupId);
    },
  };
}
