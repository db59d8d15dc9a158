import type { Clock } from "../../src/env/env.js";
import type { Input } from "../../src/systems/app/app.js";
import type { Send } from "../pipeline/generator.js";

export interface Entry {
  readonly input: Input;
  readonly lane: number;
  /** The outputs that it still needs. If there never were any, one of any kind will do. */
  readonly needs: Set<number>;
  readonly isOwed: boolean;
  /** It was sent before the application first worked, so a consumer that starts at the end may never see it. */
  readonly isEarly: boolean;
  isAcknowledged: boolean;
  /** It is known to have happened. For a topic, only the read at the end says so. */
  isStored: boolean;
  isCovered: boolean;
  isComplete: boolean;
  /** In its topic. */
  offset?: number;
  /** When one that was sent after it, to the same partition, was answered. */
  passedAtMs?: number;
}

/** Which inputs wait for an output, and since when the application has gone on without them. */
export class Backlog {
  readonly entries = new Map<number, Entry>();
  /** When an input last got the output that it was owed. */
  answeredAtMs = 0;
  /** The longest that the application has taken to come back to an input. */
  slowestReturnMs = 0;
  /** By partition, in the order of sending: those that are owed, and have been neither answered nor passed. */
  private readonly queues = new Map<number, Set<Entry>>();

  constructor(private readonly clock: Clock) {}

  get waiting(): number {
    return [...this.queues.values()].reduce((sum, { size }) => sum + size, 0);
  }

  add(input: Input, { partition: lane, needs, "optional?": isOptional }: Send, isEarly: boolean): Entry {
    const state = { isAcknowledged: false, isStored: false, isCovered: false, isComplete: false };
    const entry = { input, lane, needs: new Set(needs), isOwed: !isOptional && !isEarly, isEarly, ...state };
    this.entries.set(input.id, entry);
    if (entry.isOwed) this.queues.set(lane, (this.queues.get(lane) ?? new Set()).add(entry));
    return entry;
  }

  /** Says whether the input now has all its outputs. */
  cover(entry: Entry, output: number): boolean {
    entry.isCovered = true;
    entry.needs.delete(output);
    if (entry.isComplete || entry.needs.size > 0) return entry.isComplete;
    entry.isComplete = true;
    const nowMs = this.clock.monotonicMs();
    this.answeredAtMs = nowMs;
    this.slowestReturnMs = Math.max(this.slowestReturnMs, nowMs - (entry.passedAtMs ?? nowMs));
    const queue = this.queues.get(entry.lane);
    for (const earlier of queue?.has(entry) ? queue : []) {
      queue?.delete(earlier);
      if (earlier === entry) break;
      earlier.passedAtMs = nowMs;
    }
    return true;
  }

  owed(): Entry[] {
    return [...this.entries.values()].filter(({ isOwed, isStored, isComplete }) => isOwed && isStored && !isComplete);
  }
}
