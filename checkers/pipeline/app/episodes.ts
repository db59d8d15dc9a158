/** The faults that took effect, as the history tells of them. */

import { type Datum, type Fields, isFields, isList } from "../../../src/history/datum.js";
import type { Timeline } from "../../../src/history/timeline.js";

/** One request of an instance. `api` may also be the name of a service. */
export interface Step {
  readonly api: string;
  readonly text: string;
  readonly reply: string | null;
  readonly atMs: number;
}

export interface Episode {
  /** As `--nemesis` takes it. */
  readonly name: string;
  readonly kind: string;
  readonly description: string;
  readonly proof: string;
  /** Of the event that completes its start. */
  readonly line: number;
  /** When it struck, when that had been seen to work, and when it had been healed. */
  readonly fromMs: number;
  readonly provenMs: number;
  readonly toMs: number;
  readonly nodes: readonly string[];
  /** Where it hit an instance, if it was aimed at a request. */
  readonly moment?: { readonly node: string; readonly when: string; readonly what: string };
  /** That instance's last requests, ending with the one that was hit. */
  readonly trail: readonly Step[];
}

export function episodesOf({ nemesis, events }: Timeline): Episode[] {
  const timesMs = new Map<string, number>();
  const valueIn = ({ value }: Fields): Fields => (isFields(value) ? value : {});
  const msOf = (event: number): number => events.time[event] / 1e6;
  for (const { event, fields } of nemesis) timesMs.set(`${fields.type} ${fields.f} ${valueIn(fields).id}`, msOf(event));

  return nemesis.flatMap(({ event, fields }) => {
    const [, kind] = /^start-(.+)$/s.exec(String(fields.f)) ?? [];
    if (kind === undefined || fields.type !== "ok") return [];
    const { id, target, description, nodes, moment, trail } = valueIn(fields);
    const steps = (isList(trail) ? trail : []).filter(isFields).map(stepOf);
    return {
      name: typeof target === "string" ? `${kind}:${target}` : kind,
      kind,
      description: String(description ?? kind),
      proof: String(fields.proof ?? ""),
      line: events.line[event],
      fromMs: steps.at(-1)?.atMs ?? timesMs.get(`invoke start-${kind} ${id}`) ?? msOf(event),
      provenMs: msOf(event),
      toMs: timesMs.get(`ok stop-${kind} ${id}`) ?? Number.POSITIVE_INFINITY,
      nodes: (isList(nodes) ? nodes : []).map(String),
      moment: momentOf(moment),
      trail: steps,
    };
  });
}

function stepOf({ api, text, reply, atMs }: Fields): Step {
  return {
    api: String(api),
    text: String(text ?? ""),
    reply: typeof reply === "string" ? reply : null,
    atMs: Number(atMs),
  };
}

function momentOf(datum: Datum | undefined): Episode["moment"] {
  return isFields(datum) ? { node: String(datum.node), when: String(datum.when), what: String(datum.what) } : undefined;
}

/** The highest offset that the instance had committed for a partition when the fault struck, if its trail shows one. */
export function committedIn({ trail }: Episode, topic: string, partition: number): number | undefined {
  const start = `${topic}/${partition} at `;
  const offsets = trail
    .filter(({ api, reply }) => api === "OffsetCommit" && reply === "ok")
    .flatMap(({ text }) => text.split(", "))
    .filter((part) => part.startsWith(start))
    .map((part) => Number(part.slice(start.length)));
  return offsets.length > 0 ? Math.max(...offsets) : undefined;
}
