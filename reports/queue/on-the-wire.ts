/** What the requests of a traced run add to an incident's card. */

import { lineLink } from "../html/lines.js";
import { type Content, html } from "../markup.js";
import type { WireRequest } from "../story/run-files.js";
import type { Card, Story } from "../story/story.js";
import { duration } from "../words.js";
import { type ClientOp, exchangeOf } from "./exchange.js";
import { sequenceDiagram } from "./sequence.js";

/** A partition of one of the workload's numbered topics, in a request's few words. */
const PARTITION = /(?<=^|, )(?![^ ,]*-probe-)[^ ,]+-(\d+)\/(\d+)/g;

/** The first card has the diagram, and so has any other that a late request bears on. */
export function onTheWire(
  story: Story,
  card: Card,
  keysPerTopic: number,
): { cause: Content; body: Content } | undefined {
  if (story.wire === undefined) return undefined;
  const exchange = exchangeOf(story, story.wire, card);
  const byKey = (text: string) =>
    text.replace(PARTITION, (_, topic, partition) => `key ${Number(topic) * keysPerTopic + Number(partition)}`);
  const requests = exchange.requests.map((each) => ({ ...each, request: byKey(each.request) }));
  const causes = requests.map((request) => lateArrival(request, exchange.ops)).filter(Boolean);
  const diagram = (card === story.cards[0] || causes.length > 0) && sequenceDiagram({ ...exchange, requests });
  return { cause: causes, body: diagram && html`<h4>On the wire</h4>${diagram}` };
}

/** A sentence for a request that one operation sent, and that reached the node during a later one of the same client. */
function lateArrival({ client, node, api, request, sent, arrived }: WireRequest, ops: readonly ClientOp[]): Content {
  const opAt = (at: number | null) =>
    ops.find((op) => op.client === client && at !== null && at >= op.from && at < op.to);
  const [sender, victim] = [opAt(sent), opAt(arrived)];
  if (arrived === null || sender === undefined || victim === undefined || sender === victim) return false;
  return html`<p class="sentence cause">The <b>${api}</b> (${request}) of the operation on ${lineLink(sender.line)} reached ${node} ${duration(arrived - sent)} after it was sent, during the operation on ${lineLink(victim.line)}.</p>`;
}
