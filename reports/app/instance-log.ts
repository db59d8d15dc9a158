/** What an instance printed up to a moment. */

import { closeSync, openSync } from "node:fs";
import { basename, join } from "node:path";
import { readAt } from "../../src/history/spool.js";
import { gistOf, readLogTimes } from "../story/app-log.js";
import { clipped } from "../words.js";

const MAX_LINES = 10;
const MAX_LINE_LENGTH = 300;
const TAIL_BYTES = 32 * 1024;
/** The log's length is noted only now and then. */
const NOTING_MS = 120;

/** Undefined if the run directory does not have it. */
export function linesUpTo(folder: string, node: string, wallMs: number): string[] | undefined {
  const path = join(folder, "logs", basename(node));
  let fd: number | undefined;
  try {
    const [, end = 0] = readLogTimes(path).findLast(([atMs]) => atMs <= wallMs + NOTING_MS) ?? [];
    const start = Math.max(0, end - TAIL_BYTES);
    fd = openSync(`${path}.log`, "r");
    const lines = readAt(fd, start, end - start)
      .toString("utf8")
      .split(/\r?\n/)
      .slice(start > 0 ? 1 : 0);
    const telling = lines.flatMap((line) => gistOf(line) ?? []);
    return telling.slice(-MAX_LINES).map((line) => clipped(line, MAX_LINE_LENGTH));
  } catch {
    return undefined;
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}
