import { closeSync, openSync, writeSync } from "node:fs";

const WRITERS = 8;
const WRITES_PER_KEY = 200;
const FAULT_EVERY_OPS = 2000;
const EVENT_NS = 400_000;

/**
 * Writes a queue history of about `opCount` operations: sends, polls that follow them, a fault now and then, and a final
 * read. `lostShare` of the writes, in one stretch from the middle on, are acknowledged and never read.
 */
export function writeLongRun(file, opCount, lostShare) {
  const fd = openSync(file, "w");
  let text = `${JSON.stringify({ format: "weirtest-history", version: 1, workload: "queue", faults: ["kill"], options: {} })}\n`;
  let time = 0;
  function perform(process, f, asked, value = asked, fields = {}) {
    for (const event of [
      { type: "invoke", value: asked },
      { type: "ok", value, ...fields },
    ]) {
      time += EVENT_NS;
      text += `${JSON.stringify({ time, process, f, ...event })}\n`;
    }
    if (text.length < 2 ** 20) return;
    writeSync(fd, text);
    text = "";
  }
  const poll = (process, key, pairs) => perform(process, "poll", [["poll"]], [["poll", { [key]: pairs }]]);

  const writes = Math.ceil(opCount / 2);
  const isLost = (write) => write >= writes / 2 && write < writes * (0.5 + lostShare);
  const logs = [];
  for (let write = 0; write < writes; write++) {
    const [key, offset] = [Math.floor(write / WRITES_PER_KEY), write % WRITES_PER_KEY];
    if ((2 * write) % FAULT_EVERY_OPS === 0) {
      const turn = (2 * write) / FAULT_EVERY_OPS;
      const fault = { id: turn >> 1, fault: "kill", nodes: ["n1"], description: "kill n1" };
      perform("nemesis", turn % 2 === 0 ? "start-kill" : "stop-kill", fault);
    }
    logs[key] ??= [];
    perform(write % WRITERS, "send", [["send", key, write]], [["send", key, [offset, write]]]);
    if (!isLost(write)) logs[key].push([offset, write]);
    poll(WRITERS, key, isLost(write) ? [] : [[offset, write]]);
  }
  const reader = WRITERS + 1;
  const keys = [...logs.keys()];
  perform(reader, "assign", keys, keys, { "seek-to-beginning?": true, "final-read?": true });
  for (const [key, pairs] of logs.entries()) poll(reader, key, pairs);
  perform(reader, "end-final-read", null);
  writeSync(fd, text);
  closeSync(fd);
}
