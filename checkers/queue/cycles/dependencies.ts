import { IntColumn, NONE, noRows } from "../../../src/history/store/columns.js";
import { NEVER, OK } from "../../../src/history/timeline.js";
import { type QueueFacts, senderOf } from "../facts.js";
import { recordAt } from "../log-order.js";
import { type AddEdge, Graph, PROCESS, REALTIME, WR, WW } from "./graph.js";

/**
 * The graph of the operations that could be on a cycle. Real-time edges would be quadratic in number, so they go
 * through a chain of moments: an `ok` operation points to the first moment after it, and each moment to the next
 * moment and to the operation invoked then.
 */
export interface Dependencies {
  readonly graph: Graph;
  /** By node, its operation, or NONE for a moment. Nodes are in order of invocation. */
  readonly opOf: Int32Array;
}

export function dependencies(facts: QueueFacts): Dependencies {
  const { ops } = facts;
  const stretchOf = tangledStretches(facts);
  const members = new IntColumn();
  const nodeOf = noRows(ops.count);
  for (let op = 0; op < ops.count; op++) {
    if (stretchOf[op] === NONE) continue;
    members.push(NONE);
    nodeOf[op] = members.push(op);
  }
  const opOf = members.toArray();
  if (opOf.length === 0) return { graph: new Graph(0, () => {}), opOf };

  const graph = new Graph(opOf.length, (add) => {
    const addWithinStretch: AddEdge = (from, to, kind) => {
      if (stretchOf[from] !== NONE && stretchOf[from] === stretchOf[to]) add(nodeOf[from], nodeOf[to], kind);
    };
    listDataEdges(facts, addWithinStretch);
    for (let node = 1; node < opOf.length; node += 2) {
      const op = opOf[node];
      if (ops.previous[op] !== NONE) addWithinStretch(ops.previous[op], op, PROCESS);
      add(node - 1, node, REALTIME);
      if (node + 2 < opOf.length) add(node - 1, node + 1, REALTIME);
      const later = ops.outcome[op] === OK ? firstInvokedAfter(facts, opOf, node) : NONE;
      if (later !== NONE) add(node, later - 1, REALTIME);
    }
  });
  return { graph, opOf };
}

/** Lists the write-write and write-read edges between operations. */
function listDataEdges(facts: QueueFacts, add: AddEdge): void {
  const { log, keys, batches, reads } = facts;
  for (let key = 0; key < keys.length; key++) {
    for (let slot = log.keyStart[key], earlier = NONE; slot < log.keyStart[key + 1]; slot++) {
      const sender = senderOf(facts, recordAt(log, slot));
      if (earlier !== NONE && sender !== NONE && sender !== earlier) add(earlier, sender, WW);
      earlier = sender;
    }
  }
  for (let batch = 0; batch < batches.count; batch++) {
    const reader = batches.op[batch];
    for (let read = batches.readStart[batch]; read < batches.readStart[batch + 1]; read++) {
      const sender = senderOf(facts, reads.record[read]);
      if (sender !== NONE && sender !== reader) add(sender, reader, WR);
    }
  }
}

/**
 * In order of completion, process and real-time edges point forward, as do nearly all others. A cycle needs edges that
 * point back, and lies within a stretch of the history that overlapping backward edges span. This labels each
 * operation with its stretch, or NONE, which leaves most of a healthy history out of the graph.
 */
function tangledStretches(facts: QueueFacts): Int32Array {
  const { ops, events } = facts;
  const placeOf = ops.completion.map((event, op) => (event === NEVER ? ops.invocation[op] : event));
  const reach = new Int32Array(events.count);
  listDataEdges(facts, (from, to) => {
    if (placeOf[from] > placeOf[to]) reach[placeOf[to]] = Math.max(reach[placeOf[to]], placeOf[from]);
  });
  const stretchAt = reach;
  for (let place = 0, stretch = NONE, end = -1; place < events.count; place++) {
    if (place > end) stretch = reach[place] > place ? place : NONE;
    end = Math.max(end, reach[place]);
    stretchAt[place] = stretch;
  }
  for (let op = 0; op < ops.count; op++) placeOf[op] = stretchAt[placeOf[op]];
  return placeOf;
}

/** The node of the first operation that was invoked after this node's completed, or NONE. */
function firstInvokedAfter({ ops }: QueueFacts, opOf: Int32Array, node: number): number {
  const completion = ops.completion[opOf[node]];
  const isAfter = (other: number) => other >= opOf.length || ops.invocation[opOf[other]] > completion;
  // The answer is usually near, so gallop to it and then halve.
  let stride = 2;
  while (!isAfter(node + stride)) stride *= 2;
  let before = node;
  for (stride /= 2; stride >= 2; stride /= 2) if (!isAfter(before + stride)) before += stride;
  return before + 2 < opOf.length ? before + 2 : NONE;
}
