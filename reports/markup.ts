import { printable } from "./plain-text.js";

/** HTML or XML that is safe to put into a document as it is. */
export class Markup {
  constructor(readonly text: string) {}
}

/** `false` and `undefined` stand for nothing, so that a condition can be written in place. */
export type Content = Markup | string | number | false | undefined | readonly Content[];

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;" };

/** A template in which every value is text, unless it is itself Markup. Attribute values must be quoted. */
export function html(parts: TemplateStringsArray, ...values: readonly Content[]): Markup {
  return new Markup(parts.reduce((text, part, index) => text + render(values[index - 1]) + part));
}

export const xml = html;

function render(content: Content): string {
  if (content instanceof Markup) return content.text;
  if (content === false || content === undefined) return "";
  if (typeof content === "object") return content.map(render).join("");
  return printable(String(content)).replace(/[&<>"']/g, (character) => ENTITIES[character]);
}

/** JSON that cannot end the script element that holds it. */
export function embeddedJson(value: unknown): Markup {
  return new Markup(JSON.stringify(value).replaceAll("<", "\\u003c"));
}
