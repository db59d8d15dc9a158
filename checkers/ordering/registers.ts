/** Whether each replica of the register kept the right writes. `op` is the receive after which peer `key` was read. */

import { NONE, noRows } from "../../src/history/store/columns.js";
import type { AnomalyName } from "../anomaly-name.js";
import { type Claim, type Finding, Findings } from "../findings.js";
import { type Causality, describeSend, factOf, lineOf } from "./causality.js";
import type { OrderingHistory, Reading } from "./history.js";

/** Of the writes that one peer has been delivered, those that no other of them depends on. */
class Frontier {
  /** By sender, its last write. */
  private readonly latest: Int32Array;
  /** By sender, the write whose past holds the most of that sender's. */
  private readonly bestInformed: Int32Array;

  constructor(
    private readonly history: OrderingHistory,
    private readonly causality: Causality,
  ) {
    this.latest = noRows(history.peerCount);
    this.bestInformed = noRows(history.peerCount);
  }

  add(write: number): void {
    const { latest, bestInformed, causality } = this;
    const sender = this.history.messages.sender[write];
    latest[sender] = Math.max(latest[sender], write);
    for (let peer = 0; peer < latest.length; peer++) {
      const best = bestInformed[peer];
      if (best === NONE || causality.lastBefore(write, peer) > causality.lastBefore(best, peer))
        bestInformed[peer] = write;
    }
  }

  /** A delivered write that depends on this one, or NONE. */
  successorOf(write: number): number {
    const sender = this.history.messages.sender[write];
    const best = this.bestInformed[sender];
    return best !== NONE && this.causality.lastBefore(best, sender) >= write ? best : NONE;
  }

  writes(): number[] {
    return [...this.latest].filter((write) => write !== NONE && this.successorOf(write) === NONE);
  }
}

/**
 * A finding has a kept `message` and a later `record` that should have replaced it, or only a `record` that should
 * have been kept, or neither if the register held a write that the peer had not been delivered.
 */
export function registers(history: OrderingHistory, causality: Causality): Findings[] {
  const { steps, messages, peerCount, deliveredAt } = history;
  const findings = (name: AnomalyName, register: string) =>
    new Findings(name, (finding) => explain(history, causality, register, finding));
  const byWall = findings("lost-update-by-wall-clock", "last-write-wins register by wall clock");
  const byLamport = findings("lost-update-by-lamport-clock", "last-write-wins register by Lamport clock");
  const siblings = findings("wrong-siblings", "set of siblings by vector clock");
  const [isLostByWall, isLostByLamport] = [0, 1].map(() => new Uint8Array(messages.count));
  const frontiers = Array.from({ length: peerCount }, () => new Frontier(history, causality));

  function judge({ op, peer, after, wall, lamport, siblings: kept }: Reading): void {
    const frontier = frontiers[peer];
    const isForeign = (write: number) =>
      write === NONE || deliveredAt[peer][write] === NONE || deliveredAt[peer][write] >= after;
    if ([wall, lamport, ...kept].some(isForeign)) {
      siblings.add({ op, key: peer });
      return;
    }
    for (const [found, isLost, message] of [
      [byWall, isLostByWall, wall],
      [byLamport, isLostByLamport, lamport],
    ] as const) {
      const record = frontier.successorOf(message);
      if (record === NONE || isLost[record] === 1) continue;
      isLost[record] = 1;
      found.add({ op, key: peer, message, record });
    }
    const stale = kept.find((write) => frontier.successorOf(write) !== NONE);
    const dropped = frontier.writes().find((write) => !kept.includes(write));
    if (stale !== undefined) siblings.add({ op, key: peer, message: stale, record: frontier.successorOf(stale) });
    else if (dropped !== undefined) siblings.add({ op, key: peer, record: dropped });
  }

  let step = 0;
  for (const reading of history.readings) {
    for (; step < reading.after; step++) if (!steps.isSend[step]) frontiers[steps.peer[step]].add(steps.message[step]);
    judge(reading);
  }
  return [byWall, byLamport, siblings];
}

function explain(history: OrderingHistory, causality: Causality, register: string, finding: Finding): Claim {
  const { op, key: peer, message, record } = finding;
  const { id } = history.messages;
  const reading = ["reading", op] as const;
  if (record === NONE) {
    const sentence = `The register of peer ${peer} (${lineOf(history, op)}) held a write that the peer had not received.`;
    return { sentence, operations: [reading] };
  }
  const receipt = history.steps.op[history.deliveredAt[peer][record]];
  const evidence = [["receipt of the lost write", receipt === op ? NONE : receipt] as const, reading];
  if (message === NONE) {
    return {
      sentence: `Peer ${peer} had received ${describeSend(history, record)} and nothing that depends on it, but its ${register} lacked it (${lineOf(history, op)}).`,
      records: [factOf(history, "dropped", record)],
      operations: [["broadcast", history.messages.op[record]], ...evidence],
    };
  }
  const { text, operations, records } = causality.explain(message, record);
  return {
    sentence: `${text}, but after peer ${peer} had received both, its ${register} kept message ${id[message]} (${lineOf(history, op)}).`,
    records,
    operations: [...operations, ...evidence],
  };
}
