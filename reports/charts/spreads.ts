/** How several sets of durations are spread, on one scale. */

import type { Markup } from "../markup.js";
import { duration } from "../words.js";
import { add } from "./d3.js";
import { d3, drawing, figure, NARROW, write } from "./svg.js";

const TOP = 26;
/** The narrow form has each row's words above its bar. */
const WIDE_FORM = { width: 930, left: 190, right: 720, row: 22, ticks: 6 };
const NARROW_FORM = { width: NARROW, left: 16, right: NARROW - 24, row: 52, ticks: 3 };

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
  return figure(
    { wide: bars(spreads, label, WIDE_FORM), width: WIDE_FORM.width, narrow: bars(spreads, label, NARROW_FORM) },
    `The solid bar ends at the median, the pale one at the 95th percentile and the line at the slowest. ${caption}`,
  );
}

function bars(spreads: readonly Spread[], label: string, { width, left, right, row, ticks }: typeof WIDE_FORM): Markup {
  const height = TOP + spreads.length * row + 4;
  const isNarrow = width === NARROW;
  const x = d3.scaleLinear([0, Math.max(1, ...spreads.map(({ ms }) => quantile(ms, 1)))], [left, right]);
  return drawing(width, height, label, (svg) => {
    const axis = d3
      .axisTop(x)
      .ticks(ticks)
      .tickSize(TOP - 4 - height)
      .tickPadding(6)
      .tickFormat(duration);
    add(svg, "g", { class: "axis", transform: `translate(0,${TOP - 4})` }).call(axis);
    for (const [index, { label: name, isPart, ms }] of spreads.entries()) {
      const y = TOP + (index + 1) * row - 11;
      const [median, high, most] = [0.5, 0.95, 1].map((share) => quantile(ms, share));
      const figures = [median, high, most].map(duration).join(" / ");
      write(
        svg,
        isPart || isNarrow ? 16 : 0,
        y + (isNarrow ? -26 : 4),
        isPart ? "muted" : "strong",
        name,
        isNarrow ? right : left - 8,
      );
      add(svg, "path", { class: "series first", d: `M${left},${y}H${Math.round(x(most))}v-4v8` });
      add(svg, "rect", { x: left, y: y - 6, width: x(high) - left, height: 12, class: "box plain" });
      add(svg, "rect", { x: left, y: y - 6, width: x(median) - left, height: 12, class: "op ok" });
      write(svg, isNarrow ? left : right + 24, y + (isNarrow ? -11 : 4), "small muted", figures);
    }
  });
}
