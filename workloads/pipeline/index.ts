import { PLAIN, type Workload } from "../../src/harness/workload.js";
import { type InputShape, sends } from "./generator.js";
import type { Assignment, Pipeline } from "./pipeline.js";
import { PipelineSession } from "./session.js";

/** Writes numbered inputs to one topic and reads another. What lies between is a black box. */
export function pipelineWorkload(shape: InputShape, assignment: Assignment, pipeline: Pipeline): Workload {
  const { transactions, acks = "all", idempotence = true } = shape;
  // The checker must not blame the broker for what these permit.
  const weaknesses = {
    ...(acks !== "all" && { acks }),
    ...((!idempotence || acks !== "all") && { idempotence: false }),
  };
  return {
    name: "pipeline",
    features: { ...PLAIN, transactions },
    flagsWithout: { transactions: "--no-transactions" },
    options: { transactions, ...weaknesses, job: assignment.name, ...assignment.eventTime },
    operations: sends(shape, assignment),
    isStanding: () => false,
    async start(run) {
      const session = new PipelineSession(run, assignment, pipeline, transactions);
      await session.start();
      return session;
    },
  };
}
