import { IntColumn, NONE, noRows } from "../../../src/history/store/columns.js";
import type { Dependencies } from "./dependencies.js";
import { edgeTo, Graph, isIn, kindOf, maskOf, PROCESS, REALTIME, targetOf, together, WR, WW } from "./graph.js";

/** Only the nodes and edges that are on some cycle. Every search for a particular kind runs on this. */
export interface CyclicSubgraph extends Dependencies {
  /** The components over all kinds of edge. */
  readonly labels: Int32Array;
}

export function cyclicSubgraphOf({ graph, opOf }: Dependencies): CyclicSubgraph {
  const labels = graph.components(maskOf(WW, WR, PROCESS, REALTIME));
  const kept = new IntColumn();
  const renumbered = labels.map((label, node) => (label === NONE ? NONE : kept.push(node)));
  const nodes = kept.toArray();
  const start = new Int32Array(nodes.length + 1);
  const edges = new IntColumn();
  for (let from = 0; from < nodes.length; from++) {
    for (let edge = graph.start[nodes[from]]; edge < graph.start[nodes[from] + 1]; edge++) {
      const target = targetOf(graph.edges[edge]);
      if (together(labels, nodes[from], target)) edges.push(edgeTo(renumbered[target], kindOf(graph.edges[edge])));
    }
    start[from + 1] = edges.length;
  }
  const subgraph = new Graph(nodes.length, start, edges.toArray());
  return {
    graph: subgraph,
    opOf: nodes.map((node) => opOf[node]),
    labels: nodes.map((node) => renumbered[labels[node]]),
  };
}

/** The edge that a cycle must start with. Where `to` is NONE, any edge of that kind will do. */
export interface Seed {
  readonly from: number;
  readonly to: number;
  readonly kind: number;
  /** The kind of edge that the cycle must end with. */
  readonly lastKind?: number;
}

/** The operations on a cycle, each with the kind of the edge that leaves it. */
export interface Links {
  readonly length: number;
  at(index: number): { readonly op: number; readonly kind: number };
}

/** Searches breadth first, within the seed's component, for the shortest way back to its start. */
export function shortestCycle({ graph, opOf }: CyclicSubgraph, mask: number, labels: Int32Array, seed: Seed): Links {
  // By node, the operation's node from which it was reached, and how, packed like an edge.
  const arrival = noRows(graph.size);
  const queue = new IntColumn();

  /** Follows a node's edges. Moments cost no step, so those that it reaches are followed at once. */
  function expand(node: number, kinds: number): void {
    const stack = [node];
    for (let source = stack.pop(); source !== undefined; source = stack.pop()) {
      for (let index = graph.start[source]; index < graph.start[source + 1]; index++) {
        const edge = graph.edges[index];
        const target = targetOf(edge);
        if (!isIn(kinds, edge) || labels[target] !== labels[node] || arrival[target] !== NONE) continue;
        if (target === seed.from && kindOf(edge) !== (seed.lastKind ?? kindOf(edge))) continue;
        arrival[target] = edgeTo(node, kindOf(edge));
        (opOf[target] === NONE ? stack : queue).push(target);
      }
    }
  }

  if (seed.to === NONE) expand(seed.from, maskOf(seed.kind));
  else {
    arrival[seed.to] = edgeTo(seed.from, seed.kind);
    queue.push(seed.to);
  }
  for (let head = 0; arrival[seed.from] === NONE; head++) {
    if (head === queue.length) throw new Error("a component holds no cycle through its seed");
    expand(queue.cells[head], mask);
  }

  const backwards = new IntColumn();
  let node = seed.from;
  do {
    backwards.push(arrival[node]);
    node = targetOf(arrival[node]);
  } while (node !== seed.from);
  const steps = backwards.toArray().reverse();
  return { length: steps.length, at: (index) => ({ op: opOf[targetOf(steps[index])], kind: kindOf(steps[index]) }) };
}
