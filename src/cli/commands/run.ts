import type { Command } from "commander";
import { registryFor } from "../../core/registry.js";
import { argumentsFor, commandLine } from "../../core/request.js";
import { runForReal, runRequest } from "../../core/run.js";
import { withoutSecrets } from "../../core/run-directory.js";
import { readRunReplay, requestOfReplay } from "../../core/run-replay.js";
import { givenValues, pluginsIn } from "../flags.js";
import { leadWithBasics } from "../run-help.js";
import { exitSoon } from "../stopping.js";
import { addTestFlags, realDefaults } from "../test-flags.js";

export async function register(program: Command, args: readonly string[]): Promise<void> {
  const registry = await registryFor(pluginsIn(args));
  const options = registry.options();
  const command = program
    .command("run")
    .description("run a workload under faults, and check its history")
    .option(
      "--replay <file>",
      "take the flags and the faults from a failed run's replay.json; flags that you give win",
    );
  addTestFlags(command, registry, options, realDefaults(registry)).action(async ({ out, json, replay }) => {
    const given = givenValues(command, options);
    if (replay === undefined) process.exitCode = await runForReal(registry, given, { out, json });
    else {
      const request = requestOfReplay(registry, readRunReplay(registry, replay), given);
      const again = commandLine("run", [...argumentsFor(registry, withoutSecrets(given)), "--replay", replay]);
      process.exitCode = await runRequest(
        registry,
        { ...request, command: again },
        { out, json },
        given.model !== undefined,
      );
    }
    exitSoon();
  });
  leadWithBasics(command, args);
}
