/** Whether peers got what was sent, and nothing else. Without this, an order could hold for want of messages. */

import { show } from "../../src/history/datum.js";
import { NONE, noRows } from "../../src/history/store/columns.js";
import { OK } from "../../src/history/timeline.js";
import { Findings } from "../findings.js";
import { describeSend, factOf, lineOf } from "./causality.js";
import type { OrderingHistory } from "./history.js";

/** `op` ended the receiving of peer `key`, which lacks `message`. `otherOp` shows that it was acknowledged. */
export function undeliveredMessages(history: OrderingHistory): Findings {
  const { messages, ops, sentAt, deliveredAt, endOf, peerCount } = history;
  const found = new Findings("undelivered-message", ({ op, otherOp, key, message }) => ({
    sentence: `Peer ${messages.sender[message]} sent ${describeSend(history, message)} and had it acknowledged, but peer ${key} never received it, though it kept trying after the faults were healed (${lineOf(history, op)}).`,
    records: [factOf(history, "undelivered", message)],
    operations: [
      ["broadcast", messages.op[message]],
      ["next broadcast, which waited for the acknowledgement", otherOp === messages.op[message] ? NONE : otherOp],
      ["end of receiving", op],
    ],
  }));

  // A peer sends a message again until it is acknowledged, and only then sends the next.
  const proofs = noRows(messages.count);
  const nextOk = noRows(peerCount);
  for (let message = messages.count - 1; message >= 0; message--) {
    if (ops.outcome[messages.op[message]] === OK) nextOk[messages.sender[message]] = messages.op[message];
    if (sentAt[message] !== NONE) proofs[message] = nextOk[messages.sender[message]];
  }
  for (let message = 0; message < messages.count; message++) {
    const otherOp = proofs[message];
    for (let peer = 0; peer < peerCount && otherOp !== NONE; peer++) {
      const op = endOf[peer];
      if (op === NONE || deliveredAt[peer][message] !== NONE || ops.completion[otherOp] > ops.invocation[op]) continue;
      found.add({ op, otherOp, key: peer, message });
    }
  }
  return found;
}

export function unsentMessages(history: OrderingHistory): Findings {
  const found = new Findings("unsent-message", ({ op }, index) => {
    const { peer, value } = history.strays[index];
    return {
      sentence: `Peer ${peer} received ${show(value)} (${lineOf(history, op)}), which is no message that had been sent.`,
      operations: [["delivery", op]],
    };
  });
  for (const { op, peer } of history.strays) found.add({ op, key: peer });
  return found;
}
