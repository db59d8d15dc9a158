/** One key's offsets around an anomaly, with a row for what each witness saw there. */

import type { QueueFacts } from "../../checkers/queue/facts.js";
import type { Example } from "../../checkers/result.js";
import { NONE } from "../../src/history/store/columns.js";
import { add, type Selection } from "../charts/d3.js";
import { drawing, figure, NARROW, write } from "../charts/svg.js";
import { widthOf } from "../charts/text.js";
import type { Markup } from "../markup.js";
import type { Proof } from "../story/story.js";
import { type Cell, cellOf, columnsOf, rowsOf } from "./offset-cells.js";

const COLUMNS = 11;
/** The narrow form has fewer columns, and each row's label above it. */
const WIDE_FORM = { width: 1030, labelWidth: 250, labelHeight: 0, leastPitch: 66 };
const NARROW_FORM = { width: NARROW, labelWidth: 0, labelHeight: 34, leastPitch: 54 };
const ROW_HEIGHT = 36;
const HEAD_HEIGHT = 46;
const BREAK_WIDTH = 22;
const MAX_PITCH = 124;

export function offsetGrid(facts: QueueFacts, proof: Proof): Markup | undefined {
  const { example } = proof;
  const key = facts.keys.indexOf(example.key ?? Number.NaN);
  if (key === NONE) return undefined;
  const [wide, narrow] = [WIDE_FORM, NARROW_FORM].map((form) => {
    for (let count = COLUMNS; ; count--) {
      const grid = gridOf(facts, key, proof, count, form);
      if (grid.width <= form.width || count === 1) return grid;
    }
  });
  if (wide.columns.length === 0) return undefined;
  const caption =
    "Each box holds the value or values at that offset, and ✕ marks a record that is missing. Offsets with no known record are left out.";
  return figure({ wide: drawGrid(wide, example), width: wide.width, narrow: drawGrid(narrow, example) }, caption);
}

function gridOf(facts: QueueFacts, key: number, proof: Proof, count: number, form: typeof WIDE_FORM) {
  const columns = columnsOf(facts, key, proof, count);
  const rows = rowsOf(facts, key, proof, columns);
  const cells = rows.map((row) => columns.map(({ offset }) => cellOf(facts, row, offset, proof)));
  const widths = [
    ...cells.flat().map(({ text }) => Math.min(MAX_PITCH, widthOf(text, "mono") + 18)),
    ...columns.map(
      ({ offset, blame = "" }) => Math.max(widthOf(String(offset), "mono"), widthOf(blame, "small strong")) + 4,
    ),
  ];
  const pitch = Math.ceil(Math.max(form.leastPitch, ...widths));
  let width = form.labelWidth;
  const lefts = columns.map(({ followsBreak }) => {
    width += pitch + (followsBreak ? BREAK_WIDTH : 0);
    return width - pitch;
  });
  return { form, columns, rows, cells, pitch, lefts, width };
}

function drawGrid(grid: ReturnType<typeof gridOf>, { key, sentence }: Example): Markup {
  const { form, columns, rows, cells, pitch, lefts } = grid;
  const { labelWidth, labelHeight } = form;
  const top = labelHeight > 0 ? 20 : 0;
  const height = top + HEAD_HEIGHT + rows.length * (ROW_HEIGHT + labelHeight) + 4;
  const room = labelWidth > 0 ? labelWidth - 6 : form.width;
  return drawing(Math.max(grid.width, room), height, `Offsets of key ${key}. ${sentence}`, (svg) => {
    write(svg, 0, top > 0 ? 13 : 37, "muted", `Offsets of key ${key}`, room);
    for (const [index, { offset, blame, followsBreak }] of columns.entries()) {
      const [x, middle] = [lefts[index], lefts[index] + pitch / 2];
      if (blame) add(svg, "rect", { x, y: top, width: pitch, height: height - top, rx: 6, class: "blamed" });
      if (blame) write(svg, middle, top + 16, "middle small alarm strong", blame);
      if (followsBreak) write(svg, x - BREAK_WIDTH / 2, top + 37, "middle muted", "…");
      write(svg, middle, top + 37, `middle mono ${blame ? "strong" : "muted"}`, String(offset));
    }
    for (const [line, row] of rows.entries()) {
      const y = top + HEAD_HEIGHT + line * (ROW_HEIGHT + labelHeight);
      write(svg, 0, y + 14, "strong", row.label, room);
      write(svg, 0, y + 28, "small muted", row.detail, room);
      for (const [index, cell] of cells[line].entries()) drawCell(svg, lefts[index], y + labelHeight, pitch, cell);
    }
  });
}

function drawCell(svg: Selection, x: number, y: number, pitch: number, { text, state }: Cell): void {
  if (state === "empty") {
    add(svg, "circle", { cx: x + pitch / 2, cy: y + 16, r: 1.5, class: "dot" });
    return;
  }
  add(svg, "rect", { x: x + 5, y: y + 3, width: pitch - 10, height: 26, rx: 5, class: `box ${state}` });
  write(svg, x + pitch / 2, y + 20, state === "hole" ? "middle alarm strong" : "middle mono", text, pitch - 14);
}
