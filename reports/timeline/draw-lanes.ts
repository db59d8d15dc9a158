import { add, tenths } from "../charts/d3.js";
import { fitted } from "../charts/text.js";
import { type IncidentMark, type Op, OUTCOME_NAMES, type Overview, type Stretch } from "./data.js";
import { type Canvas, LANE, overlaps, pixelsOf } from "./layout.js";

/** How each outcome ends, as a path from the middle of its bar's end. */
export const END_MARKS = ["", "m-3,-3l6,6m0,-6l-6,6", "m0,-4l4,4l-4,4l-4,-4z"];
const END_MARK_PITCH = 7;
/** In fewer pixels than this, a stretch of single operations is drawn as counts like the rest. */
const LEAST_DETAIL_WIDTH = 60;

export function drawLanes(canvas: Canvas, found: readonly Op[], marked: IncidentMark | undefined): void {
  const { data, layout, view, plot, margin } = canvas;
  add(margin, "text", { x: 0, y: layout.lanes - 5, class: "strong" }, data.actor.plural);
  for (const [lane, label] of data.lanes.entries()) {
    add(
      margin,
      "text",
      { x: 0, y: layout.lanes + lane * LANE + 11, class: "small muted" },
      fitted(label, "small", layout.left - 8),
    );
  }
  const roomy = data.overview?.detailed.filter((stretch) => pixelsOf(canvas, stretch).width > LEAST_DETAIL_WIDTH);
  const isRoomy = (op: Op) => roomy === undefined || op.isEvidence || roomy.some((stretch) => overlaps(stretch, op));
  if (data.overview) drawOverview(canvas, data.overview, roomy ?? []);
  const visible = data.ops.filter((op) => overlaps(op, view));
  for (const [outcome, name] of OUTCOME_NAMES.entries()) {
    const ops = visible.filter((op) => op.outcome === outcome && isRoomy(op));
    add(plot, "path", { class: `op ${name}`, d: barsOf(canvas, ops, outcome === 0 ? 7 : 2, 0) });
    if (outcome > 0) add(plot, "path", { class: `op-end ${name}`, d: endMarksOf(canvas, ops, END_MARKS[outcome]) });
  }
  const evidence = visible.filter(({ isEvidence, line }) => (marked ? marked.lines.includes(line) : isEvidence));
  add(plot, "path", { class: "ring evidence", d: barsOf(canvas, evidence, 13, 3) });
  add(plot, "path", {
    class: "ring found",
    d: barsOf(
      canvas,
      found.filter((op) => overlaps(op, view)),
      11,
      2,
    ),
  });
}

function middleOf({ layout }: Canvas, lane: number): number {
  return layout.lanes + (lane + 0.5) * LANE;
}

/** One path for all the bars, in which bars that touch are one, so that its size is bounded by the pixels. */
function barsOf(canvas: Canvas, ops: readonly Op[], height: number, padding: number): string {
  const byLane = canvas.data.lanes.map((): [left: number, right: number][] => []);
  for (const op of ops) {
    const { x, width } = pixelsOf(canvas, op);
    const last = byLane[op.lane].at(-1);
    if (last && x >= last[0] && x - padding < last[1] + 0.3) last[1] = Math.max(last[1], x + width + padding);
    else byLane[op.lane].push([x - padding, x + width + padding]);
  }
  const bar = (lane: number, [left, right]: [number, number]) =>
    `M${tenths(left)},${middleOf(canvas, lane) - height / 2}H${tenths(right)}v${height}H${tenths(left)}z`;
  return byLane.map((bars, lane) => bars.map((each) => bar(lane, each)).join("")).join("");
}

function endMarksOf(canvas: Canvas, ops: readonly Op[], shape: string): string {
  const lastX = canvas.data.lanes.map(() => Number.NEGATIVE_INFINITY);
  let path = "";
  for (const { lane, to } of ops) {
    const x = canvas.x(to);
    if (to > canvas.view.to || Math.abs(x - lastX[lane]) < END_MARK_PITCH) continue;
    lastX[lane] = x;
    path += `M${tenths(x)},${middleOf(canvas, lane)}${shape}`;
  }
  return path;
}

/** Each step is a column as tall as its count, with `ok` above the lane's middle and the other outcomes below. */
function drawOverview(canvas: Canvas, { density }: Overview, detailed: readonly Stretch[]): void {
  const { data, layout, view, plot } = canvas;
  for (const [outcome, name] of ["ok", "fail"].entries()) {
    let path = "";
    for (const [lane, outcomes] of density.entries()) {
      const step = (data.to - data.from) / outcomes[outcome].length;
      for (const { 0: run, index } of outcomes[outcome].matchAll(/([1-9])\1*/g)) {
        const stretch = { from: data.from + index * step, to: data.from + (index + run.length) * step };
        if (!overlaps(stretch, view)) continue;
        const { x, width } = pixelsOf(canvas, stretch, 0.5);
        const height = tenths((0.8 + Number(run[0]) * 0.65) * (outcome === 0 ? -1 : 1));
        path += `M${tenths(x)},${middleOf(canvas, lane) + (outcome === 0 ? 0 : 1)}h${tenths(width)}v${height}H${tenths(x)}z`;
      }
    }
    add(plot, "path", { class: `op counted ${name}`, d: path });
  }
  for (const stretch of detailed.filter((each) => overlaps(each, view))) {
    add(plot, "rect", {
      ...pixelsOf(canvas, stretch),
      y: layout.lanes - 2,
      height: data.lanes.length * LANE + 4,
      class: "detailed",
    });
  }
}
