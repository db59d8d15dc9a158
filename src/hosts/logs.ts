import { closeSync, existsSync, fstatSync, openSync, readSync } from "node:fs";

/** How much of a log's end is read for so many lines. */
export function tailBytes(lineCount: number): number {
  return Math.max(64, lineCount) * 256;
}

export function lastLines(file: string, count: number): string[] {
  if (!existsSync(file)) return [];
  const fd = openSync(file, "r");
  try {
    const bytes = Buffer.allocUnsafe(tailBytes(count));
    const length = readSync(fd, bytes, 0, bytes.length, Math.max(0, fstatSync(fd).size - bytes.length));
    return lastLinesOf(bytes.toString("utf8", 0, length), count);
  } finally {
    closeSync(fd);
  }
}

export function lastLinesOf(text: string, count: number): string[] {
  return text
    .split("\n")
    .filter((line) => line.trim() !== "")
    .slice(-count);
}
