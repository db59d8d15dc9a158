import { axisTop, scaleLinear, select } from "d3";
import type { IncidentMark, Op, Stretch, TimelineData } from "../timeline/data.js";
import { drawTimeline } from "../timeline/draw.js";
import { LANE, type Layout, layoutOf } from "../timeline/layout.js";

const MIN_WIDTH = 300;
const NEAR_PIXELS = 5;

/** The timeline's picture, and the stretch of the run that it shows. */
export class Chart {
  view: Stretch;
  layout: Layout;
  /** The incident that a link led to. */
  marked: IncidentMark | undefined;
  private found: readonly Op[] = [];
  private isDrawDue = false;
  private readonly svg: SVGSVGElement;

  constructor(
    readonly data: TimelineData,
    readonly host: HTMLElement,
    private readonly onDraw: () => void,
  ) {
    this.svg = host.querySelector("svg") as SVGSVGElement;
    this.view = { from: data.from, to: data.to };
    this.layout = layoutOf(data, this.svg.width.baseVal.value);
    new ResizeObserver(() => this.drawSoon()).observe(host);
  }

  get isZoomed(): boolean {
    return this.view.from > this.data.from || this.view.to < this.data.to;
  }

  show({ from, to }: Stretch): void {
    const { data } = this;
    const length = Math.max(to - from, data.unit === "ms" ? 0.05 : 10);
    const start = Math.max(data.from, Math.min((from + to - length) / 2, data.to - length));
    this.view = length >= data.to - data.from ? { from: data.from, to: data.to } : { from: start, to: start + length };
    this.drawSoon();
  }

  /** A factor below 1 zooms in. */
  zoom(factor: number, around = (this.view.from + this.view.to) / 2): void {
    this.show({ from: around + (this.view.from - around) * factor, to: around + (this.view.to - around) * factor });
  }

  /** By a share of what is in view. */
  move(share: number): void {
    const { from, to } = this.view;
    this.show({ from: from + (to - from) * share, to: to + (to - from) * share });
  }

  pickOut(ops: readonly Op[]): void {
    this.found = ops;
    this.drawSoon();
  }

  timeAt(clientX: number): number {
    const { left, right } = this.layout;
    const share = (clientX - this.svg.getBoundingClientRect().left - left) / (right - left);
    return this.view.from + Math.max(0, Math.min(1, share)) * (this.view.to - this.view.from);
  }

  opAt(clientX: number, clientY: number): Op | undefined {
    const lane = Math.floor((clientY - this.svg.getBoundingClientRect().top - this.layout.lanes) / LANE);
    const [at, from, to] = [0, -NEAR_PIXELS, NEAR_PIXELS].map((shift) => this.timeAt(clientX + shift));
    const near = this.data.ops.filter((op) => op.lane === lane && op.to >= from && op.from <= to);
    const away = (op: Op) => Math.max(0, op.from - at, at - op.to);
    return near.sort((a, b) => away(a) - away(b))[0];
  }

  private drawSoon(): void {
    if (this.isDrawDue) return;
    this.isDrawDue = true;
    requestAnimationFrame(() => {
      this.isDrawDue = false;
      this.layout = layoutOf(this.data, Math.max(MIN_WIDTH, this.host.clientWidth));
      const { data, layout, view, found, marked } = this;
      this.svg.replaceChildren();
      const svg = select(this.svg).attr("width", layout.width).attr("viewBox", `0 0 ${layout.width} ${layout.height}`);
      drawTimeline({ axisTop, scaleLinear }, svg, { data, layout, view, found, marked });
      this.onDraw();
    });
  }
}
