#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { Command, CommanderError } from "commander";
import { UserError } from "../env/errors.js";
import { COMMANDS } from "./commands.js";

const EXIT_ERROR = 3;

async function main(): Promise<void> {
  const { version, description } = JSON.parse(readFileSync(new URL("../../../package.json", import.meta.url), "utf8"));
  const program = new Command("weirtest").description(description).version(version).exitOverride();
  // Loading only the named command keeps `check` from paying for kafkajs and the rest.
  const named = COMMANDS.get(process.argv[2] ?? "");
  for (const load of named ? [named] : COMMANDS.values()) (await load()).register(program);
  await program.parseAsync();
}

function describe(error: unknown): string {
  if (error instanceof UserError) return error.message;
  return `internal error: ${error instanceof Error ? error.stack : String(error)}`;
}

/** Node's own exit code for a crash is 1, which here would claim that an anomaly was proven. */
function fail(error: unknown): void {
  if (error instanceof CommanderError) process.exit(error.exitCode === 0 ? 0 : EXIT_ERROR);
  process.stderr.write(`weirtest: ${describe(error)}\n`);
  process.exit(EXIT_ERROR);
}

process.on("uncaughtException", fail);
main().catch(fail);
