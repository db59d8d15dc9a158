import type { Workload } from "../../src/harness/workload.js";
import { KEYS_PER_TOPIC, type QueueShape, queueOperations } from "./generator.js";
import { isAssignment } from "./operations.js";
import { queueFeatures, queueSession } from "./session.js";

export function queueWorkload(shape: QueueShape, bug?: string): Workload {
  const { transactions, consume, autoCommit } = shape;
  const features = queueFeatures(transactions, consume);
  return {
    name: "queue",
    features,
    flagsWithout: { transactions: "--no-transactions", groups: "--consume assign" },
    options: { transactions, ...(autoCommit && { autoCommit }) },
    operations: queueOperations(shape),
    isStanding: isAssignment,
    start: async (run) =>
      queueSession(run, { features, consume, rewind: bug !== "no-rewind", keysPerTopic: KEYS_PER_TOPIC }),
  };
}
