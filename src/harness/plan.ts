import type { Random } from "../env/random.js";
import { AIMED, type Json, type Operation } from "../history/event.js";
import type { Gen } from "./generators.js";

export interface PlannedOperation {
  readonly slot: number;
  /** The worker starts it at this time, or as soon after as it is free. */
  readonly atMs: number;
  readonly operation: Operation;
}

/** What a fault does, in a form that can be stored. Each kind adds its own fields. */
export interface FaultAction {
  readonly nodes: readonly string[];
  readonly description: string;
  readonly [field: string]: Json | undefined;
}

/** One item of `--nemesis`. */
export interface FaultRequest {
  readonly fault: string;
  /** What followed the colon. */
  readonly target?: string;
}

/** What `--nemesis all` stands for. It is fixed, so that a new fault never changes what a stored command tests. */
export const ALL_FAULTS = ["pause", "kill", "clock", "partition"];

/** Reads a list such as `pause,kill:coordinator`. */
export function parseFaults(list: string): FaultRequest[] {
  if (list === "none") return [];
  return [...new Set(list.split(",").flatMap((item) => (item.trim() === "all" ? ALL_FAULTS : item.trim())))].map(
    (item) => {
      const [fault, ...target] = item.split(":");
      return target.length > 0 ? { fault, target: target.join(":") } : { fault };
    },
  );
}

/** Whether it picks its own moment by what the thing under test sends, and knows when it has done its job. */
export function isAimed({ fault, target = "" }: FaultRequest): boolean {
  if (fault === "kill" || fault === "pause") return target.includes("@");
  return [AIMED, "error", "outage", "restart", "scale"].includes(fault);
}

export function nameOfRequest({ fault, target }: FaultRequest): string {
  return target === undefined ? fault : `${fault}:${target}`;
}

export interface PlannedFault extends FaultRequest {
  readonly atMs: number;
  readonly durationMs: number;
  readonly action: FaultAction;
  /** It is injected however late the nemesis comes to it. */
  readonly required?: boolean;
  /** It comes once the system has recovered from all before it, and the times of those after it count from then. */
  readonly awaitsRecovery?: boolean;
}

/** Hands a worker that has become free its next operation, or nothing when its time, and `extraMs` more, is over. */
export type Schedule = (slot: number, nowMs: number, extraMs?: number) => PlannedOperation | undefined;

/** Spreads a generator's operations at random around a rate. Time lost in an outage is not made up in a burst. */
export function generated(gen: Gen<Operation>, random: Random, ratePerSecond: number, limitMs: number): Schedule {
  const content = random.fork("operations");
  const timing = random.fork("timing");
  let rest = gen;
  let atMs = 0;
  return (slot, nowMs, extraMs = 0) => {
    atMs = Math.max(atMs + timing.exponential(1000 / ratePerSecond), nowMs);
    const step = atMs < limitMs + extraMs ? rest({ random: content, slot }) : undefined;
    if (!step) return undefined;
    rest = step[1];
    return { slot, atMs, operation: step[0] };
  };
}

/** Writes down what a schedule hands out, for `replayed`. */
export function recorded(schedule: Schedule, into: PlannedOperation[]): Schedule {
  return (slot, nowMs, extraMs) => {
    const planned = schedule(slot, nowMs, extraMs);
    if (planned) into.push(planned);
    return planned;
  };
}

export function replayed(operations: readonly PlannedOperation[]): Schedule {
  const cursors: number[] = [];
  return (slot) => {
    let next = cursors[slot] ?? 0;
    while (next < operations.length && operations[next].slot !== slot) next++;
    cursors[slot] = next + 1;
    return operations[next];
  };
}
