/** An application's lines need no times of their own: beside its log, the run notes how long that was when. */

import { readFileSync } from "node:fs";

export type LogTimes = readonly (readonly [wallMs: number, bytes: number])[];

const STACK_FRAME = /^\s+at /;

/** `stem` is the log's path without its ending. */
export function readLogTimes(stem: string): LogTimes {
  const notes = readFileSync(`${stem}.times`, "utf8").matchAll(/^(\d+) (\d+)$/gm);
  return Array.from(notes, ([, wallMs, bytes]) => [Number(wallMs), Number(bytes)]);
}

/** What a line says, or nothing if it is blank or of a stack trace. A line of JSON is cut to its level, message and error. */
export function gistOf(line: string): string | undefined {
  if (line.trim() === "" || STACK_FRAME.test(line)) return undefined;
  if (!line.startsWith("{")) return line.trimEnd();
  try {
    const { level, msg, message = msg, error } = JSON.parse(line);
    if (typeof message !== "string") return line.trimEnd();
    const said = typeof level === "string" ? `${level} ${message}` : message;
    return error === undefined ? said : `${said}: ${typeof error === "string" ? error : JSON.stringify(error)}`;
  } catch {
    return line.trimEnd();
  }
}
