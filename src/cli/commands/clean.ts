import type { Command } from "commander";
import { plainText } from "../../../reports/terminal.js";
import { UserError } from "../../env/errors.js";
import { UNDO, type UndoTable, undoAll } from "../../hosts/janitor/undo.js";
import { undoCommand } from "../../hosts/own-commands.js";
import { Workspace } from "../../hosts/workspace.js";

const EVERY_UNDO: UndoTable = { ...UNDO, command: async (leftover) => [(await undoCommand(leftover)) ?? []].flat() };

export function register(program: Command): void {
  program.command("clean").description("undo what runs that crashed have left behind").action(clean);
}

async function clean(): Promise<void> {
  const workspaces = Workspace.abandoned();
  const problems: string[] = [];
  for (const workspace of workspaces)
    problems.push(...(await undoAll(workspace, EVERY_UNDO, (done) => console.log(plainText(done)))));
  if (problems.length > 0) throw new UserError(`some things are still left:\n  ${problems.join("\n  ")}`);
  if (workspaces.length === 0) console.log("Nothing was left behind.");
}
