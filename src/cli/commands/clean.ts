import type { Command } from "commander";
import { messageOf, UserError } from "../../env/errors.js";
import { Workspace } from "../../hosts/ledger.js";
import { UNDO } from "../parts/hosts.js";

export function register(program: Command): void {
  program.command("clean").description("undo what runs that crashed have left behind").action(clean);
}

async function clean(): Promise<void> {
  const workspaces = Workspace.abandoned();
  const problems: string[] = [];
  for (const workspace of workspaces) {
    const problemsBefore = problems.length;
    for (const leftover of workspace.leftovers().reverse()) {
      try {
        if (!Object.hasOwn(UNDO, leftover.kind)) throw new Error("this version of weirtest cannot undo it");
        const done = await UNDO[leftover.kind](leftover);
        if (done) console.log(done);
      } catch (error) {
        problems.push(`a ${leftover.kind} noted in ${workspace.folder}: ${messageOf(error)}`);
      }
    }
    // The ledger stays until all of it is undone, so that a later try can finish.
    if (problems.length > problemsBefore) continue;
    workspace.remove();
    console.log(`removed ${workspace.folder}`);
  }
  if (problems.length > 0) throw new UserError(`could not undo:\n  ${problems.join("\n  ")}`);
  if (workspaces.length === 0) console.log("Nothing was left behind.");
}
