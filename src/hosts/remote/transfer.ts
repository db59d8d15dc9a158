import { spawn } from "node:child_process";
import { createWriteStream, existsSync, mkdirSync, renameSync, rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { PassThrough } from "node:stream";
import { UserError } from "../../env/errors.js";
import { deferred, ignore } from "../../env/wait.js";
import { runTool } from "../tools.js";
import { type Machine, run, type Script } from "./machine.js";

/** Folders travel as tar streams: one round trip, where SFTP needs several for each file and Docker has none. */

const TRANSFER_TIMEOUT_MS = 15 * 60_000;

/** tar may end before the archive's padding, which ours has yet to write. */
const UNPACK: Script = { purpose: "copy a folder", code: 'mkdir -p "$1" && tar -xof - -C "$1" && cat >/dev/null' };
const PACK_WHOLE: Script = { purpose: "pack the node's folder", code: 'tar -cf - -C "$1" .' };
const READ: Script = { purpose: "fetch the log", code: 'cat "$1"' };
const PACK: Script = {
  purpose: "fetch the logs",
  code: `cd "$1" || exit
shift
for path; do shift; [ ! -e "./$path" ] || set -- "$@" "./$path"; done
[ $# -eq 0 ] || tar -chf - "$@" || [ $? -eq 1 ]`,
};

export async function upload(machine: Machine, source: string, target: string, signal: AbortSignal): Promise<void> {
  let packed = deferred<string>();
  function input() {
    const result = deferred<string>();
    packed = result;
    // Without that variable, macOS adds a file of attributes beside each file.
    const env = { ...process.env, COPYFILE_DISABLE: "1" };
    const tar = spawn("tar", ["-chf", "-", "-C", source, "."], { env, signal, stdio: ["ignore", "pipe", "pipe"] });
    let complaints = "";
    tar.stderr.on("data", (bytes) => {
      complaints += bytes;
    });
    tar.on("error", (error) => result.resolve(error.message));
    tar.on("close", (code) => result.resolve(code === 0 ? "" : complaints.trim() || "tar was stopped"));
    return tar.stdout;
  }
  await run(machine, UNPACK, [target], { input, timeoutMs: TRANSFER_TIMEOUT_MS });
  const problem = await packed.promise;
  if (problem) throw new UserError(`cannot copy ${source} to ${machine.name}: ${problem}`);
}

/** To the same path on another machine. */
export async function carry(from: Machine, to: Machine, folder: string): Promise<void> {
  const archive = new PassThrough();
  await Promise.all([
    run(from, PACK_WHOLE, [folder], { output: () => archive, timeoutMs: TRANSFER_TIMEOUT_MS }),
    run(to, UNPACK, [folder], { input: () => archive, timeoutMs: TRANSFER_TIMEOUT_MS }),
  ]);
}

function save(machine: Machine, script: Script, args: readonly string[], file: string): Promise<string> {
  mkdirSync(dirname(file), { recursive: true });
  return run(machine, script, args, { output: () => createWriteStream(file), timeoutMs: TRANSFER_TIMEOUT_MS });
}

/** A try that fails leaves an earlier copy as it is. */
export async function downloadLog(machine: Machine, root: string, target: string): Promise<void> {
  const part = `${target}.${process.pid}.part`;
  try {
    await save(machine, READ, [`${root}/log`], part);
    renameSync(part, target);
  } finally {
    rmSync(part, { force: true });
  }
}

/** For a run that crashed. It is no reason to leave a fault in place, or to bring back a deleted run directory. */
export async function rescueLog(machine: Machine, root: string, target: string): Promise<void> {
  if (existsSync(dirname(dirname(target)))) await downloadLog(machine, root, target).catch(ignore);
}

/** Skips the paths that do not exist. */
export async function downloadPaths(machine: Machine, folder: string, paths: readonly string[], target: string) {
  const archive = `${target}.tar`;
  await save(machine, PACK, [folder, ...paths], archive);
  if (statSync(archive).size > 0) {
    mkdirSync(target, { recursive: true });
    const { code, output } = await runTool(["tar", "-xof", archive, "-C", target]);
    if (code !== 0) throw new UserError(`cannot unpack ${archive}: ${output}`);
  }
  rmSync(archive);
}
