import { waitUntil } from "../src/env/wait.js";
import { expire } from "../src/harness/expiry.js";
import type { FaultContext, Scene } from "../src/harness/fault.js";

/** Stops and starts an application's instances as a deployment does. */

/** As Docker's. */
const GRACE_MS = 10_000;
const JOINING_MS = 10_000;
/** An instance may rightly have nothing to do. */
const FIRST_WORK_MS = 1500;

export interface Retirement extends Scene {
  /** A clause on how it ended. */
  readonly proof: string;
}

export async function retire(context: FaultContext, node: string): Promise<Retirement> {
  const { env, cluster, wireProxy } = context;
  const { traffic } = wireProxy;
  const wasMember = traffic.claims.membershipsOf(node).length > 0;
  const startMs = env.clock.monotonicMs();
  const hasEnded = await cluster.terminate(node, GRACE_MS);
  const proof = hasEnded
    ? `${node} ended ${Math.round(env.clock.monotonicMs() - startMs)} ms after SIGTERM`
    : `${node} still ran ${GRACE_MS / 1000} s after SIGTERM, and got SIGKILL`;
  const trail = traffic.trailOf(node);
  await expire(context, traffic.claims, node, "dead");
  if (wasMember) traffic.claims.awaited.add(node);
  return { proof, trail, moment: { node, when: "after", what: trail.at(-1)?.api ?? "start" } };
}

/** Resolves once they are ready, and have had the time to join their groups and to get work. */
export async function launch({ env: { clock }, cluster, wireProxy }: FaultContext, nodes: readonly string[]) {
  const { traffic } = wireProxy;
  const workBefore = nodes.map((node) => traffic.habitsOf(node).work);
  await Promise.all(nodes.map((node) => cluster.restart(node)));
  for (const node of nodes) await waitUntil(clock, cluster.system.startTimeoutMs, () => cluster.isReady(node));
  await waitUntil(clock, JOINING_MS, () => traffic.claims.areSettled());
  await waitUntil(clock, FIRST_WORK_MS, () => nodes.every((node, i) => traffic.habitsOf(node).work > workBefore[i]));
}
