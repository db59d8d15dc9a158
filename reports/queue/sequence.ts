/** Requests and replies between clients and nodes, in order of time, with the clients' operations beside them. */

import { add, type Selection } from "../charts/d3.js";
import { arrow, drawing, figure, write } from "../charts/svg.js";
import { type Content, html, type Markup } from "../markup.js";
import type { WireRequest } from "../story/run-files.js";
import { counted, duration, moment } from "../words.js";
import type { ClientOp, Exchange } from "./exchange.js";

const [TIME_WIDTH, OP_WIDTH, WIRE_WIDTH, NODE_PITCH] = [56, 200, 246, 60];
const [TOP, STEP, LINE] = [50, 23, 14];
const MAX_PHRASES = 5;

/** A moment that gets a row of its own. Rows are evenly spaced, so that a long wait takes no more room than a short one. */
interface Beat {
  readonly at: number;
  /** Orders beats of one instant. */
  readonly rank: number;
  y: number;
}

export function sequenceDiagram({ requests, ops, skipped }: Exchange): Markup | undefined {
  if (requests.length === 0) return undefined;
  const beats: Beat[] = [];
  const beat = (at: number, rank: number) => beats[beats.push({ at, rank, y: 0 }) - 1];
  const boxes = ops.map((op) => ({ op, top: beat(op.from, 3), bottom: beat(op.to, 2) }));
  const flights = requests.map((request) => {
    const sent = beat(request.sent, 4);
    const isSlow = request.arrived !== null && (request.fault !== undefined || isOvertaken(request, requests));
    const arrived = isSlow ? beat(request.arrived ?? 0, 5) : sent;
    return { request, sent, arrived, answered: request.answered === null ? undefined : beat(request.answered, 1) };
  });
  beats.sort((a, b) => a.at - b.at || a.rank - b.rank);
  let y = TOP - STEP;
  for (const each of beats) {
    const box = boxes.find(({ bottom }) => bottom === each);
    y = Math.max(y + STEP, box ? box.top.y + (Math.min(box.op.phrases.length, MAX_PHRASES) + 2) * LINE + 10 : 0);
    each.y = y;
  }
  const height = y + STEP;

  // One client stands left of the nodes and the other right, so that arrows cross no one's operations.
  const clients = [...new Set([...ops, ...requests].map(({ client }) => client))];
  const nodes = [...new Set(requests.map(({ node }) => node))].sort();
  const firstNodeX = TIME_WIDTH + OP_WIDTH + WIRE_WIDTH;
  const nodeX = (node: string) => firstNodeX + nodes.indexOf(node) * NODE_PITCH;
  const secondX = firstNodeX + (nodes.length - 1) * NODE_PITCH + WIRE_WIDTH - 50;
  const clientX = (client: string) => (client === clients[0] ? TIME_WIDTH + OP_WIDTH : secondX);
  const width = clients.length > 1 ? secondX + OP_WIDTH + 2 : secondX - WIRE_WIDTH + 110;

  const picture = drawing(width, height, "The requests and replies around the incident", (svg) => {
    const lifelines = [
      ...clients.map((name) => [name, clientX(name)] as const),
      ...nodes.map((name) => [name, nodeX(name)] as const),
    ];
    for (const [name, x] of lifelines) {
      add(svg, "line", { x1: x, x2: x, y1: 26, y2: height, class: "lifeline" });
      write(svg, x, 17, "middle strong", name.replace("process-", "process "), 14);
    }
    for (const { op, top, bottom } of boxes) {
      const x = clientX(op.client) - (op.client === clients[0] ? OP_WIDTH : 0);
      const style = op.role === undefined ? "plain" : "quoted";
      add(svg, "rect", { x, y: top.y, width: OP_WIDTH, height: bottom.y - top.y, rx: 6, class: `box ${style}` });
      write(svg, x + 8, top.y + 17, "strong", `Line ${op.line}${op.role ? `: ${op.role}` : ""}`, 28);
      for (const [index, phrase] of op.phrases.slice(0, MAX_PHRASES).entries()) {
        write(svg, x + 8, top.y + 18 + (index + 1) * LINE, "small", phrase, 33);
      }
      write(svg, x + 8, bottom.y - 7, "small strong", `ends as ${op.outcome}`);
    }
    for (const { request, sent, arrived, answered } of flights) {
      const [from, to] = [clientX(request.client), nodeX(request.node)];
      write(svg, 0, sent.y + 4, "small muted", moment(sent.at, "ms"));
      if (arrived !== sent) write(svg, 0, arrived.y + 4, "small muted", moment(arrived.at, "ms"));
      drawRequest(svg, request, [from, sent.y], [to, arrived.y]);
      if (answered === undefined) continue;
      arrow(svg, [to, answered.y], [from, answered.y], "dashed");
      label(svg, from, to, answered.y, "muted", request.reply ?? "");
    }
  });
  const rest =
    skipped > 0
      ? ` ${counted(skipped, "other request")} of this stretch ${skipped === 1 ? "is" : "are"} left out.`
      : "";
  const key =
    "Time runs down, not to scale. Solid arrows are requests and dashed ones replies; a thick one met a fault.";
  return figure(picture, html`${requests.map((request) => lateArrival(request, ops))}${key}${rest}`);
}

