/** A transaction with each of its writes, and whether consumers saw it. */

import { messagesSentBy, type QueueFacts } from "../../checkers/queue/facts.js";
import { show, toJson } from "../../src/history/datum.js";
import { NONE } from "../../src/history/store/columns.js";
import { FAIL, lastEventOf } from "../../src/history/timeline.js";
import { type Stop, stopBox } from "../charts/path.js";
import { html, type Markup } from "../markup.js";
import type { Proof } from "../story/story.js";
import { counted } from "../words.js";

const MAX_WRITES = 5;
const ENDINGS = { ok: "committed", fail: "failed or aborted", info: "outcome unknown" };

/** The example's first operation is the transaction. */
export function transactionPicture(facts: QueueFacts, { example, ops: [op] }: Proof): Markup {
  const { messages, records, keys, processes, ops, events } = facts;
  const hasFailed = ops.outcome[op] === FAIL;
  // Any read of a failed write is wrong, while a committed write needs a delivery.
  const [seenAs, seenBy] = hasFailed ? [facts.readAs, facts.firstReader] : [facts.deliveredAs, facts.deliveredBy];
  const all = [...messagesSentBy(facts, op)];
  const isCited = (message: number) =>
    example.records?.some(
      ({ key, value }) => key === keys[messages.key[message]] && show(value) === show(toJson(messages.value(message))),
    );
  const visible = all.filter((message) => seenAs[message] !== NONE);
  const missing = all.filter((message) => seenAs[message] === NONE);
  const kept = new Set([...all.filter(isCited), ...visible.slice(0, 1), ...missing.slice(0, 1)].slice(0, MAX_WRITES));
  for (const message of all) if (kept.size < MAX_WRITES) kept.add(message);
  const { process, line, outcome } = example.operations[0];

  function sent(message: number): Stop {
    const record = seenAs[message] === NONE ? messages.reported[message] : seenAs[message];
    const place = record === NONE ? "offset unknown" : `offset ${records.offset[record]}`;
    return {
      state: "plain",
      text: `value ${show(messages.value(message))}`,
      detail: `key ${keys[messages.key[message]]}, ${place}`,
    };
  }

  function fate(message: number): Stop {
    if (seenAs[message] === NONE) {
      if (hasFailed) return { state: "absent", text: "hidden", detail: "as it should be" };
      return { state: "hole", text: "missing", detail: "never delivered" };
    }
    const reader = seenBy[seenAs[message]];
    const detail = `to process ${processes[ops.process[reader]]}, line ${events.line[lastEventOf(facts, reader)]}`;
    return { state: hasFailed ? "wrong" : "right", text: "visible", detail };
  }

  const writes = all
    .filter((message) => kept.has(message))
    .map((message) => html`<li>${stopBox(sent(message))}${stopBox(fate(message))}</li>`);
  const rule = hasFailed ? "none should be" : "it should be all or none";
  const cut = all.length > kept.size && ` ${kept.size} are drawn.`;
  return html`<figure><p><b>${facts.isTransactional ? "Transaction" : "Send"} of process ${process}, line ${line}: ${ENDINGS[outcome]}</b></p>
<ol class="writes">${writes}</ol><figcaption>Visible to consumers: ${visible.length} of ${counted(all.length, "write")}; ${rule}.${cut}</figcaption></figure>`;
}
