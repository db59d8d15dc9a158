import type { Client } from "../clients/client.js";
import { ignore, sleep } from "../env/wait.js";
import type { EntryPoint } from "./cluster.js";
import { exercise } from "./exercise.js";
import { failureText, outcomeOf } from "./failures.js";
import type { RunContext } from "./workload.js";

const RETRY_MS = 100;

/** Repeats an attempt, each time with a new client, until it works or the run's patience ends. */
export async function persist<T>(
  run: RunContext,
  open: () => Client,
  attempt: (client: Client) => Promise<T>,
): Promise<{ result: T } | { error: string }> {
  const { clock } = run.env;
  const deadlineMs = clock.monotonicMs() + run.patienceMs;
  for (;;) {
    // Only an attempt that began after the deadline may fail the system.
    const isLast = clock.monotonicMs() >= deadlineMs;
    const client = open();
    try {
      return { result: await attempt(client) };
    } catch (error) {
      const text = failureText(error);
      if (isLast) return { error: text };
    } finally {
      await client.close();
    }
    await sleep(clock, RETRY_MS);
  }
}

export function probeTopic(prefix: string, node: string): string {
  return `${prefix}-probe-${node}`;
}

/** Records, for each entry point, whether a fresh client can use all that the workload used. */
export async function checkRecovery(run: RunContext): Promise<void> {
  const { features } = run;
  // The clients join the workload's own group, since that one may be stuck. Together they would rebalance each other.
  let turn: Promise<void> = Promise.resolve();
  function inTurn(work: () => Promise<void>): Promise<void> {
    const done = features.groups ? turn.then(work) : work();
    turn = done.catch(ignore);
    return done;
  }

  async function checkThrough({ node, address }: EntryPoint): Promise<void> {
    const process = run.newProcess();
    const operation = { f: "recover", via: node };
    const topic = probeTopic(run.prefix, node);
    let attempts = 0;
    const open = (): Client =>
      run.openClient(process, {
        bootstrap: [address],
        transactionalId: features.transactions ? topic : undefined,
        clientId: `probe-${node}-${attempts++}`,
        offsetReset: "earliest",
        autoCommit: false,
      });
    const probe = (client: Client): Promise<void> =>
      inTurn(() =>
        exercise(run, client, { features, partitions: [{ topic, partition: 0 }], value: String(attempts) }).finally(
          () => client.close(),
        ),
      );

    await run.history.perform(process, operation, async () => {
      const outcome = await persist(run, open, probe);
      const error = "error" in outcome ? outcome.error : undefined;
      return { type: outcomeOf(error), ...operation, error };
    });
  }

  await Promise.all(run.entryPoints.map(checkThrough));
}
