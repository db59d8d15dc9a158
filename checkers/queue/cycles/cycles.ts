/** Each finding is one strongly connected component, and `op` to `otherOp` is the edge that its cycle starts with. */

import { NONE, noRows } from "../../../src/history/store/columns.js";
import { OK } from "../../../src/history/timeline.js";
import type { AnomalyName } from "../../anomaly-name.js";
import { Findings } from "../../findings.js";
import type { QueueFacts } from "../facts.js";
import { type CyclicSubgraph, cyclicSubgraphOf, type Seed, shortestCycle } from "./cyclic-subgraph.js";
import { dependencies } from "./dependencies.js";
import { explainCycle } from "./explain.js";
import { kindOf, maskOf, PROCESS, REALTIME, targetOf, together, WR, WW } from "./graph.js";

export function cycles(facts: QueueFacts): Findings[] {
  const subgraph = cyclicSubgraphOf(dependencies(facts));
  if (subgraph.graph.size === 0) return [];
  const over = (...kinds: number[]) => ({
    mask: maskOf(...kinds),
    labels: subgraph.graph.components(maskOf(...kinds)),
  });
  const writes = over(WW);
  const reads = over(WR);
  const data = over(WW, WR);
  const writesByProcess = over(WW, PROCESS);
  const dataByProcess = over(WW, WR, PROCESS);
  const writesInTime = over(WW, PROCESS, REALTIME);
  const dataInTime = { mask: maskOf(WW, WR, PROCESS, REALTIME), labels: subgraph.labels };

  const report = (name: AnomalyName, level: Level, ...seeds: Seed[][]) =>
    findingsOf(facts, subgraph, name, level, seeds.flat());
  /** One edge of a kind from each component, among those that are on no cycle of a narrower level. */
  const needing = (kind: number, level: Level, narrower?: Level) =>
    seedEdges(subgraph, kind, level.labels, narrower?.labels);
  return [
    report("G0", writes, needing(WW, writes)),
    report("G1c-wr", reads, facts.isTransactional ? needing(WR, reads) : []),
    report("G1c", data, needing(WR, data, reads), needing(WW, data, writes), junctions(writes.labels, reads.labels)),
    report("G0-process", writesByProcess, needing(PROCESS, writesByProcess, writes)),
    report("G1c-process", dataByProcess, needing(WR, dataByProcess, data)),
    report("G0-realtime", writesInTime, realtimeSeeds(facts, subgraph, writesInTime.labels, writesByProcess.labels)),
    report("G1c-realtime", dataInTime, needing(WR, dataInTime, dataByProcess)),
  ];
}

/** Some kinds of edge, and the components that they make. */
interface Level {
  readonly mask: number;
  readonly labels: Int32Array;
}

function findingsOf(
  facts: QueueFacts,
  subgraph: CyclicSubgraph,
  name: AnomalyName,
  level: Level,
  seeds: Seed[],
): Findings {
  const chosen: Seed[] = [];
  const found = new Findings(name, (_, index) =>
    explainCycle(facts, shortestCycle(subgraph, level.mask, level.labels, chosen[index])),
  );
  const isReported = new Uint8Array(subgraph.graph.size);
  for (const seed of seeds) {
    if (isReported[level.labels[seed.from]] === 1) continue;
    isReported[level.labels[seed.from]] = 1;
    chosen.push(seed);
    found.add({ op: subgraph.opOf[seed.from], otherOp: seed.to === NONE ? NONE : subgraph.opOf[seed.to] });
  }
  return found;
}

function seedEdges(
  { graph }: CyclicSubgraph,
  kind: number,
  labels: Int32Array,
  narrower: Int32Array | undefined,
): Seed[] {
  const seeds: Seed[] = [];
  const hasSeed = new Uint8Array(graph.size);
  for (let from = 0; from < graph.size; from++) {
    if (labels[from] === NONE) continue;
    for (let edge = graph.start[from]; edge < graph.start[from + 1] && hasSeed[labels[from]] === 0; edge++) {
      const to = targetOf(graph.edges[edge]);
      if (kindOf(graph.edges[edge]) !== kind || labels[to] !== labels[from]) continue;
      if (narrower !== undefined && together(narrower, from, to)) continue;
      hasSeed[labels[from]] = 1;
      seeds.push({ from, to, kind });
    }
  }
  return seeds;
}

/**
 * When every edge is already on a cycle of its own kind, a mixed cycle exists only if write cycles and read cycles
 * touch in a ring rather than a tree. This finds the operations that close such a ring.
 */
function junctions(writes: Int32Array, reads: Int32Array): Seed[] {
  const size = writes.length;
  const parent = noRows(size * 2);
  const rootOf = (start: number) => {
    let set = start;
    while (parent[set] !== NONE) {
      if (parent[parent[set]] !== NONE) parent[set] = parent[parent[set]];
      set = parent[set];
    }
    return set;
  };
  const seeds: Seed[] = [];
  for (let from = 0; from < size; from++) {
    if (writes[from] === NONE || reads[from] === NONE) continue;
    const [a, b] = [rootOf(writes[from]), rootOf(size + reads[from])];
    if (a === b) seeds.push({ from, to: NONE, kind: WW, lastKind: WR });
    else parent[a] = b;
  }
  return seeds;
}

/**
 * One real-time edge from each component that joins operations on no narrower cycle. If there is any, there is one
 * from the component's first operation to complete, or one to its last to be invoked.
 */
function realtimeSeeds(
  { ops }: QueueFacts,
  { opOf }: CyclicSubgraph,
  labels: Int32Array,
  narrower: Int32Array,
): Seed[] {
  const ended = (node: number) =>
    ops.outcome[opOf[node]] === OK ? ops.completion[opOf[node]] : Number.POSITIVE_INFINITY;
  const isMember = (node: number) => labels[node] !== NONE && opOf[node] !== NONE;
  const isNeeded = (from: number, to: number) =>
    ended(from) < ops.invocation[opOf[to]] && !together(narrower, from, to);
  const first = noRows(opOf.length);
  const last = noRows(opOf.length);
  for (let node = 0; node < opOf.length; node++) {
    if (!isMember(node)) continue;
    if (first[labels[node]] === NONE || ended(node) < ended(first[labels[node]])) first[labels[node]] = node;
    last[labels[node]] = node;
  }
  const seeds: Seed[] = [];
  for (let node = 0; node < opOf.length; node++) {
    if (!isMember(node) || first[labels[node]] === NONE) continue;
    const [from, to] = isNeeded(first[labels[node]], node) ? [first[labels[node]], node] : [node, last[labels[node]]];
    if (!isNeeded(from, to)) continue;
    seeds.push({ from, to, kind: REALTIME });
    first[labels[node]] = NONE;
  }
  return seeds;
}
