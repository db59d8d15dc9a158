import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../env/errors.js";
import { FROM_JEPSEN_FILE } from "./foreign.js";
import { STANDARD_INPUT } from "./input.js";

/** Richest first: history.txt has no times, and none of an operation's other fields. */
const NAMES = ["history.jsonl", "history.json", "history.edn", "history.txt"];

/** The files to try for a path: itself, or the histories in a run directory. */
export function historyFiles(path: string): string[] {
  if (path === STANDARD_INPUT || !existsSync(path) || !statSync(path).isDirectory()) return [path];
  const files = NAMES.flatMap((name) => [join(path, name), join(path, `${name}.gz`)]).filter(existsSync);
  if (files.length > 0) return files;
  const unfinished = `${path} is a Jepsen run that has not written its history: it was interrupted, or is still running`;
  if (existsSync(join(path, "test.jepsen")))
    throw new UserError(`${unfinished}. Once it has ended: ${FROM_JEPSEN_FILE}`);
  if (existsSync(join(path, "jepsen.log"))) {
    throw new UserError(`${unfinished}. With no test.jepsen to recover it from, let the test run to its end`);
  }
  throw new UserError(`${path} is not a run directory: it holds none of ${NAMES.join(", ")}`);
}
