import type { D3, Scale, Selection } from "../charts/d3.js";
import type { Stretch, TimelineData } from "./data.js";

export const ROW = 20;
export const LANE = 15;
export const PLOT = 58;
const AXIS_HEIGHT = 26;
const GAP = 10;
const HEADING = 20;

/** Where each part of the timeline begins, in pixels. */
export interface Layout {
  readonly left: number;
  readonly right: number;
  readonly width: number;
  readonly height: number;
  readonly axis: number;
  readonly tracks: number;
  readonly lanes: number;
  readonly plots: number;
}

export function layoutOf({ incidents, tracks, lanes, plots }: TimelineData, width: number): Layout {
  const tracksTop = AXIS_HEIGHT + (incidents.length > 0 ? ROW + 6 : 0);
  const lanesTop = tracksTop + tracks.length * ROW + HEADING;
  const plotsTop = lanesTop + lanes.length * LANE + GAP;
  const height = plotsTop + plots.length * PLOT + 2;
  const left = width < 600 ? 100 : 116;
  return {
    left,
    right: width - 12,
    width,
    height,
    axis: AXIS_HEIGHT,
    tracks: tracksTop,
    lanes: lanesTop,
    plots: plotsTop,
  };
}

/** What each part of the timeline is drawn with. */
export interface Canvas {
  readonly d3: D3;
  readonly data: TimelineData;
  readonly layout: Layout;
  readonly view: Stretch;
  readonly x: Scale;
  /** Clipped to the time axis. */
  readonly plot: Selection;
  /** For labels. */
  readonly margin: Selection;
}

export function overlaps(a: Stretch, b: Stretch): boolean {
  return a.from <= b.to && b.from <= a.to;
}

/** The pixels that a stretch covers, cut just beyond the edges, since far at a deep zoom is too far for a browser. */
export function pixelsOf({ x, layout }: Canvas, { from, to }: Stretch, least = 1.5): { x: number; width: number } {
  const left = Math.max(x(from), layout.left - 8);
  return { x: left, width: Math.max(least, Math.min(x(to), layout.right + 8) - left) };
}
