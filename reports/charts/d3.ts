/** The part of d3 that the charts use. On the server it comes from d3-node, and in the browser from the bundle. */

import { printable } from "../plain-text.js";

export type Attributes = Readonly<Record<string, string | number>>;

export interface Selection {
  append(tag: string): Selection;
  attr(name: string, value: string | number | null): Selection;
  text(text: string): Selection;
  call(draw: (selection: Selection) => void): Selection;
  remove(): Selection;
  node(): { readonly outerHTML: string };
}

export interface Scale {
  (value: number): number;
  ticks(count: number): number[];
}

export interface AxisDrawer {
  (selection: Selection): void;
  ticks(count: number): AxisDrawer;
  tickSize(size: number): AxisDrawer;
  tickPadding(padding: number): AxisDrawer;
  tickFormat(format: (value: number) => string): AxisDrawer;
}

export interface D3 {
  scaleLinear(domain: readonly [number, number], range: readonly [number, number]): Scale;
  axisTop(scale: Scale): AxisDrawer;
}

/** Text goes in as a text node, so it can never become markup. */
export function add(parent: Selection, tag: string, attributes: Attributes, text?: string): Selection {
  const child = parent.append(tag);
  for (const [name, value] of Object.entries(attributes)) {
    child.attr(name, typeof value === "number" ? tenths(value) : value);
  }
  return text === undefined ? child : child.text(printable(text));
}

export function tenths(value: number): number {
  return Math.round(value * 10) / 10;
}
