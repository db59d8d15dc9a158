import { spawn } from "node:child_process";
import { UserError } from "../env/errors.js";
import { signalGroup } from "./processes.js";
import { type Leftover, Workspace } from "./workspace.js";

const TIMEOUT_MS = 120_000;
const KEPT_CHARACTERS = 500;

type Variables = Readonly<Record<string, string>>;

export interface OwnCommands {
  /** Says what went wrong, if anything. */
  inject(variables: Variables): Promise<string | undefined>;
  /** Does nothing unless the fault is on. Without variables, it gets those of the injection, less the process ids. */
  heal(variables?: Variables): Promise<void>;
}

/** Runs the user's commands for a fault. However the run ends, the fault is healed or written down. */
export function ownCommands(inject: string, heal: string): OwnCommands {
  let leftover = { kind: "command", heal, folder: process.cwd(), variables: {} as Variables };
  let ledger: Workspace | undefined;
  let injecting: Promise<string | undefined> | undefined;

  async function healIfDue(variables?: Variables): Promise<void> {
    await injecting;
    const due = ledger;
    if (!due) return;
    ledger = undefined;
    await undoCommand({ ...leftover, ...(variables && { variables }) });
    due.remove();
  }

  return {
    inject(variables) {
      // By the time that the ledger is read, a node's process id may be another program's.
      const lasting = Object.entries(variables).map(([name, value]) => [name, name.endsWith("_PID") ? "" : value]);
      leftover = { ...leftover, variables: Object.fromEntries(lasting) };
      ledger = Workspace.create();
      ledger.note(leftover);
      injecting = runShell(inject, leftover.folder, variables);
      return injecting;
    },
    heal: healIfDue,
  };
}

export async function undoCommand({ heal, folder, variables = {} }: Leftover): Promise<string> {
  const problem = await runShell(String(heal), String(folder), variables as Variables);
  if (problem === undefined) return "ran the --heal command";
  throw new UserError(
    `the --heal command ${problem}\nThe fault may still be on; weirtest clean runs the command again.`,
  );
}

/** Says what went wrong, if anything. It does not wait for what the command leaves running. */
function runShell(command: string, cwd: string, variables: Variables): Promise<string | undefined> {
  return new Promise((resolve) => {
    const env = { ...process.env, ...variables };
    // In a group of its own, so that Ctrl-C does not cut a heal short.
    const child = spawn("sh", ["-c", command], { cwd, env, detached: true, stdio: ["ignore", "ignore", "pipe"] });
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
