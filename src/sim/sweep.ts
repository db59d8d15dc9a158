import { LiveLine } from "../core/live-line.js";
import type { Registry } from "../core/registry.js";
import type { Values } from "../parts/option.js";
import { type Outcome, onAllCores } from "./pool.js";
import { drawScenario } from "./scenario.js";
import { mainAnomaly } from "./trial.js";

export interface SeedRange {
  readonly first: number;
  readonly last: number;
}

/** The seeds that went wrong in the same way. */
export interface FailureGroup {
  readonly verdict: Exclude<Outcome["verdict"], true>;
  /** The anomaly, or why the verdict is unknown, or the crash. */
  readonly kind: string;
  readonly seeds: number[];
}

function* seedsOf({ first, last }: SeedRange): Iterable<number> {
  for (let seed = first; seed <= last; seed++) yield seed;
}

/** Simulates every seed, and shows its progress on standard error. */
export async function sweep(
  registry: Registry,
  given: Values,
  range: SeedRange,
): Promise<{ groups: FailureGroup[]; simulatedMs: number }> {
  const groups = new Map<string, FailureGroup>();
  let done = 0;
  let failed = 0;
  let simulatedMs = 0;
  const line = new LiveLine(() => `${done} of ${range.last - range.first + 1} seeds, ${failed} not valid`);
  line.start();
  try {
    await onAllCores(seedsOf(range), async (seed, simulate) => {
      const scenario = drawScenario(registry, given, seed);
      const { verdict, forbidden, reason, simulatedMs: ms } = await simulate(scenario);
      done++;
      simulatedMs += ms;
      if (verdict === true) return;
      failed++;
      const kind = verdict === false ? mainAnomaly(forbidden, scenario.spec.bug) : (reason ?? "");
      const group = groups.get(kind) ?? { verdict, kind, seeds: [] };
      groups.set(kind, group);
      group.seeds.push(seed);
    });
  } finally {
    line.end();
  }
  // The order in which threads finish must not show.
  for (const { seeds } of groups.values()) seeds.sort((a, b) => a - b);
  return { groups: [...groups.values()].sort((a, b) => a.seeds[0] - b.seeds[0]), simulatedMs };
}
