import type { AbortClass } from "../../checkers/result.js";
import { section, table } from "../html/document.js";
import { type Content, html } from "../markup.js";
import type { PageView } from "../page-view.js";
import { QUEUE_PAGE } from "../queue/page.js";
import type { Story } from "../story/story.js";
import { number, percent } from "../words.js";

export const ABORT_PAGE: PageView = {
  ...QUEUE_PAGE,
  sectionsBeforeTimeline: (story) => [["aborts", "Aborts", abortsSection(story)]],
};

const ABORT_MEANINGS: Record<AbortClass, string> = {
  advance: "It went on past the aborted transaction's records, so they were never processed.",
  rewind: "It went back to where the aborted transaction had begun.",
  "rewind-further": "It went back to before where the transaction had begun.",
  other: "It began anywhere else.",
};

function abortsSection({ analysis: { result } }: Story): Content {
  if (result.aborts === undefined) return false;
  const entries = Object.entries(result.aborts);
  const total = entries.reduce((sum, [, counts]) => sum + counts.withoutRebalance + counts.withRebalance, 0);
  const rows = entries.map(([name, { withoutRebalance, withRebalance }]) => [
    html`<b>${name}</b>`,
    ABORT_MEANINGS[name as AbortClass],
    number(withoutRebalance),
    number(withRebalance),
    html`<meter max="${total}" value="${withoutRebalance + withRebalance}"></meter> ${percent(withoutRebalance + withRebalance, total)}`,
  ]);
  const headings = ["Next poll", "Meaning", ">No rebalance", ">After a rebalance", ">Share"];
  return section("aborts", "After an abort", [
    html`<p class="muted">Where a consumer's next poll began after it aborted a transaction that had polled records. This is measured, not judged.</p>`,
    html`<div class="card">${table("After an abort", headings, rows)}</div>`,
  ]);
}
