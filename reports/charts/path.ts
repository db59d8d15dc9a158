/** Something's way through a row of stages, and the stage at which it went wrong. On a narrow page it runs down. */

import { html, type Markup } from "../markup.js";
import { clipped } from "../words.js";

export interface Stop {
  readonly text: string;
  readonly detail: string;
  /** "hole" is something that should be there and is not; "absent" is rightly not there, or not seen. */
  readonly state: "plain" | "right" | "wrong" | "hole" | "absent";
}

/** A stage with several stops is a fork, such as one record that came out twice. */
export interface Stage {
  readonly title: string;
  readonly stops: readonly Stop[];
}

const MAX_TEXT = 120;
const SIGNS = { plain: "", absent: "", right: "✓ ", wrong: "✕ ", hole: "✕ " };

export function stage(title: string, state: Stop["state"], text: string, detail: string): Stage {
  return { title, stops: [{ state, text, detail }] };
}

/** Boxes of text are left to the browser to lay out, so that no word leaves its box. */
export function stopBox({ text, detail, state }: Stop): Markup {
  return html`<div class="stop ${state}"><b>${SIGNS[state]}${clipped(text, MAX_TEXT)}</b> <span>${clipped(detail, MAX_TEXT)}</span></div>`;
}

export function pathPicture(stages: readonly Stage[], caption: string): Markup {
  const items = stages.map(
    ({ title, stops }) =>
      html`<li><p>${clipped(title, MAX_TEXT)}</p><div class="stops">${stops.map(stopBox)}</div></li>`,
  );
  return html`<figure><ol class="path">${items}</ol><figcaption>${caption}</figcaption></figure>`;
}
