import { appendFileSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import type { BuildContext } from "../../parts/part.js";
import { AppError } from "./errors.js";

const WATCH_MS = 100;
const MB = 2 ** 20;
const MAX_LOG_BYTES = 200 * MB;
const KEPT_BYTES = MB;

/**
 * Ends the run before a node's output fills the disk. It also notes in NODE.times how long each log was when, since
 * few programs write a time that the report could read.
 */
export function watchLogs(nodes: readonly string[], { outDir, giveUp, atEnd }: BuildContext): void {
  const sizes = new Map<string, number>();
  const pathOf = (node: string, extension: string): string => join(outDir, "logs", `${node}.${extension}`);
  const floods = (node: string): boolean => (sizes.get(node) ?? 0) > MAX_LOG_BYTES;

  function look(node: string): void {
    const { size } = statSync(pathOf(node, "log"));
    if (size === sizes.get(node)) return;
    sizes.set(node, size);
    if (floods(node)) {
      const what = `it has printed more than ${MAX_LOG_BYTES / MB} MB, of which ${pathOf(node, "log")} keeps the start`;
      giveUp(new AppError(`node ${node} floods its output: ${what}`));
    } else appendFileSync(pathOf(node, "times"), `${Date.now()} ${size}\n`);
  }

  const timer = setInterval(() => {
    for (const node of nodes) {
      try {
        look(node);
      } catch {
        // It has not started yet, or the disk is full, which the history's writer will report.
      }
    }
  }, WATCH_MS).unref();
  atEnd(async () => {
    clearInterval(timer);
    for (const node of nodes.filter(floods)) truncateSync(pathOf(node, "log"), KEPT_BYTES);
  });
}
