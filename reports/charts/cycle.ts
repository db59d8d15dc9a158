/** Operations in a ring, each of which must come before the next. */

import type { Cycle, EdgeKind, Example } from "../../checkers/result.js";
import { html, type Markup } from "../markup.js";
import { clipped, counted } from "../words.js";
import { add } from "./d3.js";
import { arrow, drawing, figure, type Point, write } from "./svg.js";

const [NODE_WIDTH, NODE_HEIGHT] = [132, 46];
const MEANINGS: Record<EdgeKind, string> = {
  ww: "wrote before",
  wr: "was read by",
  process: "ran before",
  realtime: "ended before",
};

export function cyclePicture(example: Example, { length, edges }: Cycle): Markup {
  const count = example.operations.length;
  const radiusY = count === 2 ? 0 : Math.max(96, count * 21);
  const radiusX = Math.max(190, Math.min(400, count * 52));
  const [width, height] = [2 * radiusX + NODE_WIDTH + 100, 2 * radiusY + (count === 2 ? 130 : NODE_HEIGHT + 30)];
  const centre: Point = [width / 2, height / 2];
  const places = example.operations.map((_, index): Point => {
    const angle = Math.PI + (2 * Math.PI * index) / count;
    return [centre[0] + radiusX * Math.cos(angle), centre[1] + radiusY * Math.sin(angle)];
  });

  const picture = drawing(width, height, example.sentence, (svg) => {
    for (const [index, { from, to, kind }] of edges.entries()) {
      const [a, b] = [places[from], places[to]];
      const bend = count === 2 ? 0.22 : 0.1;
      const via: Point = [(a[0] + b[0]) / 2 + (b[1] - a[1]) * bend, (a[1] + b[1]) / 2 - (b[0] - a[0]) * bend];
      const [start, end] = [rim(a, via), rim(b, via)];
      arrow(svg, start, end, kind === "ww" || kind === "wr" ? "" : "dashed", via);
      const [x, y] = [0, 1].map((axis) => (start[axis] + 2 * via[axis] + end[axis]) / 4);
      write(svg, x, y + 4, "middle strong halo", count > 8 ? `${index + 1}` : `${index + 1}. ${MEANINGS[kind]}`);
    }
    for (const [index, { role, process, line }] of example.operations.entries()) {
      const [x, y] = places[index];
      const box = { x: x - NODE_WIDTH / 2, y: y - NODE_HEIGHT / 2, width: NODE_WIDTH, height: NODE_HEIGHT };
      add(svg, "rect", { ...box, rx: 8, class: "box plain" });
      write(svg, x, y - 3, "middle strong", `${role} · process ${process}`, 19);
      write(svg, x, y + 13, "middle small muted", `line ${line}`);
    }
  });
  const reasons = edges.map(
    ({ from, to, kind, explanation }) =>
      html`<li><b>${example.operations[from].role} ${MEANINGS[kind]} ${example.operations[to].role}.</b> ${clipped(explanation, 600)}</li>`,
  );
  const rest = length > edges.length && `The cycle closes after ${counted(length - edges.length, "more edge")}. `;
  return figure(picture, html`<ol>${reasons}</ol>${rest}No order of these operations agrees with every arrow.`);
}

/** Where the line from a box's centre towards a point leaves the box. */
function rim([x, y]: Point, [towardsX, towardsY]: Point): Point {
  const [dx, dy] = [towardsX - x, towardsY - y];
  const share = Math.min((NODE_WIDTH / 2 + 3) / Math.abs(dx), (NODE_HEIGHT / 2 + 3) / Math.abs(dy));
  return [x + dx * share, y + dy * share];
}
