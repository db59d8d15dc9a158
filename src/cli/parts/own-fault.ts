import { spawn } from "node:child_process";
import { Option } from "commander";
import { commandFault } from "../../../nemesis/command.js";
import { UserError } from "../../env/errors.js";
import type { FaultTable } from "../../harness/fault.js";
import { signalGroup } from "../../hosts/processes.js";
import { type Leftover, Workspace } from "../../hosts/workspace.js";
import type { RunOptions, Setting } from "./part.js";

const TIMEOUT_MS = 120_000;
const KEPT_CHARACTERS = 500;

export function ownFaultFlags(): Option[] {
  return [
    new Option("--inject <command>", "a shell command that begins a fault of your own, named command"),
    new Option("--heal <command>", "the shell command that ends it; it must be safe to repeat"),
  ];
}

/** The `command` fault, if the user gave its commands. However the run ends, the fault is healed or written down. */
export function ownFault(options: RunOptions, setting: Setting): FaultTable {
  const { inject, heal } = options as { inject?: string; heal?: string };
  if (inject === undefined && heal === undefined) return {};
  if (!inject || !heal) throw new UserError("give --inject and --heal together");
  const leftover = { kind: "command", heal, folder: process.cwd() };
  let ledger: Workspace | undefined;
  let injecting: Promise<string | undefined> | undefined;

  async function healIfDue(): Promise<void> {
    await injecting;
    const due = ledger;
    if (!due) return;
    ledger = undefined;
    await undoCommand(leftover);
    due.remove();
  }

  setting.atEnd(healIfDue);
  const command = commandFault({
    inject() {
      ledger = Workspace.create();
      ledger.note(leftover);
      injecting = runShell(inject, leftover.folder);
      return injecting;
    },
    heal: healIfDue,
  });
  return { command };
}

export async function undoCommand({ heal, folder }: Leftover): Promise<string> {
  const problem = await runShell(String(heal), String(folder));
  if (problem === undefined) return "ran the --heal command";
  throw new UserError(
    `the --heal command ${problem}\nThe fault may still be on; weirtest clean runs the command again.`,
  );
}

/** Says what went wrong, if anything. It does not wait for what the command leaves running. */
function runShell(command: string, cwd: string): Promise<string | undefined> {
  return new Promise((resolve) => {
    // In a group of its own, so that Ctrl-C does not cut a heal short.
    const child = spawn("sh", ["-c", command], { cwd, detached: true, stdio: ["ignore", "ignore", "pipe"] });
    let errors = "";
    let late = false;
    const timer = setTimeout(() => {
      late = true;
      signalGroup(child.pid as number, "SIGKILL");
    }, TIMEOUT_MS);
    child.stderr.setEncoding("utf8").on("data", (text) => {
      errors = (errors + text).slice(-KEPT_CHARACTERS);
    });
    (child.stderr as unknown as { unref(): void }).unref();
    const end = (problem: string | undefined): void => {
      clearTimeout(timer);
      // One more turn of the loop delivers what the command wrote as it ended.
      setImmediate(() => resolve(problem && [problem, errors.trim()].filter(Boolean).join(": ")));
    };
    child.on("error", (error) => end(`could not start (${error.message})`));
    child.on("exit", (code, signal) => {
      if (late) end(`did not end within ${TIMEOUT_MS / 1000} s`);
      else end(code === 0 ? undefined : `ended with ${signal ? `signal ${signal}` : `status ${code}`}`);
    });
  });
}
