/** Ties the timeline's chart, its search and its list of operations together. */

import type { Op, Stretch, TimelineData } from "../timeline/data.js";
import { overlaps } from "../timeline/layout.js";
import { counted, moment, number } from "../words.js";
import { Chart } from "./chart.js";
import { byId } from "./dom.js";
import { listenToButtonsAndKeys, listenToPointer } from "./gestures.js";
import { matches, operationsTable } from "./search.js";

const MAX_ROWS = 100;

export class Explorer {
  private readonly chart: Chart;
  /** What the search found or the pointer picked. Without that, the list is of what is in view. */
  private chosen: { readonly ops: readonly Op[]; readonly caption: string } | undefined;

  constructor(private readonly data: TimelineData) {
    this.chart = new Chart(data, byId("plot"), () => this.describeView());
    listenToButtonsAndKeys(this.chart, byId("controls"));
    listenToPointer(this.chart, (op) => this.choose([op], `The operation on line ${number(op.line)}.`));
    byId("search").addEventListener("input", () => this.search());
    byId("controls").hidden = byId("hint").hidden = false;
  }

  /** Zooms in on the place that a link such as "#at-incident-2" or "#at-detail-1" names, if it names one. */
  follow(hash: string): void {
    const incident = this.data.incidents.find(({ number }) => hash === `#at-incident-${number}`);
    const detail = this.data.overview?.detailed.find((_, index) => hash === `#at-detail-${index + 1}`);
    if (incident) this.reveal(incident.focus, 1 / 8);
    else if (detail) this.chart.show(detail);
    else return;
    byId("plot").focus({ preventScroll: true });
  }

  /** Shows a stretch with some of what surrounds it: a share of the run, or of the detail if there is less of that. */
  private reveal(stretch: Stretch, share: number): void {
    const around = this.data.overview?.detailed.find((each) => overlaps(each, stretch)) ?? this.data;
    const margin = Math.max((stretch.to - stretch.from) / 2, (around.to - around.from) * share);
    this.chart.show({ from: stretch.from - margin, to: stretch.to + margin });
  }

  private search(): void {
    const [key, value, process] = [...byId("search").querySelectorAll("input")].map((input) => input.value.trim());
    if (key + value + process === "") {
      this.chosen = undefined;
      this.chart.pickOut([]);
      return;
    }
    const { ops, opCount } = this.data;
    const found = ops.filter((op) => matches({ key, value, process }, op));
    const among =
      ops.length < opCount ? ` among the ${number(ops.length)} of ${number(opCount)} that this page holds` : "";
    this.choose(found, `${counted(found.length, "operation")} found${among}.`);
  }

  private choose(ops: readonly Op[], caption: string): void {
    this.chosen = { ops, caption };
    this.chart.pickOut(ops);
    this.list(ops, caption);
  }

  private describeView(): void {
    const { view, isZoomed } = this.chart;
    const { unit, ops, overview } = this.data;
    byId("range").textContent = `${moment(view.from, unit)} to ${moment(view.to, unit)}`;
    if (this.chosen) return;
    const inView = isZoomed ? ops.filter((op) => overlaps(op, view)) : [];
    const isPartial = overview?.detailed.every(({ from, to }) => from > view.from || to < view.to);
    const caption = `${counted(inView.length, "operation")} in view${isPartial ? ", besides those drawn as counts" : ""}.`;
    this.list(inView, isZoomed ? caption : "");
  }

  private list(ops: readonly Op[], caption: string): void {
    byId("found").textContent = caption + (ops.length > MAX_ROWS ? ` The first ${MAX_ROWS} are listed.` : "");
    const table = operationsTable(ops.slice(0, MAX_ROWS), this.data.unit, (op) => {
      if (this.chosen === undefined) this.chart.host.focus();
      this.reveal(op, 1 / 100);
    });
    byId("operations").replaceChildren(...(ops.length > 0 ? [table] : []));
  }
}
