import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

export const STARTED_AT = "2025-03-01T12:00:00.000Z";

/** Writes a queue history one whole operation at a time. Each event takes a millisecond. */
export class History {
  events = [{ format: "weirtest-history", version: 1, workload: "queue", faults: [], options: {} }];
  nowMs = 0;

  event(fields) {
    this.events.push({ time: ++this.nowMs * 1e6, ...fields });
    return this;
  }

  wait(ms) {
    this.nowMs += ms;
    return this;
  }

  op(process, f, asked, type, value = asked, fields = {}) {
    return this.event({ type: "invoke", process, f, value: asked }).event({ type, process, f, value, ...fields });
  }

  /** Each write is [key, offset, value]. */
  txn(process, writes, type = "ok", fields = {}) {
    const asked = writes.map(([key, , value]) => ["send", key, value]);
    const done = writes.map(([key, offset, value]) => ["send", key, [offset, value]]);
    return this.op(process, "txn", asked, type, done, fields);
  }

  /** `result` maps each key to its [offset, value] pairs. */
  poll(process, result) {
    return this.op(process, "poll", [["poll"]], "ok", [["poll", result]]);
  }

  finalRead(process, result) {
    const marks = { "seek-to-beginning?": true, "final-read?": true, via: "agent1" };
    const keys = Object.keys(result);
    return this.op(process, "recover", null, "ok")
      .op(process, "assign", keys, "ok", keys, marks)
      .poll(process, result)
      .op(process, "end-final-read", null, "ok");
  }

  fault(verb, value) {
    return this.op("nemesis", `${verb}-${value.fault}`, value, "ok");
  }

  get text() {
    return this.events.map((event) => `${JSON.stringify(event)}\n`).join("");
  }

  /** Makes `folder` a run directory. */
  save(folder, files = {}, options = {}) {
    const config = { version: 1, command: "weirtest run --seed 7", startedAt: STARTED_AT, nodes: [], options };
    for (const [name, text] of Object.entries({
      "history.jsonl": this.text,
      "config.json": JSON.stringify(config),
      ...files,
    })) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), text);
    }
    return folder;
  }
}

export function range(from, to) {
  return Array.from({ length: to - from }, (_, index) => from + index);
}

/** Offsets hold their own numbers plus 100. Those for which `isLost` holds are acknowledged and never read. */
export function withLosses(count, isLost, gapMs = 0) {
  const history = new History();
  for (const offset of range(0, count)) history.txn(offset % 3, [[1, offset, offset + 100]]).wait(gapMs);
  const kept = range(0, count).filter((offset) => !isLost(offset));
  return history.finalRead(9, { 1: kept.map((offset) => [offset, offset + 100]) });
}

export const valid = () => withLosses(6, () => false);
export const oneLoss = () => withLosses(6, (offset) => offset === 3);
export const cutOff = () => new History().txn(0, [[1, 0, 100]]).poll(1, { 1: [[0, 100]] });

export const HOSTILE = `</script><img src=x onerror=alert(1)>"'&]]><!--\u001b[2J\u0000\u202e\ud800`;

/** A lost write and an aborted read, with hostile text in every place that a report quotes. */
export function saveHostileRun(folder) {
  const fault = { id: 0, fault: HOSTILE, nodes: [HOSTILE], description: HOSTILE };
  const history = new History()
    .fault("start", fault)
    .txn(HOSTILE, [[HOSTILE, 0, HOSTILE]])
    .txn(HOSTILE, [[HOSTILE, 1, 1]])
    .txn(HOSTILE, [["__proto__", 0, `${HOSTILE}!`]], "fail", { error: HOSTILE })
    .op(HOSTILE, HOSTILE, HOSTILE, "ok", HOSTILE, { [HOSTILE]: HOSTILE })
    .finalRead(9, { [HOSTILE]: [[1, 1]], ["__proto__"]: [[0, `${HOSTILE}!`]] });
  const config = {
    version: 1,
    command: HOSTILE,
    startedAt: STARTED_AT,
    nodes: [],
    options: { system: HOSTILE, bug: HOSTILE },
  };
  const text = Object.fromEntries(["node", "api", "request", "reply", "fault"].map((field) => [field, HOSTILE]));
  const request = { client: `process-${HOSTILE}`, ...text, sent: 3.1e6, arrived: 3.2e6, answered: 3.3e6 };
  return history.save(folder, {
    "config.json": JSON.stringify(config),
    "logs/<img src=x>.log": `${STARTED_AT.replace(".000", ".004")} ${HOSTILE}\n`,
    "wire.jsonl": `{"format":"weirtest-wire","version":1}\n${JSON.stringify(request)}\n`,
  });
}
