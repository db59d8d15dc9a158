import type { Timeline } from "../../src/history/timeline.js";
import type { Actors } from "../story/actors.js";
import { clipped } from "../words.js";

const MAX_LANES = 24;

export interface Lanes {
  readonly labels: readonly string[];
  /** By process. */
  readonly laneOf: Int32Array;
}

/** A row for each process. When they are many, as every crash makes a new one, a process takes over a finished one's. */
export function lanesOf(timeline: Timeline, actors: Actors): Lanes {
  const rows = new Map<string, number>();
  const actorOf = timeline.processes.map((process) => {
    const name = actors.nameOf(process);
    return rows.get(name) ?? rows.set(name, rows.size).size - 1;
  });
  const { labels, laneOf } = lanesOfActors(
    [...rows.keys()],
    timeline.ops.process.subarray(0, timeline.ops.count).map((process) => actorOf[process]),
  );
  return { labels, laneOf: Int32Array.from(actorOf, (actor) => laneOf[actor]) };
}

function lanesOfActors(processes: readonly string[], byOp: Int32Array): Lanes {
  const lastOp = new Int32Array(processes.length);
  for (let op = 0; op < byOp.length; op++) lastOp[byOp[op]] = op;
  const laneOf = new Int32Array(processes.length).fill(-1);
  const lanes: { names: string[]; busyUntil: number }[] = [];
  for (let op = 0; op < byOp.length; op++) {
    const process = byOp[op];
    if (laneOf[process] >= 0) continue;
    let lane = processes.length > MAX_LANES ? lanes.findIndex(({ busyUntil }) => busyUntil < op) : -1;
    if (lane < 0) lane = lanes.length < MAX_LANES ? lanes.push({ names: [], busyUntil: 0 }) - 1 : process % MAX_LANES;
    laneOf[process] = lane;
    lanes[lane].busyUntil = Math.max(lanes[lane].busyUntil, lastOp[process]);
    if (lanes[lane].names.length < 4) lanes[lane].names.push(clipped(processes[process], 40));
  }
  const byName = new Intl.Collator("en", { numeric: true });
  const sorted = lanes.toSorted((a, b) => byName.compare(a.names[0], b.names[0]));
  const places = lanes.map((lane) => sorted.indexOf(lane));
  return {
    labels: sorted.map(({ names }) => `${names.slice(0, 3).join(", ")}${names.length > 3 ? ", …" : ""}`),
    laneOf: laneOf.map((lane) => places[lane]),
  };
}
