import fc from "fast-check";
import { healthyHistory } from "../../../testkit/healthy-history.mjs";
import { act, finalRead, header, history, poll, seekAndPoll, send, txn } from "./script.js";

export const healthyOptions = fc.record({
  seed: fc.nat(),
  operations: fc.integer({ min: 30, max: 60 }),
  clients: fc.integer({ min: 1, max: 6 }),
  writesPerKey: fc.constantFrom(4, 1024),
  recorded: fc.boolean(),
});

export const healthy = healthyOptions.map((options) => [...healthyHistory(options)]);

const KEYS = [0, 1];
const key = fc.constantFrom(...KEYS);
const offset = fc.nat(7);
const outcome = fc.constantFrom("ok", "ok", "ok", "ok", "fail", "info");
const sometimes = (arbitrary) => fc.oneof({ weight: 5, arbitrary: fc.constant(undefined) }, arbitrary);
const records = fc.array(fc.tuple(offset, fc.nat(5)), { maxLength: 3 });
const result = fc.record({ 0: records, 1: records }, { requiredKeys: [] });
const step = fc.oneof(fc.record({ key, offset: fc.option(offset) }), fc.record({ result }));

const operation = fc.record({
  client: fc.nat(3),
  type: outcome,
  /** How many operations are invoked before this one completes, unless its client is needed sooner. */
  lasts: fc.nat(3),
  steps: fc.array(step, { minLength: 1, maxLength: 3 }),
  assigns: sometimes(
    fc.record({ f: fc.constantFrom("assign", "subscribe"), value: fc.subarray(KEYS), seeks: fc.boolean() }),
  ),
  rebalances: sometimes(fc.subarray(KEYS)),
  commit: fc.option(fc.record({ key, offset: fc.nat(3), outcome: sometimes(outcome) }), { nil: undefined, freq: 2 }),
});

function eventsOf({ type, steps, assigns, rebalances, commit }, process, nextValue) {
  if (assigns) return act(process, assigns.f, { value: assigns.value, "seek-to-beginning?": assigns.seeks }, { type });
  const done = steps.map((each) =>
    each.result ? poll(each.result) : send(each.key, each.offset, nextValue[each.key]++),
  );
  return txn(process, done, {
    type,
    ...(rebalances && { "rebalance-log": [{ type: "revoked", keys: rebalances }] }),
    ...(commit && {
      "offset-commit": { group: "g", offsets: { [commit.key]: commit.offset }, outcome: commit.outcome },
    }),
  });
}

function interleave(operations) {
  const processOf = [0, 1, 2, 3];
  const nextValue = [0, 0];
  const events = [];
  let open = [];
  for (const [turn, each] of operations.entries()) {
    const isDue = ({ client, due }) => client === each.client || due <= turn;
    events.push(...open.filter(isDue).map(({ completion }) => completion));
    const [invocation, completion] = eventsOf(each, processOf[each.client], nextValue);
    events.push(invocation);
    open = [
      ...open.filter((pending) => !isDue(pending)),
      { client: each.client, due: turn + 1 + each.lasts, completion },
    ];
    if (each.type === "info") processOf[each.client] += 4;
  }
  // Some of the last operations never complete. That must not be a seeking client's, which would look like a cut.
  const hangs = ({ type }) => type === "info" && !operations.some(({ assigns }) => assigns?.seeks);
  return [...events, ...open.map(({ completion }) => completion).filter((completion) => !hangs(completion))];
}

/** Well-formed histories of a system that answers at random, so that nearly every rule is broken in nearly every way. */
export const chaotic = fc
  .record({
    operations: fc.array(operation, { maxLength: 12, size: "max" }),
    recorded: fc.boolean(),
    finals: fc.array(fc.record({ 0: fc.array(fc.tuple(offset, fc.nat(5)), { minLength: 1 }), 1: records }), {
      minLength: 1,
      maxLength: 2,
    }),
    committed: fc.record({ 0: fc.option(fc.nat(3)), 1: fc.option(fc.nat(3)) }),
    recovery: outcome,
  })
  .map(({ operations, recorded, finals, committed, recovery }) =>
    history(
      recorded ? header() : [],
      interleave(operations),
      act(99, "recover", { via: "node1" }, { type: recovery }),
      finals.map((read, i) => (recorded ? finalRead : seekAndPoll)(100 + i, read)),
      act(200, "committed-offsets", { group: "g", value: KEYS }, { value: committed }),
    ),
  );

/** Rewrites every key, offset, value and process of a history. */
export function rewrite(events, { key = (k) => k, offset = (o) => o, value = (v) => v, process = (p) => p }) {
  const shift = (o, k) => (o === null ? null : offset(o, Number(k)));
  const byKey = (map, change) =>
    Object.fromEntries(Object.entries(map).map(([k, item]) => [key(Number(k)), change(item, k)]));
  const pair = ([o, v], k) => [shift(o, k), value(v)];
  const keys = (list) => list.map((k) => key(Number(k)));
  const step = ([kind, a, b]) => {
    if (kind === "send") return [kind, key(a), Array.isArray(b) ? pair(b, a) : value(b)];
    return a === undefined ? [kind] : [kind, byKey(a, (list, k) => list.map((record) => pair(record, k)))];
  };
  return events.map((event) => {
    if (event.format !== undefined) return event;
    const copy = { ...event, process: process(event.process) };
    if (["txn", "send", "poll"].includes(event.f)) copy.value = event.value.map(step);
    else if (event.value !== undefined)
      copy.value = Array.isArray(event.value) ? keys(event.value) : byKey(event.value, shift);
    const { "rebalance-log": log, "offset-commit": commit } = event;
    if (log) copy["rebalance-log"] = log.map((entry) => ({ ...entry, keys: keys(entry.keys) }));
    if (commit) copy["offset-commit"] = { ...commit, offsets: byKey(commit.offsets, shift) };
    return copy;
  });
}
