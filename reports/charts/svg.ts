import { D3Node } from "d3-node";
import { type Content, html, Markup } from "../markup.js";
import { printable } from "../plain-text.js";
import { clipped } from "../words.js";
import { add, type Selection } from "./d3.js";

const page = new D3Node();

export const { d3 } = page;

/** Of the charts' monospaced text. There is no browser at hand to measure it. */
export const CHARACTER_WIDTH = 7.3;

/** `label` says what the picture shows, for those who cannot see it. */
export function drawing(width: number, height: number, label: string, draw: (svg: Selection) => void): Markup {
  const svg = page.createSVG(Math.ceil(width), Math.ceil(height));
  svg.attr("viewBox", `0 0 ${Math.ceil(width)} ${Math.ceil(height)}`).attr("role", "img");
  svg.attr("style", `--width:${Math.ceil(width)}px`);
  // jsdom leaves "<" as it is in an attribute, which is valid but trips up tools that scan for tags.
  return html`<svg aria-label="${label}"${new Markup(svg.call(draw).remove().node().outerHTML.slice("<svg".length))}`;
}

export function figure(picture: Markup, caption: Content): Markup {
  return html`<figure><div class="scroll">${picture}</div><figcaption>${caption}</figcaption></figure>`;
}

/** Text from a history, cut to fit. */
export function write(parent: Selection, x: number, y: number, style: string, text: string, length = 60): void {
  add(parent, "text", { x, y, class: style }, clipped(printable(text), length));
}

export type Point = readonly [x: number, y: number];

/** A straight arrow, or one that bends towards `via`. */
export function arrow(parent: Selection, from: Point, to: Point, style: string, via: Point = from): void {
  const group = add(parent, "g", { class: `arrow ${style}` });
  const at = (point: Point) => point.map(Math.round).join(",");
  const degrees = Math.round((Math.atan2(to[1] - via[1], to[0] - via[0]) * 180) / Math.PI);
  add(group, "path", { class: "shaft", d: `M${at(from)}Q${at(via)} ${at(to)}` });
  add(group, "path", { class: "head", d: "M0,0L-8,-4V4Z", transform: `translate(${at(to)}) rotate(${degrees})` });
}
