import { spawn } from "node:child_process";
import { ignore } from "../../env/wait.js";
import { DIST } from "../supervisor/client.js";
import type { Workspace } from "../workspace.js";

export interface Janitor {
  dismiss(): void;
}

/** Leaves a shell waiting on a pipe. If the harness dies, even by SIGKILL, the pipe closes and the run is undone. */
export function hireJanitor(workspace: Workspace): Janitor {
  const undo = [process.execPath, `${DIST}src/hosts/janitor/main.js`, workspace.folder];
  const child = spawn("/bin/sh", ["-c", 'read -r dismissed || exec "$@"', "janitor", ...undo], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  // Without a janitor there is still `weirtest clean`.
  child.on("error", ignore).unref();
  child.stdin.on("error", ignore);
  return { dismiss: () => void child.stdin.end("\n") };
}
