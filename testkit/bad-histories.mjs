/** Histories shaped to make a careless checker quadratic. Each has about `size` operations, and the anomaly it names. */

import { healthyHistory, seededDraws } from "./healthy-history.mjs";

const event = (type, process, f, value, more) => ({ type, process, f, value, ...more });
const invoked = (steps) => steps.map(([kind, key, sent]) => (kind === "send" ? [kind, key, sent[1]] : [kind]));

function* operation(process, steps, type = "ok") {
  yield event("invoke", process, "txn", invoked(steps));
  yield event(type, process, "txn", steps);
}

function* finalRead(keys, records) {
  for (const type of ["invoke", "ok"]) yield event(type, -1, "assign", keys, { "seek-to-beginning?": true });
  yield* operation(-1, [["poll", records]]);
}

export const BAD_HISTORIES = {
  "every write lost": {
    anomaly: "lost-write",
    *events(size) {
      for (let i = 0; i <= size; i++) yield* operation(i % 8, [["send", 0, [i, i]]]);
      yield* finalRead([0], { 0: [[size, size]] });
    },
  },
  "every value at one offset": {
    anomaly: "inconsistent-offsets",
    *events(size) {
      for (let i = 0; i < size; i++) yield* operation(i % 8, [["send", 0, [0, i]]]);
    },
  },
  "one value at every offset": {
    anomaly: "duplicate",
    *events(size) {
      yield* operation(0, [["send", 0, [0, 0]]]);
      for (let i = 0; i < size; i++) yield* operation(1, [["poll", { 0: [[i * 2 ** 30, 0]] }]]);
    },
  },
  "one giant component": {
    anomaly: "G0",
    *events(size) {
      const draw = seededDraws(1);
      const shuffled = Int32Array.from({ length: size }, (_, i) => i);
      for (let i = 0; i < size; i++) {
        const other = i + draw(size - i);
        [shuffled[i], shuffled[other]] = [shuffled[other], shuffled[i]];
        yield* operation(i % 8, [
          ["send", 0, [i, i]],
          ["send", 1, [shuffled[i], i]],
        ]);
      }
    },
  },
  "one cycle through every operation": {
    anomaly: "G1c-wr",
    *events(size) {
      for (let i = 0; i < size; i++) {
        const previous = (i + size - 1) % size;
        yield* operation(i % 8, [
          ["poll", { 0: [[previous, previous]] }],
          ["send", 0, [i, i]],
        ]);
      }
    },
  },
  "a key for every ten operations": {
    events: (size) => healthyHistory({ operations: size, writesPerKey: 12 }),
  },
  "all operations at once": {
    anomaly: "G0-realtime",
    *events(size) {
      yield* operation(size, [["send", 0, [size, size]]]);
      for (let i = 0; i < size; i++) yield event("invoke", i, "send", [["send", 0, i]]);
      for (let i = size - 1; i >= 0; i--) yield event("ok", i, "send", [["send", 0, [i, i]]]);
    },
  },
};
