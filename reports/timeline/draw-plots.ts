import { add, tenths } from "../charts/d3.js";
import { duration, number } from "../words.js";
import type { Plot } from "./data.js";
import { type Canvas, PLOT, pixelsOf } from "./layout.js";

const SAMPLES = ["▬", "┄"];

export function drawPlots(canvas: Canvas): void {
  for (const [index, plot] of canvas.data.plots.entries()) drawPlot(canvas, plot, canvas.layout.plots + index * PLOT);
}

/** Its scale fits what is in view. */
function drawPlot(canvas: Canvas, { label, unit, start, step, lines }: Plot, top: number): void {
  const { d3, layout, view, plot, margin } = canvas;
  const first = Math.max(0, Math.floor((view.from - start) / step));
  const end = Math.ceil((view.to - start) / step);
  const shown = lines.map(({ values }) => values.slice(first, end));
  const most = Math.max(0, ...shown.flat().map((value) => value ?? 0));
  const bottom = top + PLOT - 1;
  const y = d3.scaleLinear([0, most || 1], [bottom, top + 21]);

  add(margin, "line", { x1: 0, x2: layout.right, y1: top, y2: top, class: "rule" });
  add(margin, "text", { x: 0, y: top + 17, class: "strong" }, label);
  const peak = unit === "ms" ? duration(most) : most < 10 ? String(most) : number(most);
  add(margin, "text", { x: layout.right, y: top + 13, class: "small muted end" }, `peak ${peak}`);
  for (const [index, values] of shown.entries()) {
    const { name } = lines[index];
    if (name)
      add(margin, "text", { x: 0, y: top + 32 + index * 13, class: "small muted" }, `${SAMPLES[index]} ${name}`);
    let outline = "";
    let area = "";
    for (const [place, value] of values.entries()) {
      if (value === null) continue;
      const from = start + (first + place) * step;
      const { x, width } = pixelsOf(canvas, { from, to: from + step }, 0);
      const [left, right, level] = [x, x + width, y(value)].map(tenths);
      const starts = (values[place - 1] ?? null) === null;
      outline += `${starts ? `M${left},` : "V"}${level}H${right}`;
      area += `${starts ? `M${left},${bottom}` : ""}V${level}H${right}${(values[place + 1] ?? null) === null ? `V${bottom}z` : ""}`;
    }
    if (index === 0) add(plot, "path", { class: "series-area", d: area });
    add(plot, "path", { class: `series ${index === 0 ? "first" : "second"}`, d: outline });
  }
}
