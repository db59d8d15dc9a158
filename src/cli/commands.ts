import type { Command } from "commander";

/** A command adds itself to the program, and sets `process.exitCode` when it runs. */
export interface CommandModule {
  register(program: Command): void;
}

export const COMMANDS = new Map<string, () => Promise<CommandModule>>([["check", () => import("./check.js")]]);
