/** Something's way through a row of stages, and the stage at which it went wrong. */

import type { Markup } from "../markup.js";
import { add } from "./d3.js";
import { arrow, drawing, figure, write } from "./svg.js";

export interface Stop {
  readonly text: string;
  readonly detail: string;
  /** "hole" is something that should be there and is not; "absent" is rightly not there, or not seen. */
  readonly state: "plain" | "right" | "wrong" | "hole" | "absent";
}

/** A stage with several stops is a fork, such as one record that came out twice. */
export interface Stage {
  readonly title: string;
  readonly stops: readonly Stop[];
}

const [BOX_WIDTH, BOX_HEIGHT, GAP, ROW_PITCH, TOP] = [216, 50, 44, 60, 24];
const SIGNS = { plain: "", absent: "", right: "✓ ", wrong: "✕ ", hole: "✕ " };

export function stage(title: string, state: Stop["state"], text: string, detail: string): Stage {
  return { title, stops: [{ state, text, detail }] };
}

export function pathPicture(stages: readonly Stage[], label: string, caption: string): Markup {
  const rows = Math.max(...stages.map(({ stops }) => stops.length));
  const topOf = ({ stops }: Stage, row: number) => TOP + (row + (rows - stops.length) / 2) * ROW_PITCH;
  const picture = drawing(stages.length * (BOX_WIDTH + GAP) - GAP + 4, TOP + rows * ROW_PITCH - 6, label, (svg) => {
    for (const [column, stage] of stages.entries()) {
      const x = 2 + column * (BOX_WIDTH + GAP);
      write(svg, x + BOX_WIDTH / 2, 13, "middle muted", stage.title, 32);
      for (const [row, { text, detail, state }] of stage.stops.entries()) {
        const y = topOf(stage, row);
        const alarm = state === "wrong" || state === "hole" ? "alarm" : "";
        add(svg, "rect", { x, y, width: BOX_WIDTH, height: BOX_HEIGHT, rx: 6, class: `box ${state}` });
        write(svg, x + BOX_WIDTH / 2, y + 21, `middle strong ${alarm}`, SIGNS[state] + text, 30);
        write(svg, x + BOX_WIDTH / 2, y + 38, "middle small muted", detail, 35);
        if (column === 0) continue;
        const before = stages[column - 1];
        const fromY = topOf(before, Math.min(row, before.stops.length - 1)) + BOX_HEIGHT / 2;
        arrow(svg, [x - GAP, fromY], [x - 2, y + BOX_HEIGHT / 2], `${alarm} ${state === "hole" ? "dashed" : ""}`);
      }
    }
  });
  return figure(picture, caption);
}
