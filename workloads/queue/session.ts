import type { RunContext, Session, Workload } from "../../src/harness/workload.js";
import type { WorkloadContext } from "../../src/parts/workload.js";
import { finalReads, readCommittedOffsets } from "./final-reads.js";
import { Keys } from "./keys.js";
import type { Consume } from "./operations.js";
import { Overtime } from "./overtime.js";
import { QueueWorker } from "./worker.js";

export interface SessionOptions {
  readonly consume: Consume;
  readonly rewind: boolean;
  readonly keysPerTopic: number;
  readonly maxPollRecords?: number;
}

/** Short, because a poll inside a transaction holds back every reader of what it has sent. */
const POLL_WAIT_MS = 20;

export function headerOptions({ features, settings: { autoCommit } }: WorkloadContext): Workload["options"] {
  return { transactions: features.transactions, ...(autoCommit && { autoCommit }) };
}

/** The workers and the ending that the queue and abort workloads share. */
export function queueSession(run: RunContext, options: SessionOptions): Session {
  const { consume, rewind, keysPerTopic, maxPollRecords = run.settings.maxPollRecords } = options;
  const { transactions } = run.features;
  const keys = new Keys(run.prefix, keysPerTopic);
  const groupId = `${run.prefix}-group`;
  const overtime = new Overtime(run, keys, consume === "subscribe");
  return {
    overtime: (slot) => overtime.next(slot),
    openWorker(slot, process) {
      // A worker keeps one id across its processes, so that each new producer fences the last.
      const transactionalId = transactions ? `${run.prefix}-worker-${slot}` : undefined;
      const client = run.openClient(process, { groupId, transactionalId, maxPollRecords });
      return overtime.watch(new QueueWorker(client, keys, { transactions, rewind, groupId, pollWaitMs: POLL_WAIT_MS }));
    },
    async finish() {
      await run.checkRecovery();
      keys.doubt(keys.all());
      await finalReads(run, keys, groupId);
      // Automatic commits are not in the history, so the checker could not explain the offsets that they leave.
      if (run.clientFeatures.offsetCommits && !run.settings.autoCommit) await readCommittedOffsets(run, keys, groupId);
    },
  };
}
