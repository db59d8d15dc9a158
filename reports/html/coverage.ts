/** What a verdict is worth: the guarantees that held, and what the run did not try. */

import { type Content, html } from "../markup.js";
import type { Story } from "../story/story.js";
import { capitalised, counted, lowered, someOf } from "../words.js";
import { bullets } from "./document.js";

const FAULT_KINDS_NAMED = 8;

export function coverage(story: Story): Content {
  const { valid } = story.analysis.result;
  const untried = notTried(story);
  if (valid === false) {
    return html`<details><summary>What was not tried (${untried.length})</summary>${bullets(untried)}</details>`;
  }
  return html`<div class="coverage">${
    valid === true && html`<div id="held"><h2 class="minor">What held</h2><ul class="held">${held(story)}</ul></div>`
  }<div id="not-tried"><h2 class="minor">What was not tried</h2>${bullets([...untried, ...notPromised(story)])}</div></div>`;
}

/** Only what a check could have found, and would have failed the run for, is said to have held. */
function held({ analysis }: Story): Content {
  return analysis.result.evidence.checks.map(({ anomalies, judged, unit }) => {
    const forbidden = anomalies.filter((name) => !analysis.allows(name));
    const guarantees = new Set(forbidden.flatMap((name) => analysis.definitions[name]?.guarantee ?? []));
    if (judged === 0 || guarantees.size === 0) return false;
    return html`<li>${[...guarantees].join(" ")} <span class="muted">(${counted(judged, unit)})</span></li>`;
  });
}

function notTried({ analysis: { result }, axis, faults }: Story): string[] {
  const kinds = [
    ...new Set(faults.filter(({ hadEffect, kind }) => hadEffect && kind !== "node-exit").map(({ kind }) => kind)),
  ];
  const { checks, leftOut } = result.evidence;
  return [
    kinds.length === 0 ? "Any fault: none took effect." : `Faults other than ${someOf(kinds, FAULT_KINDS_NAMED)}.`,
    ...Object.entries(leftOut).map(([what, why]) => `${capitalised(what)}: ${why}.`),
    ...checks.filter(({ judged }) => judged === 0).map(({ name, whyNone }) => `${name}: ${whyNone}.`),
    ...(axis.unit === "line" ? ["Latency, throughput and lag: the history has no times."] : []),
  ];
}

function notPromised({ analysis, allowed }: Story): Content[] {
  const names = Object.keys(analysis.definitions).filter((name) => analysis.allows(name));
  if (names.length === 0) return [];
  const items = names.map((name, index) => {
    const title = lowered(analysis.definitions[name].title);
    return [index > 0 && ", ", allowed.has(name) ? html`<a href="#allowed-${name}">${title}</a>` : title];
  });
  return [html`Allowed, and so no cause to fail: ${items}.`];
}
