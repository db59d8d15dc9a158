/** An application's lines need no times of their own: beside its log, the run notes how long that was when. */

import { readFileSync } from "node:fs";

export type LogTimes = readonly (readonly [wallMs: number, bytes: number])[];

export const STACK_FRAME = /^\s+at /;

/** `stem` is the log's path without its ending. */
export function readLogTimes(stem: string): LogTimes {
  const notes = readFileSync(`${stem}.times`, "utf8").matchAll(/^(\d+) (\d+)$/gm);
  return Array.from(notes, ([, wallMs, bytes]) => [Number(wallMs), Number(bytes)]);
}
