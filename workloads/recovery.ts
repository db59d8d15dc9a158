import type { Client } from "../src/clients/client.js";
import { messageOf } from "../src/env/errors.js";
import { sleep, waitUntil } from "../src/env/wait.js";
import type { EntryPoint, RunContext } from "../src/harness/workload.js";

const RETRY_MS = 100;
const POLL_WAIT_MS = 200;
const READ_BACK_MS = 2000;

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
      if (isLast) return { error: messageOf(error) };
    } finally {
      await client.close();
    }
    await sleep(clock, RETRY_MS);
  }
}

/** Records, for each entry point, whether a fresh client can send a record and poll it back. */
export async function checkRecovery(run: RunContext, transactions: boolean): Promise<void> {
  await Promise.all(run.entryPoints.map((entry) => checkThrough(run, entry, transactions)));
}

async function checkThrough(run: RunContext, { node, address }: EntryPoint, transactions: boolean): Promise<void> {
  const process = run.newProcess();
  const operation = { f: "recover", via: node };
  const partition = { topic: `${run.prefix}-probe-${node}`, partition: 0 };
  const transactionalId = transactions ? partition.topic : undefined;
  let attempts = 0;

  async function probe(client: Client): Promise<void> {
    const value = String(attempts);
    await client.createTopic(partition.topic, 1);
    if (transactions) await client.begin();
    await client.send(partition, [value]);
    if (transactions) await client.commit();
    await client.assign([partition], true);
    const cameBack = async (): Promise<boolean> =>
      (await client.poll(POLL_WAIT_MS)).some(({ records }) => records.some((record) => record.value === value));
    if (!(await waitUntil(run.env.clock, READ_BACK_MS, cameBack)))
      throw new Error("a record that was sent did not come back");
  }

  await run.history.perform(process, operation, async () => {
    const open = (): Client =>
      run.openClient(process, { bootstrap: [address], transactionalId, clientId: `probe-${node}-${attempts++}` });
    const outcome = await persist(run, open, probe);
    return "error" in outcome ? { type: "fail", ...operation, ...outcome } : { type: "ok", ...operation };
  });
}
