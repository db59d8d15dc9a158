import type { CheckpointFigures, Recovery } from "../../checkers/pipeline/summary.js";
import { quantile, type Spread, spreadsPicture } from "../charts/spreads.js";
import { section, table } from "../html/document.js";
import { type Content, html } from "../markup.js";
import type { Story } from "../story/story.js";
import { capitalised, clipped, duration, number } from "../words.js";

type Figure = Exclude<keyof CheckpointFigures, "kind" | "completed">;

const PHASES = [
  ["alignment", "alignmentMs"],
  ["synchronous part", "syncMs"],
  ["asynchronous part", "asyncMs"],
] as const;

export function checkpointsSection({ analysis: { result } }: Story): Content {
  const { checkpoints = [], recoveries = [] } = result.pipeline ?? {};
  if (checkpoints.length + recoveries.length === 0) return false;
  return section("checkpoints", "Checkpoints and recovery", [
    checkpoints.length > 0 && html`<div class="card"><h3>Checkpoint times</h3>${checkpointView(checkpoints)}</div>`,
    recoveries.length > 0 &&
      html`<div class="card"><h3>From a fault's healing to fresh output</h3>${recoveryTable(recoveries)}</div>`,
  ]);
}

function groupsOf<T>(items: readonly T[], nameOf: (item: T) => string): [name: string, group: T[]][] {
  return [...new Set(items.map(nameOf))].map((name) => [name, items.filter((item) => nameOf(item) === name)]);
}

function rising(values: readonly number[]): number[] {
  return values.toSorted((a, b) => a - b);
}

function checkpointView(checkpoints: readonly CheckpointFigures[]): Content {
  const spreads: Spread[] = [];
  const countsBytes = checkpoints.some(({ inFlightBytes }) => inFlightBytes !== undefined);
  const inFlightField = countsBytes ? "inFlightBytes" : "inFlightRecords";
  const rows = groupsOf(checkpoints, ({ kind }) => kind).map(([kind, all]) => {
    const done = all.filter(({ completed }) => completed);
    const counts = [capitalised(kind), number(done.length), number(all.length - done.length)];
    if (done.length === 0) return [...counts, "", "", ""];
    const valuesOf = (field: Figure): number[] => rising(done.flatMap((each) => each[field] ?? []));
    const phases = PHASES.map(([label, field]) => ({ label, isPart: true, ms: valuesOf(field) }));
    spreads.push(
      { label: `${capitalised(kind)}, end to end`, isPart: false, ms: valuesOf("durationMs") },
      ...phases.filter(({ ms }) => ms.length > 0),
    );
    const [bytes, inFlight] = [valuesOf("bytes"), valuesOf(inFlightField)];
    const sizes = [quantile(bytes, 0.5), quantile(bytes, 1)].map(number);
    return [...counts, ...sizes, inFlight.length > 0 && number(quantile(inFlight, 1))];
  });
  const caption = "Each phase is that of the slowest task in it, so the phases need not add up.";
  const inFlightHeading = `>Most ${countsBytes ? "bytes" : "records"} in flight`;
  const headings = ["Kind", ">Completed", ">Not completed", ">Median bytes", ">Most bytes", inFlightHeading];
  return [
    spreads.length > 0 && spreadsPicture(spreads, "The times of completed checkpoints", caption),
    table("Checkpoints", headings, rows),
  ];
}

function recoveryTable(recoveries: readonly Recovery[]): Content {
  const rows = groupsOf(recoveries, ({ fault }) => fault).map(([fault, all]) => {
    const ms = rising(all.flatMap(({ recoveryMs }) => recoveryMs ?? []));
    const times = [0.5, 1].map((share) => ms.length > 0 && duration(quantile(ms, share)));
    return [clipped(fault, 60), number(all.length), ...times, number(all.length - ms.length)];
  });
  return table("Recoveries", ["Fault", ">Healed", ">Median", ">Slowest", ">No later output"], rows);
}