/** A sentence for a request that one operation sent, and that reached the node during a later one of the same client. */
function lateArrival({ client, node, api, request, sent, arrived }: WireRequest, ops: readonly ClientOp[]): Content {
  const opAt = (at: number | null) =>
    ops.find((op) => op.client === client && at !== null && at >= op.from && at < op.to);
  const [sender, victim] = [opAt(sent), opAt(arrived)];
  if (arrived === null || sender === undefined || victim === undefined || sender === victim) return false;
  return html`<p class="finding">The <b>${api}</b> (${request}) of the operation on line ${sender.line} reached ${node} ${duration(arrived - sent)} after it was sent, during the operation on line ${victim.line}.</p>`;
}

function isOvertaken({ client, sent, arrived }: WireRequest, requests: readonly WireRequest[]): boolean {
  return requests.some((other) => other.client === client && other.sent > sent && other.sent < (arrived ?? 0));
}

function drawRequest(svg: Selection, request: WireRequest, from: [number, number], to: [number, number]): void {
  const { api, fault, arrived, answered } = request;
  const [style, ink] = fault === undefined ? ["", ""] : ["late", "fault-name"];
  const side = Math.sign(to[0] - from[0]);
  const text = `${api} ${request.request}`.trim();
  const remarks = [fault, arrived === null ? "never arrived" : to[1] === from[1] && answered === null && "no reply"];
  if (arrived === null) arrow(svg, from, [to[0] - side * 40, from[1]], style);
  else if (to[1] === from[1]) arrow(svg, from, to, style);
  else {
    // It waits just short of the node, clear of the labels of the requests that pass it.
    const waitX = to[0] - side * 26;
    add(add(svg, "g", { class: `arrow ${style}` }), "path", { class: "shaft", d: `M${from}H${waitX}V${to[1]}` });
    arrow(svg, [waitX, to[1]], to, style);
    const anchor = side > 0 ? "end" : "";
    write(svg, waitX - side * 6, to[1] + 4, `small strong ${anchor} ${ink}`, `${text} arrives`, 40);
  }
  const remark = remarks.filter(Boolean).join(", ");
  label(svg, from[0], to[0], from[1], ink, remark ? `${text} (${remark})` : text);
}

/** Beside the client's end of an arrow. */
function label(svg: Selection, clientX: number, nodeX: number, y: number, style: string, text: string): void {
  const isLeft = clientX < nodeX;
  write(svg, clientX + (isLeft ? 12 : -12), y - 5, `small ${style} ${isLeft ? "" : "end"}`, text, isLeft ? 48 : 42);
}
