/** What a sequence diagram shows, as a list for a page that is too narrow for one. */

import { type Content, html, type Markup } from "../markup.js";
import type { WireRequest } from "../story/run-files.js";
import { clipped, moment } from "../words.js";
import type { Exchange } from "./exchange.js";

const MAX_TEXT = 300;

export function clientName(client: string): string {
  return client.replace(/^process-/, "process ");
}

export function requestText({ api, request, fault, arrived, answered }: WireRequest): string {
  const remarks = [fault, arrived === null ? "never arrived" : answered === null && "no reply"].filter(Boolean);
  return `${api} ${request}`.trim() + (remarks.length > 0 ? ` (${remarks.join(", ")})` : "");
}

/** Whether its arrival is an event of its own: it met a fault, or a later request of its client overtook it. */
export function isSlow({ client, sent, arrived, fault }: WireRequest, requests: readonly WireRequest[]): boolean {
  if (arrived === null) return false;
  return (
    fault !== undefined ||
    requests.some((other) => other.client === client && other.sent > sent && other.sent < arrived)
  );
}

export function sequenceList({ requests, ops }: Exchange): Markup {
  const rows: [at: number, rank: number, style: string, who: string, what: Content][] = [];
  for (const { client, line, role, outcome, phrases, from, to } of ops) {
    const name = `${clientName(client)}, line ${line}`;
    rows.push([from, 1, "operation", role ? `${name}: ${role}` : name, clipped(phrases.join(" · "), MAX_TEXT)]);
    rows.push([to, to > from ? 0 : 3, "operation", name, `ends as ${outcome}`]);
  }
  for (const each of requests) {
    const { client, node, api, request, reply, sent, arrived, fault } = each;
    const style = fault === undefined ? "" : "fault";
    const answer = reply !== null && html` <span class="muted">← ${clipped(reply, MAX_TEXT)}</span>`;
    const isLate = isSlow(each, requests);
    rows.push([
      sent,
      2,
      style,
      `${clientName(client)} → ${node}`,
      [clipped(requestText(each), MAX_TEXT), !isLate && answer],
    ]);
    if (isLate)
      rows.push([arrived ?? sent, 2, style, `at ${node}`, [clipped(`${api} ${request} arrives`, MAX_TEXT), answer]]);
  }
  const items = rows
    .sort((a, b) => a[0] - b[0] || a[1] - b[1])
    .map(
      ([at, , style, who, what]) =>
        html`<li class="${style}"><time>${moment(at, "ms")}</time> <span class="muted">${who}</span><p>${what}</p></li>`,
    );
  return html`<ol class="exchange">${items}</ol>`;
}
