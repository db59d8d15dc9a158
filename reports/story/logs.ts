/** The nodes' log lines from around a moment of the history. */

import { closeSync, existsSync, fstatSync, openSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../src/env/errors.js";
import { readAt } from "../../src/history/spool.js";
import { clipped } from "../words.js";
import type { FaultSpan } from "./faults.js";

export interface LogLine {
  readonly node: string;
  /** On the history's clock, with any skew that a fault gave the node taken out. */
  readonly atMs: number;
  readonly text: string;
  /** How many times in a row the node said it. */
  readonly repeats: number;
}

const WINDOW_MS = 2000;
const MAX_LINES = 20;
const MAX_LINE_LENGTH = 400;
/** Of a larger log, only this much is read for each moment. */
const SCAN_BYTES = 2 * 2 ** 20;
const PROBE_BYTES = 64 * 1024;
const ZONE_STEP_MS = 15 * 60_000;
/** ISO 8601, or log4j's "[2025-01-31 12:00:00,123]". */
const STAMP = /^\[?(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d)[.,](\d{3})\d*(Z|[+-]\d\d:\d\d)?\]? */;

/** For each moment, the nearest lines in order of time. A log that cannot be read is added to `problems`. */
export function logsAround(
  { folder, problems }: { readonly folder: string | undefined; readonly problems: string[] },
  startedAtMs: number,
  faults: readonly FaultSpan[],
  moments: readonly number[],
): LogLine[][] {
  const found = moments.map((): LogLine[] => []);
  if (folder === undefined || moments.length === 0 || !existsSync(join(folder, "logs"))) return found;
  const files = readdirSync(join(folder, "logs")).filter((name) => name.endsWith(".log"));
  for (const file of files.sort()) {
    const node = file.slice(0, -".log".length);
    const skews = faults.filter(({ nodes, offsetMs }) => offsetMs !== undefined && nodes.includes(node));
    let fd: number | undefined;
    try {
      fd = openSync(join(folder, "logs", file), "r");
      const log = new NodeLog(fd, node, startedAtMs, skews);
      const share = Math.ceil((2 * MAX_LINES) / files.length);
      for (const [index, atMs] of moments.entries()) found[index].push(...nearest(log.around(atMs), atMs, share));
    } catch (error) {
      problems.push(`logs/${file} could not be read (${messageOf(error)}).`);
    } finally {
      if (fd !== undefined) closeSync(fd);
    }
  }
  return found.map((lines, index) => nearest(lines, moments[index], MAX_LINES));
}

function nearest(lines: readonly LogLine[], atMs: number, most: number): LogLine[] {
  const byDistance = lines.toSorted((a, b) => Math.abs(a.atMs - atMs) - Math.abs(b.atMs - atMs));
  const kept = new Set(byDistance.slice(0, most));
  return lines.filter((line) => kept.has(line)).sort((a, b) => a.atMs - b.atMs);
}

class NodeLog {
  private readonly size: number;
  /** What to take from a time that names no zone. The first such line is taken to be from the start of the run. */
  private zoneMs: number | undefined;
  private scanned: { readonly start: number; readonly lines: readonly LogLine[] } | undefined;

  constructor(
    private readonly fd: number,
    private readonly node: string,
    private readonly startedAtMs: number,
    private readonly skews: readonly FaultSpan[],
  ) {
    this.size = fstatSync(fd).size;
    this.read(0, PROBE_BYTES);
  }

  around(atMs: number): LogLine[] {
    const start = this.size <= SCAN_BYTES ? 0 : Math.max(0, this.positionOf(atMs) - SCAN_BYTES / 2);
    if (this.scanned?.start !== start) this.scanned = { start, lines: this.read(start, SCAN_BYTES) };
    const lines: LogLine[] = [];
    for (const line of this.scanned.lines) {
      if (Math.abs(line.atMs - atMs) > WINDOW_MS) continue;
      const last = lines.at(-1);
      if (last?.text === line.text) lines[lines.length - 1] = { ...last, repeats: last.repeats + 1 };
      else lines.push(line);
    }
    return lines;
  }

  private positionOf(atMs: number): number {
    let [low, high] = [0, this.size];
    while (high - low > PROBE_BYTES) {
      const middle = Math.floor((low + high) / 2);
      if ((this.read(middle, PROBE_BYTES)[0]?.atMs ?? atMs) < atMs) low = middle;
      else high = middle;
    }
    return low;
  }

  /** Lines without a time, such as those of a stack trace, are passed over. */
  private read(position: number, length: number): LogLine[] {
    const lines: LogLine[] = [];
    for (const line of readAt(this.fd, position, length).toString("utf8").split(/\r?\n/)) {
      const stamp = STAMP.exec(line);
      if (stamp === null) continue;
      const [whole, date, time, fraction, zone] = stamp;
      let shownMs = Date.parse(`${date}T${time}.${fraction}${zone ?? "Z"}`) - this.startedAtMs;
      if (Number.isNaN(shownMs)) continue;
      if (zone === undefined) {
        this.zoneMs ??= Math.round(shownMs / ZONE_STEP_MS) * ZONE_STEP_MS;
        shownMs -= this.zoneMs;
      }
      const text = clipped(line.slice(whole.length), MAX_LINE_LENGTH);
      lines.push({ node: this.node, atMs: this.trueTime(shownMs, lines.at(-1)?.atMs), text, repeats: 1 });
    }
    return lines;
  }

  /** Of the times at which the node's clock showed this, the first that is not before the line above. */
  private trueTime(shownMs: number, previousMs = Number.NEGATIVE_INFINITY): number {
    const isDuring = (atMs: number, { from, to }: FaultSpan) => atMs >= from && atMs <= to;
    const skewed = this.skews.flatMap((skew) => {
      const atMs = shownMs - (skew.offsetMs ?? 0);
      return isDuring(atMs, skew) ? [atMs] : [];
    });
    if (skewed.length === 0) return shownMs;
    const couldBeTrue = !this.skews.some((skew) => !skew.strobes && isDuring(shownMs, skew));
    const times = [...skewed, ...(couldBeTrue ? [shownMs] : [])].sort((a, b) => a - b);
    return times.find((atMs) => atMs >= previousMs) ?? times[times.length - 1];
  }
}
