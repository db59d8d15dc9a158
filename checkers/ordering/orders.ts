/** FIFO, causal and total order. In each finding, `op` delivered `record` before `otherOp` delivered `message`. */

import { NONE, noRows } from "../../src/history/store/columns.js";
import { Groups } from "../../src/history/store/groups.js";
import type { AnomalyName } from "../anomaly-name.js";
import { type Finding, Findings } from "../findings.js";
import { type Causality, factOf, lineOf } from "./causality.js";
import type { OrderingHistory } from "./history.js";

/** Sets of messages, within each of which an order should hold: one for each partition, or one for all. */
export interface Scopes {
  readonly count: number;
  readonly of: Int32Array;
}

/** What a message must follow: its sender's own earlier ones, those that it was delivered too, or all their pasts. */
type Reach = "own" | "direct" | "transitive";

/** Calls `visit` for each message that a receiver was delivered before one that it must follow, in the same scope. */
function forEachInversion(
  { steps, messages, peerCount, deliveredAt }: OrderingHistory,
  scopes: Scopes,
  reach: Reach,
  visit: (receiver: number, earlier: number, later: number) => void,
): void {
  const width = scopes.count;
  // Each cell holds, of a peer's or a message's past in one scope, the step at which the receiver got the last of it.
  const peerPast = new Int32Array(peerCount * width);
  const messagePast = new Int32Array(reach === "transitive" ? messages.count * width : 0);
  for (const [receiver, arrival] of deliveredAt.entries()) {
    peerPast.fill(NONE);
    for (let step = 0; step < steps.count; step++) {
      const isSend = steps.isSend[step] === 1;
      if (reach === "own" && !isSend) continue;
      const message = steps.message[step];
      const row = steps.peer[step] * width;
      const cell = row + scopes.of[message];
      if (isSend && arrival[message] !== NONE && peerPast[cell] > arrival[message]) {
        visit(receiver, steps.message[peerPast[cell]], message);
      }
      peerPast[cell] = Math.max(peerPast[cell], arrival[message]);
      for (let scope = 0; scope < width && reach === "transitive"; scope++) {
        if (isSend) messagePast[message * width + scope] = peerPast[row + scope];
        else peerPast[row + scope] = Math.max(peerPast[row + scope], messagePast[message * width + scope]);
      }
    }
  }
}

function inversion({ steps, deliveredAt }: OrderingHistory, receiver: number, earlier: number, later: number) {
  const arrival = deliveredAt[receiver];
  return {
    key: receiver,
    message: earlier,
    record: later,
    op: steps.op[arrival[later]],
    otherOp: steps.op[arrival[earlier]],
  };
}

function receipts(
  history: OrderingHistory,
  { key, message, record, op, otherOp }: Omit<Finding, "otherRecord">,
): string {
  const { id } = history.messages;
  const where = op === otherOp ? lineOf(history, op) : `${lineOf(history, op)}, then ${lineOf(history, otherOp)}`;
  return `peer ${key} received message ${id[record]} before message ${id[message]} (${where})`;
}

/**
 * Counts the messages that each receiver got too early. The first finding has as few messages as any: two if that is
 * possible, and of those the two that were sent closest together.
 */
export function dependencyOrder(
  name: AnomalyName,
  history: OrderingHistory,
  causality: Causality,
  scopes: Scopes,
  reach: "own" | "transitive",
): Findings {
  const found = new Findings(name, (finding) => {
    const { text, operations, records } = causality.explain(finding.message, finding.record);
    const { op, otherOp } = finding;
    return {
      sentence: `${text}, but ${receipts(history, finding)}.`,
      records,
      operations: [...operations, ["early delivery", op], ["late delivery", otherOp === op ? NONE : otherOp]],
    };
  });

  let smallest: { receiver: number; earlier: number; later: number; size: number } | undefined;
  function consider(receiver: number, earlier: number, later: number): void {
    const size = later - earlier + (causality.isDirect(earlier, later) ? 0 : history.messages.count);
    if (smallest === undefined || size < smallest.size) smallest = { receiver, earlier, later, size };
  }
  forEachInversion(history, scopes, reach, consider);
  if (smallest === undefined) return found;
  if (reach === "transitive") forEachInversion(history, scopes, "direct", consider);

  const first = smallest;
  found.add(inversion(history, first.receiver, first.earlier, first.later));
  forEachInversion(history, scopes, reach, (receiver, earlier, later) => {
    if (receiver !== first.receiver || later !== first.later) found.add(inversion(history, receiver, earlier, later));
  });
  return found;
}

/**
 * Counts the places where, of the messages that two peers both got, one peer got two in a row that the other got the
 * other way round. `key` and `otherRecord` are those peers. Each finding has two messages, the fewest possible.
 */
export function totalOrder(name: AnomalyName, history: OrderingHistory, scopes: Scopes): Findings {
  const { steps, peerCount, deliveredAt } = history;
  const found = new Findings(name, (finding) => {
    const other = inversion(history, finding.otherRecord, finding.record, finding.message);
    const ops = [...new Set([finding.op, finding.otherOp, other.op, other.otherOp])];
    return {
      sentence: `Two peers disagree: ${receipts(history, finding)}, but ${receipts(history, other)}.`,
      records: [factOf(history, "one", finding.record), factOf(history, "other", finding.message)],
      operations: ops.map((op) => ["delivery", op]),
    };
  });
  const receiverOf = steps.peer.subarray(0, steps.count).map((peer, step) => (steps.isSend[step] ? NONE : peer));
  const deliveries = new Groups(receiverOf, peerCount);
  for (let peer = 0; peer < peerCount; peer++) {
    const received = deliveries.of(peer).map((step) => steps.message[step]);
    for (let otherPeer = peer + 1; otherPeer < peerCount; otherPeer++) {
      const arrival = deliveredAt[otherPeer];
      const previous = noRows(scopes.count);
      for (let i = 0; i < received.length; i++) {
        const message = received[i];
        if (arrival[message] === NONE) continue;
        const before = previous[scopes.of[message]];
        previous[scopes.of[message]] = message;
        if (before !== NONE && arrival[before] > arrival[message]) {
          found.add({ ...inversion(history, peer, message, before), otherRecord: otherPeer });
        }
      }
    }
  }
  return found;
}
