/** How several sets of durations are spread, on one scale. */

import type { Markup } from "../markup.js";
import { duration } from "../words.js";
import { add } from "./d3.js";
import { d3, drawing, figure, write } from "./svg.js";

const [WIDTH, LEFT, RIGHT, TOP, ROW] = [1000, 190, 770, 26, 22];

export interface Spread {
  readonly label: string;
  /** A part of the row above, rather than a whole. */
  readonly isPart: boolean;
  /** In rising order. */
  readonly ms: readonly number[];
}

export function quantile(sorted: readonly number[], share: number): number {
  return sorted[Math.max(0, Math.ceil(share * sorted.length) - 1)];
}

export function spreadsPicture(spreads: readonly Spread[], label: string, caption: string): Markup {
  const height = TOP + spreads.length * ROW + 4;
  const x = d3.scaleLinear([0, Math.max(1, ...spreads.map(({ ms }) => quantile(ms, 1)))], [LEFT, RIGHT]);
  const picture = drawing(WIDTH, height, label, (svg) => {
    const axis = d3
      .axisTop(x)
      .ticks(6)
      .tickSize(TOP - 4 - height)
      .tickPadding(6)
      .tickFormat(duration);
    add(svg, "g", { class: "axis", transform: `translate(0,${TOP - 4})` }).call(axis);
    for (const [row, { label: name, isPart, ms }] of spreads.entries()) {
      const y = TOP + (row + 0.5) * ROW;
      const [median, high, most] = [0.5, 0.95, 1].map((share) => quantile(ms, share));
      write(svg, isPart ? 14 : 0, y + 4, isPart ? "muted" : "strong", name);
      add(svg, "path", { class: "series first", d: `M${LEFT},${y}H${Math.round(x(most))}v-4v8` });
      add(svg, "rect", { x: LEFT, y: y - 6, width: x(high) - LEFT, height: 12, class: "box plain" });
      add(svg, "rect", { x: LEFT, y: y - 6, width: x(median) - LEFT, height: 12, class: "op ok" });
      write(svg, RIGHT + 24, y + 4, "small muted", [median, high, most].map(duration).join(" / "));
    }
  });
  return figure(
    picture,
    `The solid bar ends at the median, the pale one at the 95th percentile and the line at the slowest. ${caption}`,
  );
}
