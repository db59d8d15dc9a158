/** A short way to write histories in tests. Each helper returns an operation's two events. */

import { check } from "../../../dist/src/index.js";

export const header = (more) => ({
  format: "weirtest-history",
  version: 1,
  workload: "queue",
  faults: [],
  options: {},
  ...more,
});

export const send = (key, offset, value) => ["send", key, [offset, value]];
export const poll = (records) => (records === undefined ? ["poll"] : ["poll", records]);

export function txn(process, steps, { type = "ok", ...more } = {}) {
  const planned = steps.map(([kind, key, sent]) => (kind === "send" ? [kind, key, sent[1]] : [kind]));
  return [
    { type: "invoke", process, f: "txn", value: planned },
    { type, process, f: "txn", value: steps, ...more },
  ];
}

export function act(process, f, fields = {}, outcome = {}) {
  return [
    { type: "invoke", process, f, ...fields },
    { type: "ok", process, f, ...fields, ...outcome },
  ];
}

/** Sends the values 0, 1, ... to a key, each at the offset that equals it. */
export const sends = (process, key, count) => Array.from({ length: count }, (_, i) => txn(process, [send(key, i, i)]));
export const at = (...offsets) => offsets.map((offset) => [offset, offset]);

export function seekAndPoll(process, records) {
  const assign = act(process, "assign", { value: Object.keys(records), "seek-to-beginning?": true });
  return [assign, txn(process, [poll(records)]), txn(process, [poll({})])];
}

/** A recovery check that speaks for every node. */
export const recovered = act("probe", "recover");

/** A marked final read. With `end: null` it is cut off. */
export function finalRead(process, records, { via = `node${process}`, end = "ok" } = {}) {
  return [
    act(process, "assign", { value: Object.keys(records), "seek-to-beginning?": true, "final-read?": true, via }),
    txn(process, [poll(records)]),
    end === null ? [] : act(process, "end-final-read", { via }, { type: end }),
  ];
}

export const history = (...parts) => parts.flat(Number.POSITIVE_INFINITY);

export const countsOf = ({ anomalies }) =>
  Object.fromEntries(Object.entries(anomalies).map(([name, { count }]) => [name, count]));

/** The verdict, with the count of each forbidden anomaly. */
export async function verdictOf(events, options) {
  const result = await check(history(events), options);
  const forbidden = Object.entries(countsOf(result)).filter(([name]) => !result.anomalies[name].allowed);
  return { valid: result.valid, ...Object.fromEntries(forbidden) };
}
