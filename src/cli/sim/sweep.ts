import type { RunOptions } from "../parts/part.js";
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

const LIVE_MS = 200;
const PLAIN_MS = 10_000;

function* seedsOf({ first, last }: SeedRange): Iterable<number> {
  for (let seed = first; seed <= last; seed++) yield seed;
}

/** Simulates every seed, and shows its progress on standard error. */
export async function sweep(
  given: Partial<RunOptions>,
  range: SeedRange,
): Promise<{ groups: FailureGroup[]; simulatedMs: number }> {
  const groups = new Map<string, FailureGroup>();
  const isLive = process.stderr.isTTY === true;
  let done = 0;
  let failed = 0;
  let simulatedMs = 0;
  const show = (): void => {
    const line = `${done} of ${range.last - range.first + 1} seeds, ${failed} not valid`;
    process.stderr.write(isLive ? `\r\x1b[2K${line}` : `${line}\n`);
  };
  const timer = setInterval(show, isLive ? LIVE_MS : PLAIN_MS);

  try {
    await onAllCores(seedsOf(range), async (seed, simulate) => {
      const { verdict, forbidden, reason, simulatedMs: ms } = await simulate(drawScenario(given, seed));
      done++;
      simulatedMs += ms;
      if (verdict === true) return;
      failed++;
      const kind = verdict === false ? mainAnomaly(forbidden, given.bug) : (reason ?? "");
      const group = groups.get(kind) ?? { verdict, kind, seeds: [] };
      groups.set(kind, group);
      group.seeds.push(seed);
    });
  } finally {
    clearInterval(timer);
    if (isLive) process.stderr.write("\r\x1b[2K");
  }
  // The order in which threads finish must not show.
  for (const { seeds } of groups.values()) seeds.sort((a, b) => a - b);
  return { groups: [...groups.values()].sort((a, b) => a.seeds[0] - b.seeds[0]), simulatedMs };
}
