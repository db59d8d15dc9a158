/** The requests and operations of a replayed run that bear on one incident. */

import { lastEventOf, OUTCOMES } from "../../src/history/timeline.js";
import { distance, type Span } from "../story/axis.js";
import { phrasesOf } from "../story/operations.js";
import type { WireRequest } from "../story/run-files.js";
import type { Card, Story } from "../story/story.js";

const NS_PER_MS = 1e6;
const MAX_REQUESTS = 22;
const MAX_STRAYS = 3;
const MAX_CLIENTS = 2;
/** Requests that move records or end transactions. The rest is housekeeping, shown only when a fault touched it. */
const TELLING = new Set(["Produce", "Fetch", "EndTxn", "InitProducerId", "TxnOffsetCommit", "OffsetCommit"]);

export interface ClientOp extends Span {
  readonly client: string;
  readonly line: number;
  readonly outcome: string;
  readonly phrases: readonly string[];
  /** Its role in the incident's example, if it has one. */
  readonly role: string | undefined;
}

/** Times are in milliseconds here. */
export interface Exchange {
  readonly requests: readonly WireRequest[];
  readonly ops: readonly ClientOp[];
  /** How many other requests were sent between the first and the last of these. */
  readonly skipped: number;
}

export function exchangeOf(
  story: Story,
  wire: readonly WireRequest[],
  { ops: cited, example, quotes, focus }: Card,
): Exchange {
  const { axis, analysis } = story;
  const { timeline } = analysis;
  const inMs = (ns: number | null) => (ns === null ? null : ns / NS_PER_MS);
  const heirs = story.config?.options.keepProducer ? heirsOf(story) : undefined;
  function senderOf(client: string, sentMs: number): string {
    let sender = client;
    for (let heir = heirs?.get(sender); heir && heir.fromMs <= sentMs; heir = heirs?.get(sender)) sender = heir.client;
    return sender;
  }
  const all = wire.map((each) => ({
    ...each,
    client: senderOf(each.client, each.sent / NS_PER_MS),
    sent: each.sent / NS_PER_MS,
    arrived: inMs(each.arrived),
    answered: inMs(each.answered),
  }));
  const clientOf = (op: number) => `process-${timeline.processes[timeline.ops.process[op]]}`;
  const isDuring = ({ client, sent }: WireRequest, op: number) =>
    client === clientOf(op) && sent >= axis.start(op) && sent <= axis.end(op);

  // A request that a fault touched matters where it reached the broker, which may be long after it was sent.
  const away = ({ arrived, sent }: WireRequest) => distance({ from: arrived ?? sent, to: arrived ?? sent }, focus);
  const faulted = all
    .filter((each) => each.fault !== undefined && away(each) <= axis.near)
    .sort((a, b) => away(a) - away(b));
  const ofOrigin = faulted.filter(({ client }) => client === clientOf(cited[0]));
  const suspects = ofOrigin.length > 0 ? ofOrigin : faulted.filter(({ client }) => client === faulted[0].client);
  const strays = suspects.filter((each, index) => index === 0 || away(each) === 0).slice(0, MAX_STRAYS);
  const senders = strays.map((stray) => timeline.ops.process.findIndex((_, op) => isDuring(stray, op)));
  const candidates = [...new Set([...cited.slice(0, 1), ...senders.filter((op) => op >= 0), ...cited])];
  const clients = [
    ...new Set([clientOf(cited[0]), ...strays.map(({ client }) => client), ...candidates.map(clientOf)]),
  ].slice(0, MAX_CLIENTS);
  const ops = candidates.filter((op) => clients.includes(clientOf(op)));

  const kept = new Set(strays);
  for (const op of ops) {
    const own = all.filter((each) => isDuring(each, op) && (TELLING.has(each.api) || each.fault !== undefined));
    const role = example.operations[cited.indexOf(op)]?.role ?? "";
    const isReader = /read|poll|witness/.test(role) && !senders.includes(op);
    const fetches = own.filter(({ api, answered }) => api === "Fetch" && (answered ?? axis.to) <= axis.end(op));
    const telling = isReader ? fetches.slice(-2) : own.filter((each) => each.api !== "Fetch");
    for (const each of telling) if (kept.size < MAX_REQUESTS) kept.add(each);
  }
  const requests = all.filter((each) => kept.has(each));
  const spanned = all.indexOf(requests[requests.length - 1]) - all.indexOf(requests[0]) + 1;
  const shown = ops.filter((op) => requests.some((each) => isDuring(each, op)));
  return {
    requests,
    skipped: spanned - requests.length,
    ops: shown.map((op) => ({
      client: clientOf(op),
      from: axis.start(op),
      to: axis.end(op),
      line: timeline.events.line[lastEventOf(timeline, op)],
      outcome: OUTCOMES[timeline.ops.outcome[op]],
      phrases:
        quotes[cited.indexOf(op)] ?? phrasesOf(analysis.archive.event(lastEventOf(timeline, op)), story.view.notation),
      role: example.operations[cited.indexOf(op)]?.role,
    })),
  };
}

/** A producer that is kept goes on under its first client id, for the process that replaces its own. */
function heirsOf({ axis, analysis: { archive, timeline } }: Story): Map<string, { client: string; fromMs: number }> {
  const heirs = new Map<string, { client: string; fromMs: number }>();
  const seen = new Set<unknown>();
  timeline.ops.process.forEach((index, op) => {
    const process = timeline.processes[index];
    if (seen.has(process)) return;
    const { replaces } = archive.event(timeline.ops.invocation[op]);
    if (seen.has(replaces)) heirs.set(`process-${replaces}`, { client: `process-${process}`, fromMs: axis.start(op) });
    seen.add(process);
  });
  return heirs;
}
