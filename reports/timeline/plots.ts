import { NONE } from "../../src/history/store/columns.js";
import { Groups } from "../../src/history/store/groups.js";
import { OK } from "../../src/history/timeline.js";
import type { Story } from "../story/story.js";
import type { Plot } from "./data.js";

const OPS_PER_STEP = 10;
const [MIN_STEPS, MAX_STEPS] = [20, 1000];

export function plotsOf({ analysis: { timeline, result }, axis }: Story): Plot[] {
  const { ops } = timeline;
  const series = result.stats.timing?.series;
  if (series === undefined || ops.count === 0) return [];
  const count = Math.max(MIN_STEPS, Math.min(MAX_STEPS, Math.round(ops.count / OPS_PER_STEP)));
  const step = (axis.to - axis.from) / count;
  const stepOf = ops.outcome.map((_, op) => Math.min(count - 1, Math.floor((axis.end(op) - axis.from) / step)));
  const others = new Array<number>(count).fill(0);
  for (let op = 0; op < ops.count; op++) {
    if (ops.outcome[op] === OK) continue;
    others[stepOf[op]]++;
    stepOf[op] = NONE;
  }
  const succeeded = new Groups(stepOf, count);
  const latencies = others.map((_, index) =>
    Float64Array.from(succeeded.of(index), (op) => axis.end(op) - axis.start(op)).sort(),
  );
  const short = (value: number | undefined) => (value === undefined ? null : Number(value.toPrecision(3)));
  const perSecond = (completed: number) => short((completed * 1000) / step);

  const own = { start: axis.from, step };
  const ofChecker = (label: string, unit: Plot["unit"], values: readonly number[] | undefined): Plot[] =>
    values ? [{ label, unit, start: series.startMs, step: series.stepMs, lines: [{ name: "", values }] }] : [];
  return [
    {
      ...own,
      label: "Operations/s",
      unit: "count",
      lines: [
        { name: "ok", values: latencies.map(({ length }) => perSecond(length)) },
        { name: "fail or info", values: others.map(perSecond) },
      ],
    },
    {
      ...own,
      label: "Latency",
      unit: "ms",
      lines: [
        { name: "median", values: latencies.map((sorted) => short(sorted[(sorted.length - 1) >> 1])) },
        { name: "slowest", values: latencies.map((sorted) => short(sorted.at(-1))) },
      ],
    },
    ...ofChecker("Unseen records", "count", series.unseen),
    ...ofChecker("Lag", "ms", series.lagMs),
  ];
}
