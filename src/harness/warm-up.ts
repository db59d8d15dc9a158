import type { Client } from "../clients/client.js";
import { messageOf, UserError } from "../env/errors.js";
import { waitUntil } from "../env/wait.js";
import type { RunContext } from "./workload.js";

const ROUNDS = 5;
const POLL_WAIT_MS = 100;
/** Not the run's own, which may be too short on purpose. */
const TRANSACTION_TIMEOUT_MS = 60_000;
const RETRY_MS = 200;

/**
 * Sends and polls on a topic of its own, outside the history. A cold JVM takes seconds over its first requests, and
 * the first faults would otherwise hit a system that holds nothing.
 */
export async function warmUp(run: RunContext, transactions: boolean): Promise<void> {
  const topic = `${run.prefix}-warm-up`;
  const partitions = run.entryPoints.map((_, partition) => ({ topic, partition }));
  const { clock } = run.env;

  async function exercise(client: Client): Promise<void> {
    await client.createTopic(topic, partitions.length);
    await client.assign(partitions, true);
    for (let offset = 0; offset < ROUNDS; offset++) {
      if (transactions) await client.begin();
      for (const partition of partitions) await client.send(partition, ["warm"]);
      if (transactions) await client.sendOffsets([{ ...partitions[0], offset }]);
      if (transactions) await client.commit();
      await client.poll(POLL_WAIT_MS);
    }
  }

  let attempts = 0;
  let obstacle = "";
  const served = await waitUntil(
    clock,
    run.patienceMs,
    async () => {
      const transactionalId = transactions ? topic : undefined;
      const client = run.openClient(0, {
        clientId: `warm-up-${attempts++}`,
        groupId: topic,
        transactionalId,
        transactionTimeoutMs: TRANSACTION_TIMEOUT_MS,
      });
      try {
        await exercise(client);
        return true;
      } catch (error) {
        obstacle = messageOf(error);
        return false;
      } finally {
        await client.close();
      }
    },
    RETRY_MS,
  );
  if (served) return;
  const advice = transactions ? ". If it has no transactions, give --no-transactions" : "";
  throw new UserError(`the system did not serve a client even before any fault: ${obstacle}${advice}`);
}
