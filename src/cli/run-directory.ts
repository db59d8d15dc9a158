import { existsSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { messageOf, UserError } from "../env/errors.js";
import { makeWritableFolder } from "../env/real/folders.js";
import { HISTORY_FILE } from "../harness/run.js";
import type { RunOptions } from "./parts/part.js";

const STORE = "store";
const CONFIG_VERSION = 1;
/** Flags with these names never reach the run directory. */
const SECRET = /password|passphrase|secret|token|jaas|keystore\.key/i;

export function defaultRunDirectory({ system, bootstrap, workload, bug }: RunOptions): string {
  const name = [bootstrap ? "cluster" : basename(system).replace(/\.\w+$/, ""), workload, bug]
    .filter(Boolean)
    .join("-");
  return join(STORE, name, new Date().toISOString().replace(/[-:]/g, ""));
}

export function createRunDirectory(folder: string, isDefault: boolean): void {
  if (existsSync(join(folder, HISTORY_FILE))) {
    throw new UserError(`${folder} already holds a run; give another --out, or remove it first`);
  }
  try {
    makeWritableFolder(folder);
  } catch (error) {
    throw new UserError(`cannot write to the run directory ${folder}: ${messageOf(error)}`);
  }
  if (!isDefault) return;
  try {
    rmSync(join(STORE, "latest"), { force: true });
    symlinkSync(relative(STORE, folder), join(STORE, "latest"));
  } catch {
    // A convenience only: another run may have just made it, or the file system has no links.
  }
}

export function withoutSecrets<Flags extends object>(flags: Flags): Partial<Flags> {
  const entries = Object.entries(flags).filter(([name]) => !SECRET.test(name));
  const isPairs = (value: unknown): value is object =>
    typeof value === "object" && value !== null && !Array.isArray(value);
  return Object.fromEntries(
    entries.map(([name, value]) => [name, isPairs(value) ? withoutSecrets(value) : value]),
  ) as Partial<Flags>;
}

export interface RunConfig {
  /** The command line that runs the same test again. */
  readonly command: string;
  /** The wall clock at the history's time zero. */
  readonly startedAt: string;
  readonly nodes: readonly { name: string; role: string }[];
  readonly options: RunOptions;
}

export function writeConfig(folder: string, { command, startedAt, nodes, options }: RunConfig): void {
  const { out: _out, json: _json, ...tested } = options;
  const config = {
    version: CONFIG_VERSION,
    command,
    startedAt,
    nodes: nodes.map(({ name, role }) => ({ name, role })),
    options: withoutSecrets(tested),
  };
  const file = join(folder, "config.json");
  try {
    writeFileSync(file, `${JSON.stringify(config, null, 2)}\n`);
  } catch (error) {
    throw new UserError(`cannot write ${file}: ${messageOf(error)}`);
  }
}
