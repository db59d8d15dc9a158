import type { Command } from "commander";
import { registryFor } from "../../core/registry.js";
import { runForReal } from "../../core/run.js";
import { givenValues, pluginsIn } from "../flags.js";
import { addTestFlags, realDefaults } from "../test-flags.js";

const LINGER_MS = 200;

export async function register(program: Command, args: readonly string[]): Promise<void> {
  const registry = await registryFor(pluginsIn(args));
  const options = registry.options();
  const command = program.command("run").description("run a workload under faults, and check its history");
  addTestFlags(command, registry, options, realDefaults(registry)).action(async ({ out, json }) => {
    process.exitCode = await runForReal(registry, givenValues(command, options), { out, json });
    // An app file may have left connections or timers open.
    setTimeout(() => process.stdout.write("", () => process.exit()), LINGER_MS).unref();
  });
}
