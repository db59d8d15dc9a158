import { sleep } from "../env/wait.js";
import { type Completion, NEMESIS, type Operation } from "../history/event.js";
import type { HistoryWriter } from "../history/writer.js";
import { type Aim, type FaultContext, type FaultTable, NoEffectError } from "./fault.js";
import { type FaultAction, nameOfRequest, type PlannedFault } from "./plan.js";

/** What it takes to try a fault again. */
export interface Retrying {
  /** Whether the workload still runs. */
  isWorking(): boolean;
  readonly aim: Omit<Aim, "target" | "down">;
}

/** One injection of a fault, from its start to its healing. */
interface Episode {
  start(isTurnOver: () => boolean): Promise<boolean>;
  stop(): Promise<void>;
}

/** However short its window, a planned fault may wait this long for its chance. */
const SHORTEST_TURN_MS = 2000;
/** The most that a fault stays when it took effect only after its window. */
const LATE_STAY_MS = 1000;
const SHORTEST_GAP_MS = 50;
const RETRY_PAUSE_MS = 200;
const MAX_RETRIES = 32;
const MAX_DRAWS = 32;

/**
 * Injects and heals the planned faults, one action at a time, and records each. A required one that had no effect is
 * drawn anew and tried in the plan's gaps, until it has worked once.
 */
export async function runNemesis(
  context: FaultContext,
  history: HistoryWriter,
  table: FaultTable,
  plan: readonly PlannedFault[],
  nowMs: () => number,
  onChange: (active: readonly string[]) => void,
  retrying?: Retrying,
): Promise<void> {
  const active = new Map<number, { fault: string; action: FaultAction }>();
  const proven = new Set<string>();
  /** The required faults that failed, the next to be tried first. */
  let owed: { planned: PlannedFault; retries: number }[] = [];
  let nextId = plan.length;
  const sleepUntil = (atMs: number): Promise<void> => sleep(context.env.clock, Math.max(0, atMs - nowMs()));

  async function perform(operation: Operation, work: () => Promise<Completion>): Promise<boolean> {
    const { type } = await history.perform(NEMESIS, operation, work);
    onChange([...active.values()].map(({ action }) => action.description));
    return type === "ok";
  }

  function episodeOf(planned: PlannedFault, id: number): Episode {
    const { fault, target, action } = planned;
    const injection = table[fault].prepare(context, action);
    const done = (): FaultAction => injection.chosen?.() ?? action;
    const start = (hit?: readonly string[]) => ({ f: `start-${fault}`, value: { id, fault, target, ...done(), hit } });
    const stop = (hit?: readonly string[]) => ({ f: `stop-${fault}`, value: { id, fault, nodes: done().nodes, hit } });
    return {
      start: (isTurnOver) =>
        perform(start(), async () => {
          try {
            const proof = await injection.apply(isTurnOver);
            proven.add(nameOfRequest(planned));
            return { type: "ok", ...start(injection.hit?.() ?? done().nodes), proof };
          } catch (error) {
            if (error instanceof NoEffectError) return { type: "fail", ...start([]), error: error.message };
            throw error;
          } finally {
            active.set(id, { fault, action: done() });
          }
        }),
      async stop() {
        await perform(stop(), async () => {
          await injection.heal();
          active.delete(id);
          return { type: "ok", ...stop(injection.hit?.()) };
        });
      },
    };
  }

  /** The run's patience allows for the planned skews, so a new action must not have a larger one. */
  function redraw({ fault, target, action }: PlannedFault, { aim }: Retrying): FaultAction {
    const kind = table[fault];
    const down = [...active.values()].flatMap((other) => (table[other.fault].stopsNodes ? other.action.nodes : []));
    for (let draws = 0; draws < MAX_DRAWS; draws++) {
      const drawn = kind.draw({ ...aim, target, down });
      if (drawn && (kind.skewMs?.(drawn) ?? 0) <= (kind.skewMs?.(action) ?? 0)) return drawn;
    }
    return action;
  }

  function isWorthRetrying(planned: PlannedFault): boolean {
    const obstacle = table[planned.fault].unavailableOn?.(context.cluster, planned.target);
    return obstacle === undefined && !proven.has(nameOfRequest(planned));
  }

  async function retryUntil(endMs: number): Promise<void> {
    while (retrying?.isWorking() && nowMs() + SHORTEST_GAP_MS < endMs) {
      owed = owed.filter(({ planned, retries }) => retries < MAX_RETRIES && isWorthRetrying(planned));
      const busy = [...active.values()].map(({ fault }) => table[fault].lane);
      const next = owed.find(({ planned }) => !busy.includes(table[planned.fault].lane));
      if (!next) return;
      const { planned, retries } = next;
      owed = [...owed.filter((other) => other !== next), { planned, retries: retries + 1 }];
      // It keeps the whole gap unless another is owed too.
      const turnEndMs = owed.length > 1 ? Math.min(endMs, nowMs() + SHORTEST_TURN_MS) : endMs;
      const episode = episodeOf({ ...planned, action: redraw(planned, retrying) }, nextId++);
      const worked = await episode.start(() => nowMs() >= turnEndMs || !retrying.isWorking());
      if (worked) await sleepUntil(Math.min(endMs, nowMs() + planned.durationMs));
      await episode.stop();
      await sleepUntil(Math.min(endMs, nowMs() + RETRY_PAUSE_MS));
    }
  }

  const steps = plan.flatMap((planned, id) => {
    const { fault, atMs, durationMs, required } = planned;
    const episode = episodeOf(planned, id);
    async function start(nextAtMs: number): Promise<void> {
      const turnEndMs = Math.max(nextAtMs, nowMs() + SHORTEST_TURN_MS);
      const worked = await episode.start(() => nowMs() >= turnEndMs);
      if (table[fault].triesOnce) return;
      if (!worked && required) owed.push({ planned, retries: 0 });
      // Healed at once, a pause would be none, and a held request would not be overtaken by its retry.
      if (worked && nowMs() > atMs + durationMs) await sleep(context.env.clock, Math.min(durationMs, LATE_STAY_MS));
    }
    // A proof can take long. Catching up afterwards would fire faults with no gaps, and past the end of the run.
    const isWanted = (): boolean => !proven.has(nameOfRequest(planned)) && retrying?.isWorking() !== false;
    return [
      { atMs, work: start, isDue: () => required || nowMs() <= atMs + durationMs || isWanted() },
      { atMs: atMs + durationMs, work: episode.stop, isDue: () => active.has(id) },
    ];
  });

  steps.sort((a, b) => a.atMs - b.atMs);
  for (const [i, { atMs, work, isDue }] of steps.entries()) {
    if (!isDue()) continue;
    await retryUntil(atMs);
    await sleepUntil(atMs);
    await work(steps[i + 1]?.atMs ?? atMs);
  }
  await retryUntil(Number.POSITIVE_INFINITY);
}
