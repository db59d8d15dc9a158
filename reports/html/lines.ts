/** Links from the lines of the history that a page cites to their operations on the timeline. */

import type { Claim } from "../../checkers/findings.js";
import { lastEventOf } from "../../src/history/timeline.js";
import { type Content, html, type Markup } from "../markup.js";
import { opsCitedBy } from "../story/affected.js";
import type { Story } from "../story/story.js";
import { clipped } from "../words.js";

const MAX_SENTENCE = 1200;

/** Without scripts it leads to the timeline as a whole. */
export function lineLink(line: number, label = `line ${line}`): Markup {
  return html`<a href="#timeline" data-line="${line}">${label}</a>`;
}

export function lineOf({ analysis: { timeline } }: Story, op: number): number {
  return timeline.events.line[lastEventOf(timeline, op)];
}

/** Only the lines of `ops` become links, since a quoted value may speak of lines too. */
export function withLinks(story: Story, sentence: string, ops: readonly number[]): Content {
  const { events, ops: all } = story.analysis.timeline;
  const lines = new Map<string, number>(
    ops.flatMap((op) =>
      [events.line[all.invocation[op]], lineOf(story, op)].map((line) => [`line ${line}`, lineOf(story, op)] as const),
    ),
  );
  return clipped(sentence, MAX_SENTENCE)
    .split(/(\bline \d+)/)
    .map((piece) => {
      const line = lines.get(piece);
      return line === undefined ? piece : lineLink(line, piece);
    });
}

export function claimWithLinks(story: Story, claim: Claim): Content {
  return withLinks(story, claim.sentence, opsCitedBy(claim));
}
