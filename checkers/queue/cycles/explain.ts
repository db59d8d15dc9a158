import { NONE } from "../../../src/history/store/columns.js";
import type { Claim } from "../../findings.js";
import type { CycleEdge, EdgeKind, RecordFact } from "../../result.js";
import { messagesSentBy, type QueueFacts, recordsReadBy } from "../facts.js";
import { recordAt } from "../log-order.js";
import { sentence, Words } from "../words.js";
import type { Links } from "./cyclic-subgraph.js";
import { PROCESS, WR, WW } from "./graph.js";

const KIND_NAMES: readonly EdgeKind[] = ["ww", "wr", "process", "realtime"];
const MAX_EDGES = 24;
const MAX_EDGES_IN_SENTENCE = 3;

interface Reason {
  readonly text: string;
  readonly records: readonly RecordFact[];
}

export function explainCycle(facts: QueueFacts, cycle: Links): Claim {
  const say = new Words(facts);
  const { length } = cycle;
  const links = Array.from({ length: Math.min(length, MAX_EDGES + 1) }, (_, index) => cycle.at(index));
  const after = (index: number) => (index + 1) % length;
  const shown = links.slice(0, MAX_EDGES);
  const reasons = shown.map(({ op, kind }, index) => reasonFor(facts, op, links[after(index)].op, kind));
  const edges = reasons.map(({ text, records }, from): CycleEdge => {
    const key = records.length > 0 && { key: records[0].key };
    return { from, to: after(from), kind: KIND_NAMES[shown[from].kind], ...key, explanation: sentence(text) };
  });
  const story =
    length <= MAX_EDGES_IN_SENTENCE
      ? `: ${reasons.map(({ text }) => text).join("; ")}`
      : `, round a cycle that starts with ${say.op(links[0].op)}`;
  return {
    sentence: `Each of ${length} operations comes before the next, and the last before the first${story}.`,
    records: reasons.flatMap(({ records }) => records),
    cycle: { length, edges },
    operations: links.map(({ op }, index) => [`T${index + 1}`, op]),
  };
}

function reasonFor(facts: QueueFacts, from: number, to: number, kind: number): Reason {
  const say = new Words(facts);
  const keyOf = (record: number) => say.key(facts.messages.key[facts.records.message[record]]);
  if (kind === WW) {
    const [earlier, later] = neighbours(facts, from, to);
    return {
      text: `${say.op(from)} wrote ${say.offset(earlier)} of ${keyOf(earlier)}, and ${say.op(to)} the next record, at ${say.offset(later)}`,
      records: [say.recordFact("written first", earlier), say.recordFact("written next", later)],
    };
  }
  if (kind === WR) {
    const record = recordsReadBy(facts, to).find((read) => facts.senderOf[read] === from) ?? NONE;
    return {
      text: `${say.op(from)} wrote ${say.record(record)} of ${keyOf(record)}, which ${say.op(to)} read`,
      records: [say.recordFact("read", record)],
    };
  }
  const text =
    kind === PROCESS
      ? `${say.process(from)} ran the operation on ${say.line(from)} before that on ${say.line(to)}`
      : `${say.op(from)} completed before ${say.op(to)} began`;
  return { text, records: [] };
}

/** Two known records in a row on some key, the first sent by `from` and the second by `to`. */
function neighbours(facts: QueueFacts, from: number, to: number): [number, number] {
  const { log, messages } = facts;
  for (const message of messagesSentBy(facts, from)) {
    if (log.lowest[message] === NONE) continue;
    const last = Math.min(log.slotOf[log.highest[message]], log.keyStart[messages.key[message] + 1] - 2);
    for (let slot = log.slotOf[log.lowest[message]]; slot <= last; slot++) {
      const [earlier, later] = [recordAt(log, slot), recordAt(log, slot + 1)];
      if (facts.senderOf[earlier] === from && facts.senderOf[later] === to) return [earlier, later];
    }
  }
  throw new Error("a write-write edge has no records behind it");
}
