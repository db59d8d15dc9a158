import { POLLS } from "../../src/history/queue/history.js";
import { NONE } from "../../src/history/store/columns.js";
import { FAIL, NEVER, OK } from "../../src/history/timeline.js";
import type { Clients } from "./clients.js";
import type { QueueFacts } from "./facts.js";

/** A final read whose start and end the history marks. */
export interface MarkedRead {
  readonly assign: number;
  readonly keys: readonly number[];
  readonly via: string | undefined;
  readonly polls: number[];
  /** Its end-final-read, or NONE. */
  end: number;
  /** "replaced" has no end, but a later read went through the same node. */
  state: "finished" | "gave-up" | "replaced" | "cut-off";
}

export function markedReads({ ops, fs, annotations, steps }: QueueFacts): MarkedRead[] {
  const reads: MarkedRead[] = [];
  const first = [...annotations.assignments].find(([, { isFinal }]) => isFinal)?.[0] ?? ops.count;
  const openByProcess = new Map<number, MarkedRead>();
  const latestByNode = new Map<string | undefined, MarkedRead>();
  for (let op = first; op < ops.count; op++) {
    const assignment = annotations.assignments.get(op);
    const open = openByProcess.get(ops.process[op]);
    if (assignment?.isFinal) {
      const via = annotations.via.get(op);
      const read: MarkedRead = { assign: op, keys: assignment.keys, via, polls: [], end: NONE, state: "cut-off" };
      const earlier = via === undefined ? open : latestByNode.get(via);
      if (earlier?.state === "cut-off") earlier.state = "replaced";
      latestByNode.set(via, read);
      openByProcess.set(ops.process[op], read);
      reads.push(read);
    } else if (open && fs[ops.f[op]] === "end-final-read") {
      open.end = op;
      if (ops.outcome[op] === OK) open.state = "finished";
      if (ops.outcome[op] === FAIL) open.state = "gave-up";
      openByProcess.delete(ops.process[op]);
    } else if (open && steps.flags[op] & POLLS) open.polls.push(op);
  }
  return reads;
}

/**
 * The assigns that start again from the beginning. history.txt does not record that, so there it is any assign that
 * comes after the last send and covers every key with an acknowledged record.
 */
export function seekingAssigns(facts: QueueFacts): Set<number> {
  const { annotations, messages, ops } = facts;
  const assignments = [...annotations.assignments];
  if (facts.hasAllFields) return new Set(assignments.filter(([, { seeks }]) => seeks).map(([op]) => op));

  const written = new Set<number>();
  let lastSender = NONE;
  for (let message = 0; message < messages.count; message++) {
    const sender = messages.sender[message];
    lastSender = Math.max(lastSender, sender);
    if (sender !== NONE && ops.outcome[sender] === OK) written.add(messages.key[message]);
  }
  const coversAll = (keys: readonly number[]) => new Set(keys.filter((key) => written.has(key))).size === written.size;
  const found = assignments.filter(([op, { subscribes, keys }]) => op > lastSender && !subscribes && coversAll(keys));
  return new Set(found.map(([op]) => op));
}

/** A final read of an imported history, which marks neither its start nor its end. */
export interface UnmarkedRead {
  readonly assign: number;
  /** Its `ok` polls. */
  readonly polls: number[];
}

/**
 * The seeking assigns that were followed by polls. Empty if, after the last send, such a reader has an operation that
 * never completed: the history was then cut off while it was at work.
 */
export function unmarkedReads(
  { ops, steps, sends }: QueueFacts,
  clients: Clients,
  seeks: ReadonlySet<number>,
): UnmarkedRead[] {
  const reads = new Map<number, UnmarkedRead>();
  const [first = ops.count] = seeks;
  for (let op = first; op < ops.count; op++) {
    const assign = clients.assigner[op];
    if (!seeks.has(op) && !seeks.has(assign)) continue;
    if (ops.completion[op] === NEVER && steps.sendStart[op] === sends.count) return [];
    if (!(steps.flags[op] & POLLS) || ops.outcome[op] !== OK) continue;
    if (!reads.get(assign)?.polls.push(op)) reads.set(assign, { assign, polls: [op] });
  }
  return [...reads.values()];
}
