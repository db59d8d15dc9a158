/** Fits text into a picture. There is no browser at hand to measure it, so widths are those of the widest usual font. */

import { printable } from "../plain-text.js";

/** In ems, as DejaVu Sans has them. The first class that holds a character gives its width. */
const WIDTHS: readonly (readonly [characters: RegExp, ems: number])[] = [
  [/[ ijlIJ.,:;'/|]/, 0.34],
  [/[frt()[\]!"-]/, 0.42],
  [/[cksvxyz]/, 0.59],
  [/[a-ln-vx-z0-9_{}$*?·]/, 0.64],
  [/[A-LN-VX-Z]/, 0.79],
  [/[ -~\u00a0-\u2fff]/, 1],
];
const OTHER_EMS = 1.3;
const MONO_EMS = 0.61;
const BOLD = 1.17;

/** `style` has the classes of charts.css that the text is drawn with. */
export function widthOf(text: string, style: string): number {
  const has = (name: string) => style.split(" ").includes(name);
  const size = has("small") ? 11 : has("mono") ? 12 : 12.5;
  let ems = 0;
  for (const character of text) {
    if (has("mono") && character <= "~") ems += MONO_EMS;
    else ems += WIDTHS.find(([characters]) => characters.test(character))?.[1] ?? OTHER_EMS;
  }
  return ems * size * (!has("mono") && (has("strong") || has("fault-name")) ? BOLD : 1);
}

/** As many characters from the start as fit into `room` pixels. */
function startOf(text: string, style: string, room: number): string {
  let [start, width] = ["", 0];
  for (const character of text) {
    width += widthOf(character, style);
    if (width > room) break;
    start += character;
  }
  return start;
}

export function fitted(raw: string, style: string, room: number): string {
  const text = printable(raw);
  return startOf(text, style, room) === text ? text : `${startOf(text, style, room - widthOf("…", style))}…`;
}

/** Broken at spaces where it can be, and cut at the end of the last line. */
export function wrapped(raw: string, style: string, room: number, mostLines: number): string[] {
  const text = printable(raw);
  const start = startOf(text, style, room);
  if (start === text || start === "" || mostLines === 1) return [fitted(text, style, room)];
  const space = text.lastIndexOf(" ", start.length);
  const end = space > 0 ? space : start.length;
  return [text.slice(0, end), ...wrapped(text.slice(end).trimStart(), style, room, mostLines - 1)];
}
