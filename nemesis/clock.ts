import { sleep, waitUntil } from "../src/env/wait.js";
import { type Fault, type FaultContext, NoEffectError } from "../src/harness/fault.js";
import type { FaultAction } from "../src/harness/plan.js";
import { aimable } from "./aimable.js";
import { nodesOf, victims } from "./targets.js";

interface Skew extends FaultAction {
  readonly offsetMs: number;
  /** When set, the clock flips between the offset and the true time at this interval. */
  readonly strobeMs?: number;
}

const SMALLEST_MS = 250;
const DOUBLINGS = 7;
const PROOF_TIMEOUT_MS = 3000;

export const clock: Fault = aimable<Skew>("move the clock of", {
  lane: "clock",
  needs: "clockSkew",
  skewMs: ({ offsetMs }) => Math.abs(offsetMs),

  draw({ random, nodes, target, down }) {
    // A node that is down cannot tell the time, which is the proof.
    const candidates = nodesOf(nodes, target).filter((node) => !down.includes(node));
    if (candidates.length === 0) return undefined;
    const chosen = victims(random, candidates);
    const offsetMs = Math.round(SMALLEST_MS * 2 ** (random.next() * DOUBLINGS)) * random.pick([1, -1]);
    const what = `the clock of ${chosen.join(", ")} by ${seconds(offsetMs)}`;
    if (random.chance(2 / 3)) return { nodes: chosen, offsetMs, description: `move ${what}` };
    const strobeMs = random.between(10, 200);
    return { nodes: chosen, offsetMs, strobeMs, description: `strobe ${what} every ${strobeMs} ms` };
  },

  prepare(context, { nodes, offsetMs, strobeMs }) {
    const set = (toMs: number) => Promise.all(nodes.map((node) => context.cluster.hosts.setClockOffset(node, toMs)));
    let healed = false;
    let strobing: Promise<void> | undefined;

    async function strobe(intervalMs: number): Promise<void> {
      for (let skewed = true; !healed; skewed = !skewed) {
        await set(skewed ? offsetMs : 0);
        await sleep(context.env.clock, intervalMs);
      }
    }

    return {
      async apply() {
        await set(offsetMs);
        const proof = await prove(context, nodes, offsetMs);
        strobing = strobeMs === undefined ? undefined : strobe(strobeMs);
        // Its failure is raised by `heal`.
        strobing?.catch(() => {});
        return proof;
      },
      async heal() {
        healed = true;
        await strobing;
        await set(0);
      },
    };
  },
});

/** A node's reading must fit the offset, and must be too far from ours for a slow answer to explain it. */
async function prove({ env, cluster }: FaultContext, nodes: readonly string[], offsetMs: number): Promise<string> {
  const readings: string[] = [];
  const toleranceMs = Math.abs(offsetMs) / 2;
  await waitUntil(env.clock, PROOF_TIMEOUT_MS, async () => {
    for (const node of nodes) {
      const beforeMs = env.clock.wallMs();
      const theirsMs = await cluster.wallMs(node);
      if (theirsMs === undefined) continue;
      const bounds = [theirsMs - beforeMs, theirsMs - env.clock.wallMs()];
      if (bounds.every((seenMs) => Math.abs(seenMs - offsetMs) < toleranceMs)) {
        readings.push(`${node} reads its clock as ${seconds(bounds[1])}`);
      }
    }
    return readings.length > 0;
  });
  if (readings.length === 0)
    throw new NoEffectError(`none of ${nodes.join(", ")} reported a clock off by ${seconds(offsetMs)}`);
  return readings.join("; ");
}

function seconds(ms: number): string {
  return `${ms < 0 ? "" : "+"}${(ms / 1000).toFixed(2)} s`;
}
