/** The thread that scanAhead starts. */

import { parentPort, workerData } from "node:worker_threads";
import { Damage } from "../datum.js";
import { splitterInto } from "../entries.js";
import { fileChunks } from "../input.js";
import type { FlatEvent } from "../queue/flat-event.js";
import type { Job, Report } from "./scan-ahead.js";
import { cellsFor, TAPE_CELLS, TapeWriter } from "./tape.js";

/** A tape is sent after so much of the file, so that large entries cannot pile up on it. */
const BYTES_PER_TAPE = 2 ** 20;

const { fd, skip, tapes, played } = workerData as Job;
const report = (message: Report) => parentPort?.postMessage(message);
let seen = 0;
let sent = 0;
let tapeStart = 0;
let writer = new TapeWriter(tapes[0]);

function sendTape(): void {
  const { length, others, cells } = writer;
  report({ kind: "tape", contents: { length, others }, ...(cells.length > TAPE_CELLS && { oversized: cells }) });
  sent++;
  for (let done = Atomics.load(played, 0); sent - done >= tapes.length; done = Atomics.load(played, 0)) {
    Atomics.wait(played, 0, done);
  }
  writer = new TapeWriter(tapes[sent % tapes.length]);
}

function writerWithRoom(flat: FlatEvent | undefined, position: number): TapeWriter {
  const needed = cellsFor(flat);
  if (writer.length + needed <= TAPE_CELLS && position - tapeStart < BYTES_PER_TAPE) return writer;
  sendTape();
  tapeStart = position;
  if (needed > TAPE_CELLS) writer = new TapeWriter(new Float64Array(needed));
  return writer;
}

const splitter = splitterInto({
  takesFlatEvents: true,
  take(entry, line, position) {
    if (++seen > skip) writerWithRoom(undefined, position).writeWhole(entry, line, position);
  },
  takeFlatEvent(flat, line, position) {
    if (++seen > skip) writerWithRoom(flat, position).writeFlatEvent(flat, line, position);
  },
});

let last: Report;
try {
  for (const chunk of fileChunks(fd)) splitter.push(chunk);
  last = { kind: "end", ending: splitter.finish() };
} catch (error) {
  if (!(error instanceof Damage)) throw error;
  last = { kind: "damage", cause: error.message, line: splitter.line };
}
// The entries before any damage go first, since one of them may be the first thing wrong.
sendTape();
report(last);
