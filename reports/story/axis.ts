import { lastEventOf, type Timeline } from "../../src/history/timeline.js";
import type { AxisUnit } from "../words.js";

const NS_PER_MS = 1e6;

export interface Span {
  readonly from: number;
  readonly to: number;
}

/** Places events on one axis: the history's clock in milliseconds, or its lines if any event lacks a time. */
export class Axis implements Span {
  readonly unit: AxisUnit;
  readonly from: number;
  readonly to: number;
  /** What happens within this distance is taken to be at the same time. */
  readonly near: number;

  constructor(private readonly timeline: Timeline) {
    const { count, time, line } = timeline.events;
    let [first, last] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
    for (let event = 0; event < count; event++) {
      first = Math.min(first, time[event]);
      last = Math.max(last, time[event]);
    }
    const hasTimes = last > first && Number.isFinite(last - first);
    this.unit = hasTimes ? "ms" : "line";
    this.from = hasTimes ? first / NS_PER_MS : 0;
    this.to = hasTimes ? last / NS_PER_MS : (line[count - 1] ?? 0) + 1;
    this.near = hasTimes ? 1000 : 200;
  }

  at(event: number): number {
    const { time, line } = this.timeline.events;
    return this.unit === "ms" ? time[event] / NS_PER_MS : line[event];
  }

  start(op: number): number {
    return this.at(this.timeline.ops.invocation[op]);
  }

  end(op: number): number {
    return this.at(lastEventOf(this.timeline, op));
  }
}

/** Zero if they overlap. */
export function distance(a: Span, b: Span): number {
  return Math.max(0, a.from - b.to, b.from - a.to);
}

/** The first number from `low` for which `holds` does, given that it then holds up to `high`; or else `high`. */
export function firstWhere(low: number, high: number, holds: (index: number) => boolean): number {
  if (low >= high) return high;
  const middle = (low + high) >>> 1;
  return holds(middle) ? firstWhere(low, middle, holds) : firstWhere(middle + 1, high, holds);
}
