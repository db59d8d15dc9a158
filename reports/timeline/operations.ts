/** Chooses the operations that the page holds one by one, and sums up the rest. */

import { lastEventOf, NEVER, OK } from "../../src/history/timeline.js";
import { embeddedJson } from "../markup.js";
import { opsCitedBy } from "../story/affected.js";
import { firstWhere } from "../story/axis.js";
import type { Incident } from "../story/incidents.js";
import { phrasesOf, recordsOf } from "../story/operations.js";
import type { Proof, Story } from "../story/story.js";
import { clipped } from "../words.js";
import type { Op, Overview, Stretch } from "./data.js";
import type { Lanes } from "./lanes.js";

const MAX_BYTES = 2_000_000;
export const MAX_VALUES_PER_OP = 1000;
const MAX_TEXT = 300;
const MAX_QUOTE = 3000;
const MAX_NAME = 80;
const MAX_CENTRES = 40;
const DENSITY_STEPS = 500;

export interface Operations {
  readonly ops: Op[];
  readonly overview?: Overview;
  /** How many of `ops` list only some of their values. */
  readonly cutCount: number;
}

export function operationsOf(story: Story, lanes: Lanes): Operations {
  const { analysis, axis, cards, view, actors } = story;
  const { timeline, archive } = analysis;
  const evidence = new Set(cards.flatMap(({ ops }) => ops));
  const kept = new Map<number, Op>();
  let [bytes, cutCount] = [0, 0];

  function keep(op: number, phrases?: readonly string[]): void {
    if (kept.has(op)) return;
    const last = lastEventOf(timeline, op);
    const event = archive.event(last);
    let room = MAX_VALUES_PER_OP;
    const records = [...recordsOf(event, view.notation)].flatMap(([key, values]) => {
      const names = [key, ...values].slice(0, Math.max(0, room));
      room -= values.length + 1;
      return names.length > 0 ? [names.map((name) => clipped(name, MAX_NAME))] : [];
    });
    if (room < 0) cutCount++;
    const row: Op = {
      from: rounded(axis.start(op)),
      to: rounded(timeline.ops.completion[op] === NEVER ? axis.to : axis.end(op)),
      lane: lanes.laneOf[timeline.ops.process[op]],
      process: clipped(actors.nameOf(timeline.processes[timeline.ops.process[op]]), MAX_NAME),
      outcome: timeline.ops.outcome[op],
      line: timeline.events.line[last],
      text: phrases
        ? clipped(phrases.join(" · "), MAX_QUOTE)
        : clipped(phrasesOf(event, view.notation).join(" · "), MAX_TEXT),
      records,
      ...(evidence.has(op) && { isEvidence: true }),
    };
    bytes += Buffer.byteLength(embeddedJson(row).text);
    kept.set(op, row);
  }

  for (const [op, phrases] of quotesOf([...cards, ...story.allowed.values()])) keep(op, phrases);
  for (const op of linkedOps(story)) if (bytes < MAX_BYTES / 2) keep(op);
  // Each window gets an equal share of the room that is left, and grows by one operation at each end in turn.
  const windows = centresOf(story).map((op) => ({ first: op, end: op }));
  for (const [index, window] of windows.entries()) {
    const limit = bytes + (MAX_BYTES - bytes) / (windows.length - index);
    while (bytes < limit && window.end - window.first < timeline.ops.count) {
      if (window.end < timeline.ops.count) keep(window.end++);
      if (window.first > 0) keep(--window.first);
    }
  }
  const ops = [...kept].sort(([a], [b]) => a - b).map(([, row]) => row);
  if (ops.length === timeline.ops.count) return { ops, cutCount };
  const detailed = windows
    .filter(({ first, end }) => end > first)
    .map(({ first, end }) => ({ from: rounded(axis.start(first)), to: rounded(axis.start(end - 1)) }));
  return { ops, cutCount, overview: { detailed: merged(detailed), density: densityOf(story, lanes) } };
}

/** By operation, its phrases in each proof that quotes it, so that whichever link leads to it finds what was cited. */
function quotesOf(proofs: readonly Proof[]): Map<number, string[]> {
  const phrases = new Map<number, string[]>();
  for (const { ops, quotes } of proofs) {
    for (const [index, op] of ops.entries()) {
      const earlier = phrases.get(op) ?? [];
      phrases.set(op, [...earlier, ...quotes[index].filter((phrase) => !earlier.includes(phrase))]);
    }
  }
  return phrases;
}

export function opsOfListed({ symptoms: [{ findings, first }] }: Incident): number[] {
  return opsCitedBy(findings.claim(first));
}

/** Those that the page's other sentences and lists link to. */
function linkedOps({ cards, listed }: Story): number[] {
  const affected = cards.flatMap((card) => card.affected);
  return [
    ...cards.flatMap(({ context }) => context.stall?.lastWorked ?? []),
    ...affected.flatMap(({ claim }) => opsCitedBy(claim)),
    ...listed.flatMap(opsOfListed),
    ...affected.flatMap(({ items }) => items.flatMap(({ claim }) => opsCitedBy(claim))),
  ];
}

/** The operations around which detail matters most: the incidents, or else the start, the first faults and the end. */
function centresOf({ analysis: { timeline }, axis, cards, faults }: Story): number[] {
  const { count } = timeline.ops;
  const places = cards.length > 0 ? cards.map(({ focus }) => focus.from) : [axis.from, axis.to];
  if (cards.length === 0) places.push(...faults.slice(0, 3).map(({ from }) => from));
  return places.slice(0, MAX_CENTRES).map((at) => firstWhere(0, count, (op) => axis.start(op) >= at));
}

function merged(stretches: readonly Stretch[]): Stretch[] {
  const result: Stretch[] = [];
  for (const { from, to } of stretches.toSorted((a, b) => a.from - b.from)) {
    const last = result.at(-1);
    if (last && from <= last.to) result[result.length - 1] = { from: last.from, to: Math.max(last.to, to) };
    else result.push({ from, to });
  }
  return result;
}

function densityOf({ analysis: { timeline }, axis }: Story, { labels, laneOf }: Lanes): string[][] {
  const { ops } = timeline;
  const counts = labels.map(() => [0, 1].map(() => new Int32Array(DENSITY_STEPS)));
  const perStep = DENSITY_STEPS / (axis.to - axis.from);
  for (let op = 0; op < ops.count; op++) {
    const step = Math.min(DENSITY_STEPS - 1, Math.floor((axis.end(op) - axis.from) * perStep));
    counts[laneOf[ops.process[op]]][ops.outcome[op] === OK ? 0 : 1][step]++;
  }
  // One burst, such as a final read, would otherwise flatten all the rest.
  const busy = counts.flatMap(([ok, others]) => [...ok, ...others]).filter((count) => count > 0);
  const full = Int32Array.from(busy).sort()[Math.floor(busy.length * 0.95)];
  return counts.map((lane) =>
    lane.map((steps) => steps.map((count) => Math.min(9, Math.ceil((9 * count) / full))).join("")),
  );
}

export function rounded(at: number): number {
  return Math.round(at * 1000) / 1000;
}
