import { type Features, PLAIN } from "../clients/client.js";
import { UserError } from "../env/errors.js";
import { sleep } from "../env/wait.js";
import { exercise, type Step, StepError } from "./exercise.js";
import { failureText } from "./failures.js";
import type { RunContext, Workload } from "./workload.js";

const ROUNDS = 3;
/** Not the run's own, which may be too short on purpose. */
const TRANSACTION_TIMEOUT_MS = 60_000;
const RETRY_MS = 200;

/** The feature of a workload that asks for a step. */
const FEATURE_OF: Partial<Record<Step, keyof Features>> = {
  "send in a transaction": "transactions",
  "poll in a group": "groups",
  "commit an offset": "groups",
  "commit an offset in a transaction": "transactions",
};

export function warmUpTopic(prefix: string): string {
  return `${prefix}-warm-up`;
}

/**
 * Uses all that the workload will, on a topic of its own and outside the history. A cold JVM takes seconds over its
 * first requests, and the first faults would otherwise hit a system that holds nothing.
 */
export async function warmUp(run: RunContext, workload: Workload): Promise<void> {
  const { features } = run;
  const { clock } = run.env;
  let clients = 0;

  async function attempt(tried: Features, rounds: number): Promise<void> {
    const clientId = `warm-up-${clients++}`;
    // A transaction that could not end would hold back the plain reads.
    const topic = `${warmUpTopic(run.prefix)}${tried === features ? "" : "-plain"}`;
    const partitions = run.entryPoints.map((_, partition) => ({ topic, partition }));
    const client = run.openClient(0, {
      clientId,
      groupId: topic,
      transactionalId: tried.transactions ? topic : undefined,
      transactionTimeoutMs: TRANSACTION_TIMEOUT_MS,
      offsetReset: "earliest",
      autoCommit: false,
    });
    try {
      for (let round = 0; round < rounds; round++) {
        await exercise(run, client, { features: tried, partitions, value: `${clientId}-${round}` });
      }
    } finally {
      await client.close();
    }
  }

  /** A flag is advised only once the system has been seen to work without what it leaves out. */
  async function adviceOn(step: Step): Promise<string> {
    const feature = FEATURE_OF[step];
    const flag = feature && workload.flagsWithout?.[feature];
    if (!flag) return "";
    return attempt(PLAIN, 1).then(
      () => `. Plain sends and polls work; to test those, give ${flag}`,
      () => "",
    );
  }

  for (const deadlineMs = clock.monotonicMs() + run.patienceMs; ; await sleep(clock, RETRY_MS)) {
    try {
      return await attempt(features, ROUNDS);
    } catch (error) {
      const cause = failureText(error);
      if (clock.monotonicMs() < deadlineMs) continue;
      const advice = error instanceof StepError ? await adviceOn(error.step) : "";
      throw new UserError(`the system did not serve a client even before any fault: ${cause}${advice}`);
    }
  }
}
