import { waitUntil } from "../env/wait.js";
import type { Cluster } from "./cluster.js";
import type { RunContext, Session } from "./workload.js";

const FEWEST_SUCCESSES = 10;
const CHECK_MS = 100;

/**
 * Gives the wait between two rounds of faults. It ends once every node that runs is ready and the clients have had
 * more successes than the last round cost them, and resolves with whether the workload still runs.
 */
export function paceByRecovery(run: RunContext, cluster: Cluster, session: Session, isWorking: () => boolean) {
  const { counts } = run.history;
  let earlierFailures = 0;

  async function areReady(nodes: readonly string[]): Promise<boolean> {
    return (await Promise.all(nodes.map((node) => cluster.isReady(node)))).every(Boolean);
  }

  return async (restarted: readonly string[]): Promise<boolean> => {
    const goal = counts.ok + Math.max(FEWEST_SUCCESSES, counts.fail + counts.info - earlierFailures);
    const hasRecovered = async () => !isWorking() || (counts.ok >= goal && (await areReady(restarted)));
    await waitUntil(run.env.clock, run.patienceMs, hasRecovered, CHECK_MS);
    if (isWorking()) await session.awaitFlow?.();
    earlierFailures = counts.fail + counts.info;
    return isWorking();
  };
}
