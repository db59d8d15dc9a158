/** A transaction with each of its writes, and whether consumers saw it. */

import { messagesSentBy, type QueueFacts } from "../../checkers/queue/facts.js";
import { show } from "../../src/history/datum.js";
import { NONE } from "../../src/history/store/columns.js";
import { FAIL, lastEventOf } from "../../src/history/timeline.js";
import { add } from "../charts/d3.js";
import { arrow, drawing, figure, write } from "../charts/svg.js";
import type { Markup } from "../markup.js";
import type { Proof } from "../story/story.js";
import { counted } from "../words.js";

const MAX_WRITES = 5;
const PITCH = 184;
const BOX_WIDTH = 168;
const ENDINGS = { ok: "committed", fail: "failed or aborted", info: "outcome unknown" };

/** The example's first operation is the transaction. */
export function transactionPicture(facts: QueueFacts, { example, ops: [op] }: Proof): Markup {
  const { messages, records, keys, processes, ops, events } = facts;
  const hasFailed = ops.outcome[op] === FAIL;
  // Any read of a failed write is wrong, while a committed write needs a delivery.
  const [seenAs, seenBy] = hasFailed ? [facts.readAs, facts.firstReader] : [facts.deliveredAs, facts.deliveredBy];
  const all = [...messagesSentBy(facts, op)];
  const visible = all.filter((message) => seenAs[message] !== NONE);
  const missing = all.filter((message) => seenAs[message] === NONE);
  const kept = new Set([...visible.slice(0, 1), ...missing.slice(0, 1)]);
  for (const message of all) if (kept.size < MAX_WRITES) kept.add(message);
  const shown = all.filter((message) => kept.has(message));
  const width = Math.max(shown.length * PITCH + 16, 440);
  const { process, line, outcome } = example.operations[0];

  const picture = drawing(width + 2, 192, example.sentence, (svg) => {
    add(svg, "rect", { x: 1, y: 1, width, height: 98, rx: 10, class: "frame" });
    write(
      svg,
      17,
      25,
      "strong",
      `${facts.isTransactional ? "Transaction" : "Send"} of process ${process}, line ${line}: ${ENDINGS[outcome]}`,
    );
    for (const [index, message] of shown.entries()) {
      const x = 17 + index * PITCH;
      const middle = x + BOX_WIDTH / 2;
      const seen = seenAs[message];
      const record = seen === NONE ? messages.reported[message] : seen;
      const place = record === NONE ? "offset unknown" : `offset ${records.offset[record]}`;
      add(svg, "rect", { x, y: 38, width: BOX_WIDTH, height: 48, rx: 6, class: "box plain" });
      write(svg, middle, 58, "middle mono", `send ${show(messages.value(message))}`, 21);
      write(svg, middle, 75, "middle small muted", `key ${keys[messages.key[message]]}, ${place}`, 26);

      const isWrong = (seen !== NONE) === hasFailed;
      const style = seen === NONE ? (isWrong ? "hole" : "absent") : isWrong ? "wrong" : "right";
      arrow(svg, [middle, 86], [middle, 138], `${seen === NONE ? "dashed" : ""} ${isWrong ? "alarm" : ""}`);
      add(svg, "rect", { x, y: 140, width: BOX_WIDTH, height: 48, rx: 6, class: `box ${style}` });
      const fate = seen === NONE ? (hasFailed ? "hidden" : "missing") : "visible";
      write(svg, middle, 160, `middle strong ${isWrong ? "alarm" : ""}`, `${isWrong ? "✕" : "✓"} ${fate}`);
      const reader = seen === NONE ? NONE : seenBy[seen];
      const witness =
        reader === NONE
          ? `never ${hasFailed ? "read" : "delivered"}`
          : `process ${processes[ops.process[reader]]}, line ${events.line[lastEventOf(facts, reader)]}`;
      write(svg, middle, 177, "middle small muted", witness, 26);
    }
  });
  const rule = hasFailed ? "none should be" : "it should be all or none";
  const cut = all.length > shown.length ? ` ${shown.length} are drawn.` : "";
  return figure(picture, `Visible to consumers: ${visible.length} of ${counted(all.length, "write")}; ${rule}.${cut}`);
}
