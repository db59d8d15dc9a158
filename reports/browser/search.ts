import { type Op, OUTCOME_NAMES } from "../timeline/data.js";
import { type AxisUnit, extent, moment, number } from "../words.js";
import { element } from "./dom.js";

/** An empty field matches everything. */
export interface Query {
  readonly key: string;
  readonly value: string;
  readonly process: string;
}

export function matches({ key, value, process }: Query, op: Op): boolean {
  if (process !== "" && op.process !== process) return false;
  if (key === "" && value === "") return true;
  return op.records.some((names) => (key === "" || names[0] === key) && (value === "" || names.includes(value, 1)));
}

const HEADINGS = ["Began", "Took", "Process", "Outcome", "Operation", "Line"];

export function operationsTable(ops: readonly Op[], unit: AxisUnit, onShow: (op: Op) => void): HTMLElement {
  const rows = ops.map((op) => {
    const show = element("button", "", moment(op.from, unit));
    show.title = "Show on the timeline";
    show.addEventListener("click", () => onShow(op));
    const text = element("code", "", op.text);
    const cells = [show, extent(op.to - op.from, unit), op.process, OUTCOME_NAMES[op.outcome], text, number(op.line)];
    return element("tr", "", ...cells.map((cell) => element("td", cell === text ? "wide" : "tight", cell)));
  });
  const head = element("tr", "", ...HEADINGS.map((heading) => element("th", "", heading)));
  return element("table", "", element("thead", "", head), element("tbody", "", ...rows));
}
