import { IntColumn, NONE, noRows } from "../../../src/history/store/columns.js";
import { lastEventOf, OK } from "../../../src/history/timeline.js";
import type { QueueFacts } from "../facts.js";
import { recordAt } from "../log-order.js";
import { EdgeList, type Graph, PROCESS, REALTIME, WR, WW } from "./graph.js";

/**
 * The graph of the operations that could be on a cycle. Real-time edges would be quadratic in number, so they go
 * through a chain of moments: an `ok` operation points to the moment of its completion, and each moment to the
 * next moment and to the operations invoked between the two.
 */
export interface Dependencies {
  readonly graph: Graph;
  /** By node, its operation, or NONE for a moment. Nodes are in order of invocation. */
  readonly opOf: Int32Array;
}

export function dependencies(facts: QueueFacts): Dependencies {
  const { ops, steps, batches, reads, senderOf } = facts;
  const stretchOf = backwardStretches(facts);
  const edges = new EdgeList();
  const { nodeOf, opOf } = layOutInTime(facts, stretchOf, edges);
  const isWithinStretch = (from: number, to: number) =>
    from !== NONE && from !== to && stretchOf[from] === stretchOf[to];
  forEachWriteWrite(facts, (from, to) => {
    if (nodeOf[to] !== NONE && isWithinStretch(from, to)) edges.add(nodeOf[from], nodeOf[to], WW);
  });
  for (let op = 0; op < ops.count; op++) {
    const node = nodeOf[op];
    if (node === NONE) continue;
    const lastRead = batches.readStart[steps.batchEnd[op]];
    for (let read = batches.readStart[steps.batchStart[op]]; read < lastRead; read++) {
      const sender = senderOf[reads.record[read]];
      if (isWithinStretch(sender, op)) edges.add(nodeOf[sender], node, WR);
    }
    if (isWithinStretch(ops.previous[op], op)) edges.add(nodeOf[ops.previous[op]], node, PROCESS);
  }
  return { graph: edges.toGraph(opOf.length), opOf };
}

/** Numbers the nodes, and adds the real-time edges. */
function layOutInTime({ ops, events }: QueueFacts, stretchOf: Int32Array, edges: EdgeList) {
  const opAt = noRows(events.count);
  for (let op = 0; op < ops.count; op++) {
    if (stretchOf[op] === NONE) continue;
    opAt[ops.invocation[op]] = op;
    if (ops.outcome[op] === OK) opAt[ops.completion[op]] = op;
  }
  const nodeOf = noRows(ops.count);
  const opOf = new IntColumn();
  let moment = NONE;
  let hasLedAnywhere = true;
  for (let event = 0; event < events.count; event++) {
    const op = opAt[event];
    if (op === NONE) continue;
    if (nodeOf[op] === NONE) {
      nodeOf[op] = opOf.push(op);
      if (moment !== NONE) edges.add(moment, nodeOf[op], REALTIME);
      hasLedAnywhere = true;
      continue;
    }
    // Completions with no invocation between them share a moment.
    if (hasLedAnywhere) {
      if (moment !== NONE) edges.add(moment, opOf.length, REALTIME);
      moment = opOf.push(NONE);
      hasLedAnywhere = false;
    }
    edges.add(nodeOf[op], moment, REALTIME);
  }
  return { nodeOf, opOf: opOf.toArray() };
}

function forEachWriteWrite({ log, keys, senderOf }: QueueFacts, visit: (from: number, to: number) => void): void {
  for (let key = 0; key < keys.length; key++) {
    for (let slot = log.keyStart[key], earlier = NONE; slot < log.keyStart[key + 1]; slot++) {
      const sender = senderOf[recordAt(log, slot)];
      if (earlier !== NONE && sender !== NONE && sender !== earlier) visit(earlier, sender);
      earlier = sender;
    }
  }
}

/**
 * In order of completion, process and real-time edges point forward, as do nearly all others. A cycle needs edges that
 * point back, and lies within a stretch of the history that overlapping backward edges span. This labels each
 * operation with its stretch, or NONE, which leaves most of a healthy history out of the graph.
 */
function backwardStretches(facts: QueueFacts): Int32Array {
  const { ops, events, senderOf, firstReader } = facts;
  const placeOf = new Int32Array(ops.count);
  for (let op = 0; op < ops.count; op++) placeOf[op] = lastEventOf(facts, op);
  const reach = new Int32Array(events.count);
  const span = (from: number, to: number) => {
    if (placeOf[from] > placeOf[to]) reach[placeOf[to]] = Math.max(reach[placeOf[to]], placeOf[from]);
  };
  forEachWriteWrite(facts, span);
  // Of a record's write-read edges, the one to its first reader points back the farthest.
  for (let record = 0; record < senderOf.length; record++) {
    if (senderOf[record] !== NONE && firstReader[record] !== NONE) span(senderOf[record], firstReader[record]);
  }
  const stretchAt = reach;
  for (let place = 0, stretch = NONE, end = -1; place < events.count; place++) {
    if (place > end) stretch = reach[place] > place ? place : NONE;
    end = Math.max(end, reach[place]);
    stretchAt[place] = stretch;
  }
  for (let op = 0; op < ops.count; op++) placeOf[op] = stretchAt[placeOf[op]];
  return placeOf;
}
