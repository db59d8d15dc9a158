/** Ways to damage a healthy history. Each changes its events in place, or returns false if it has no place to. */

import { termsOf } from "./reference.js";

const completionOf = (events, op) => events[op.line - 1];
const listsIn = (events, key) =>
  events
    .flatMap(({ type, value }) => (type === "invoke" || !Array.isArray(value) ? [] : value))
    .flatMap((step) => (step[0] === "poll" && step[1][key] ? [step[1][key]] : []));

function hide(events, { key, value }) {
  for (const list of listsIn(events, key)) {
    const index = list.findIndex((record) => record[1] === value);
    if (index >= 0) list.splice(index, 1);
  }
}

function planter(candidatesOf, damage) {
  return (events, choice) => {
    const terms = termsOf(events);
    const candidates = candidatesOf(terms, events);
    if (candidates.length > 0) damage(candidates[choice % candidates.length], events, terms);
    return candidates.length > 0;
  };
}

const acknowledged = ({ sends }) => sends.filter(({ op }) => op.type === "ok");
const isLast = ({ deliveries }, send) =>
  !deliveries.some(({ key, offset }) => key === send.key && offset > send.offset);
const finalLists = (events, length) => {
  const start = events.findLastIndex((event) => event["seek-to-beginning?"]);
  const steps = events.slice(start + 1).flatMap(({ type, f, value }) => (type === "ok" && f === "poll" ? value : []));
  return steps.flatMap(([, result]) => Object.values(result)).filter((list) => list.length >= length);
};

/** Each `ok` operation's first list of a key, where that process's previous operation was `ok` and read the key too. */
function continuations({ ops }, events) {
  return ops.flatMap((op) => {
    const previous = ops.findLast(({ process, began }) => process === op.process && began < op.began);
    const last = previous?.reads.at(-1);
    if (op.type !== "ok" || previous?.type !== "ok" || !last || op.rebalanced.length + previous.rebalanced.length > 0)
      return [];
    const [list] = listsIn([completionOf(events, op)], last.key);
    return list ? [{ list, last }] : [];
  });
}

export const PLANTERS = {
  "lost-write": planter(
    (terms) => acknowledged(terms).filter((send) => !isLast(terms, send)),
    (send, events) => hide(events, send),
  ),
  unseen: planter(
    (terms) => acknowledged(terms).filter((send) => isLast(terms, send)),
    (send, events) => hide(events, send),
  ),
  "torn-transaction": planter(
    (terms) => acknowledged(terms).filter((send) => send.op.sends.length > 1 && !isLast(terms, send)),
    (send, events) => hide(events, send),
  ),
  G1a: planter(acknowledged, ({ op }, events) => Object.assign(completionOf(events, op), { type: "fail" })),
  "precommitted-read": planter(acknowledged, ({ op, key, offset, value }, events) => {
    completionOf(events, op).value.push(["poll", { [key]: [[offset, value]] }]);
  }),
  duplicate: planter(
    (_, events) => finalLists(events, 1),
    (list) => list.push([1e9, list[0][1]]),
  ),
  "unwritten-read": planter(
    (_, events) => finalLists(events, 1),
    (list) => list.push([1e9, "garbage"]),
  ),
  "inconsistent-offsets": planter(
    (_, events) => finalLists(events, 2),
    (list) => list[1].splice(0, 1, list[0][0]),
  ),
  "int-poll-skip": planter(
    (_, events) => finalLists(events, 3),
    (list) => list.splice(1, 1),
  ),
  "int-nonmonotonic-poll": planter(
    (_, events) => finalLists(events, 1),
    (list) => list.push(list[0]),
  ),
  "poll-skip": planter(
    (terms, events) => continuations(terms, events).filter(({ list }) => list.length > 1),
    ({ list }) => list.shift(),
  ),
  "nonmonotonic-poll": planter(continuations, ({ list, last }) => list.unshift([last.offset, last.value])),
  "missing-from-final-read": planter(
    (_, events) => (events[0].format ? finalLists(events, 1) : []),
    (list) => list.pop(),
  ),
  "lost-offset-commit": planter(
    ({ ops }) =>
      ops.filter(({ type }) => type === "ok").flatMap((op) => Object.keys(op["offset-commit"]?.offsets ?? {})),
    (key, events) => Object.assign(events.at(-1).value, { [key]: null }),
  ),
};
