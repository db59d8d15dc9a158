import type { Workload } from "../../src/harness/workload.js";
import { KEYS_PER_TOPIC, type QueueShape, queueOperations } from "./generator.js";
import { isAssignment } from "./operations.js";
import { queueSession } from "./session.js";

export function queueWorkload(shape: QueueShape, bug?: string): Workload {
  const { transactions } = shape;
  return {
    name: "queue",
    options: { transactions },
    operations: queueOperations(shape),
    isStanding: isAssignment,
    start: async (run) =>
      queueSession(run, { transactions, rewind: bug !== "no-rewind", keysPerTopic: KEYS_PER_TOPIC }),
  };
}
