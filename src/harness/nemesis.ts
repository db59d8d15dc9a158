import { sleep } from "../env/wait.js";
import { type Completion, NEMESIS, type Operation } from "../history/event.js";
import type { HistoryWriter } from "../history/writer.js";
import { type FaultContext, type FaultTable, NoEffectError } from "./fault.js";
import { type FaultAction, nameOfRequest, type PlannedFault } from "./plan.js";

/** Injects and heals the planned faults, one action at a time, and records each. */
export async function runNemesis(
  context: FaultContext,
  history: HistoryWriter,
  table: FaultTable,
  plan: readonly PlannedFault[],
  nowMs: () => number,
  onChange: (active: readonly string[]) => void,
): Promise<void> {
  const active = new Map<number, string>();
  const proven = new Set<string>();
  const steps = plan.flatMap((planned, id) => {
    const { fault, target, atMs, durationMs, action, required } = planned;
    const injection = table[fault].prepare(context, action);
    const done = (): FaultAction => injection.chosen?.() ?? action;
    const start = (): Operation => ({ f: `start-${fault}`, value: { id, fault, target, ...done() } });
    const stop = (): Operation => ({ f: `stop-${fault}`, value: { id, fault, nodes: done().nodes } });

    async function inject(): Promise<Completion> {
      try {
        const proof = await injection.apply();
        proven.add(nameOfRequest(planned));
        return { type: "ok", ...start(), proof };
      } catch (error) {
        if (error instanceof NoEffectError) return { type: "fail", ...start(), error: error.message };
        throw error;
      } finally {
        active.set(id, done().description);
      }
    }

    async function heal(): Promise<Completion> {
      await injection.heal();
      active.delete(id);
      return { type: "ok", ...stop() };
    }

    // A proof can take long. Catching up afterwards would fire faults with no gaps, and past the end of the run.
    const isMissed = (): boolean => !required && proven.has(nameOfRequest(planned)) && nowMs() > atMs + durationMs;
    return [
      { atMs, operation: start, work: inject, isDue: () => !isMissed() },
      { atMs: atMs + durationMs, operation: stop, work: heal, isDue: () => active.has(id) },
    ];
  });

  for (const { atMs, operation, work, isDue } of steps.sort((a, b) => a.atMs - b.atMs)) {
    if (!isDue()) continue;
    await sleep(context.env.clock, Math.max(0, atMs - nowMs()));
    await history.perform(NEMESIS, operation(), work);
    onChange([...active.values()]);
  }
}
