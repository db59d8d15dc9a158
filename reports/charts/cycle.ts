/** Operations in a ring, each of which must come before the next. The ring runs down one column and up another. */

import type { Cycle, EdgeKind } from "../../checkers/result.js";
import { withLinks } from "../html/lines.js";
import { html, type Markup } from "../markup.js";
import type { Proof, Story } from "../story/story.js";
import { counted } from "../words.js";
import { add } from "./d3.js";
import { arrow, drawing, figure, NARROW, type Point, write } from "./svg.js";

const [WIDE, BOX_HEIGHT, PITCH, MARGIN] = [540, 46, 104, 2];
/** Two arrows between the same boxes lie this far from their middle. */
const APART = 13;
const MEANINGS: Record<EdgeKind, string> = {
  ww: "wrote before",
  wr: "was read by",
  process: "ran before",
  realtime: "ended before",
};

export function cyclePicture(story: Story, { example, ops }: Proof, { length, edges }: Cycle): Markup {
  const { operations } = example;
  const count = operations.length;
  const rows = Math.ceil(count / 2);
  const height = (rows - 1) * PITCH + BOX_HEIGHT + 2 * MARGIN;

  /** The narrow ring has room only for each arrow's number. */
  function ring(width: number, boxWidth: number): Markup {
    const places = operations.map((_, index): Point => {
      const isRight = index >= 1 && index <= rows;
      const row = isRight ? index - 1 : (count - index) % count;
      return [isRight ? width - boxWidth / 2 - MARGIN : boxWidth / 2 + MARGIN, MARGIN + BOX_HEIGHT / 2 + row * PITCH];
    });
    return drawing(width, height, example.sentence, (svg) => {
      for (const [index, { from, to, kind }] of edges.entries()) {
        const shift = count === 2 ? (from === 0 ? -APART : APART) : 0;
        const [start, end] = between(places[from], places[to], boxWidth).map(([x, y]): Point => [x, y + shift]);
        arrow(svg, start, end, kind === "ww" || kind === "wr" ? "" : "dashed");
        const label = width > NARROW ? `${index + 1}. ${MEANINGS[kind]}` : `${index + 1}`;
        write(svg, (start[0] + end[0]) / 2, (start[1] + end[1]) / 2 + 4, "middle strong halo", label);
      }
      for (const [index, { role, process, line }] of operations.entries()) {
        const [x, y] = places[index];
        const box = { x: x - boxWidth / 2, y: y - BOX_HEIGHT / 2, width: boxWidth, height: BOX_HEIGHT };
        add(svg, "rect", { ...box, rx: 8, class: "box plain" });
        write(svg, x, y - 3, "middle strong", `${role} · line ${line}`, boxWidth - 6);
        write(svg, x, y + 13, "middle small muted", `process ${process}`, boxWidth - 6);
      }
    });
  }

  const reasons = edges.map(
    ({ from, to, kind, explanation }) =>
      html`<li><b>${operations[from].role} ${MEANINGS[kind]} ${operations[to].role}.</b> ${withLinks(story, explanation, ops)}</li>`,
  );
  const rest = length > edges.length && `The cycle closes after ${counted(length - edges.length, "more edge")}. `;
  const caption = html`<ol>${reasons}</ol>${rest}No order of these operations agrees with every arrow.`;
  return figure({ wide: ring(WIDE, 170), width: WIDE, narrow: ring(NARROW, 128) }, caption);
}

/** From the rim of one box to that of another. */
function between([ax, ay]: Point, [bx, by]: Point, boxWidth: number): [Point, Point] {
  const [across, down] = [Math.sign(bx - ax), Math.sign(by - ay)];
  const [dx, dy] = [across * (boxWidth / 2 + 2), down * (BOX_HEIGHT / 2 + 2)];
  return [
    [ax + dx, ay + dy],
    [bx - dx, by - dy],
  ];
}
