import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../env/errors.js";
import { STANDARD_INPUT } from "./input.js";

/** Richest first: history.txt has no times, and none of an operation's other fields. */
const NAMES = ["history.jsonl", "history.json", "history.edn", "history.txt"];

/** The files to try for a path: itself, or the histories in a run directory. */
export function historyFiles(path: string): string[] {
  if (path === STANDARD_INPUT || !existsSync(path) || !statSync(path).isDirectory()) return [path];
  const files = NAMES.flatMap((name) => [join(path, name), join(path, `${name}.gz`)]).filter(existsSync);
  if (files.length === 0) throw new UserError(`${path} is not a run directory: it holds none of ${NAMES.join(", ")}`);
  return files;
}
