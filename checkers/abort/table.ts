import { ABORTS } from "../../src/history/queue/history.js";
import { NONE } from "../../src/history/store/columns.js";
import { FAIL } from "../../src/history/timeline.js";
import type { Clients } from "../queue/clients.js";
import { firstRecordOf, lastRecordOf, type QueueFacts } from "../queue/facts.js";
import type { AbortClass, AbortTable } from "../result.js";

/** The first and last offsets that one operation read from one key. */
interface Span {
  readonly first: number;
  last: number;
  rebalancedSince: boolean;
}

/** Classes where each client's next poll of a key began, after it aborted a transaction that had polled that key. */
export function abortTable(facts: QueueFacts, clients: Clients): AbortTable {
  const { ops, steps, annotations } = facts;
  const row = () => ({ withoutRebalance: 0, withRebalance: 0 });
  const table = { advance: row(), rewind: row(), "rewind-further": row(), other: row() };
  const aborted = new Map<number, Span>();
  for (const op of clients.order) {
    if (ops.previous[op] === NONE) aborted.clear();
    for (const key of annotations.rebalances.get(op) ?? []) {
      const earlier = aborted.get(key);
      if (earlier) earlier.rebalancedSince = true;
    }
    for (const [key, span] of spansOf(facts, op)) {
      const earlier = aborted.get(key);
      if (earlier) table[classOf(earlier, span)][earlier.rebalancedSince ? "withRebalance" : "withoutRebalance"]++;
      if (steps.flags[op] & ABORTS && ops.outcome[op] === FAIL) aborted.set(key, span);
      else aborted.delete(key);
    }
  }
  return table;
}

function spansOf(facts: QueueFacts, op: number): Map<number, Span> {
  const { steps, batches, records } = facts;
  const spans = new Map<number, Span>();
  for (let batch = steps.batchStart[op]; batch < steps.batchEnd[op]; batch++) {
    const first = spans.get(batches.key[batch])?.first ?? records.offset[firstRecordOf(facts, batch)];
    spans.set(batches.key[batch], { first, last: records.offset[lastRecordOf(facts, batch)], rebalancedSince: false });
  }
  return spans;
}

function classOf(aborted: Span, next: Span): AbortClass {
  if (next.first > aborted.last) return "advance";
  if (next.first === aborted.first) return "rewind";
  return next.first < aborted.first ? "rewind-further" : "other";
}
