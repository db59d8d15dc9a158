import { existsSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { messageOf, UserError } from "../env/errors.js";
import { makeWritableFolder } from "../env/real/folders.js";
import { HISTORY_FILE } from "../harness/run.js";
import { isPairs, type Values } from "../parts/option.js";
import type { TestSpec } from "./spec.js";

const STORE = "store";
const CONFIG_VERSION = 1;
/** Flags with these names never reach the run directory. */
const SECRET = /password|passphrase|secret|token|jaas|keystore\.key/i;

export function defaultRunDirectory({ system, workload, bug }: TestSpec): string {
  const subject = system.bootstrap ? "cluster" : basename(system.name).replace(/\.\w+$/, "");
  return storeFolder(subject, workload.name, bug);
}

/** A new folder's path, under those of the words that are there. */
export function storeFolder(...words: readonly (string | undefined)[]): string {
  return join(STORE, words.filter(Boolean).join("-"), new Date().toISOString().replace(/[-:]/g, ""));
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
  readonly options: Values;
}

export function writeConfig(folder: string, { command, startedAt, nodes, options }: RunConfig): void {
  const config = {
    version: CONFIG_VERSION,
    command,
    startedAt,
    nodes: nodes.map(({ name, role }) => ({ name, role })),
    options: withoutSecrets(options),
  };
  const file = join(folder, "config.json");
  try {
    writeFileSync(file, `${JSON.stringify(config, null, 2)}\n`);
  } catch (error) {
    throw new UserError(`cannot write ${file}: ${messageOf(error)}`);
  }
}
