import { join } from "node:path";
import type { Command } from "commander";
import { Random } from "../../env/random.js";
import { realEnv } from "../../env/real/index.js";
import { deferred } from "../../env/wait.js";
import { HISTORY_FILE, runTest } from "../../harness/run.js";
import { assemble } from "../assemble.js";
import { conclude } from "../conclude.js";
import { makeHosts } from "../parts/hosts.js";
import type { Setting } from "../parts/part.js";
import { Progress } from "../progress.js";
import { createRunDirectory, defaultRunDirectory, withoutSecrets, writeConfig } from "../run-directory.js";
import { addRunFlags, commandLine, givenFlags, resolveOptions } from "../run-options.js";

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

export function register(program: Command): void {
  const command = program.command("run").description("run a workload under faults, and check its history");
  addRunFlags(command).action(() => run(command));
}

async function run(command: Command): Promise<void> {
  const given = givenFlags(command);
  const options = resolveOptions(given);
  const outDir = options.out ?? defaultRunDirectory(options);
  const again = commandLine(command, withoutSecrets({ ...given, seed: options.seed }));
  const progress = new Progress();
  const cleanUps: (() => Promise<void>)[] = [];
  const setting: Setting = {
    outDir,
    say: (message) => progress.say(message),
    atEnd: (cleanUp) => cleanUps.unshift(cleanUp),
  };

  const interrupted = deferred();
  const interrupt = (): void => {
    progress.say("interrupted; stopping the nodes and checking the history so far");
    for (const signal of STOP_SIGNALS) process.off(signal, interrupt);
    interrupted.resolve();
  };

  try {
    // Not from the seed: two runs with one seed may meet on one cluster.
    const prefix = `weirtest-${new Random(`${Date.now()}/${Math.random()}`).token()}`;
    const test = await assemble(options, setting, await makeHosts(options, setting), prefix);
    createRunDirectory(outDir, options.out === undefined);
    progress.say(again);
    for (const signal of STOP_SIGNALS) process.on(signal, interrupt);
    await runTest(realEnv({ folder: outDir, seed: options.seed, log: setting.say }), test, {
      interrupted: interrupted.promise,
      faults: (active) => progress.faults(active),
      phase(phase, history) {
        progress.phase(phase, history);
        if (phase !== "starting") return;
        const startedAt = new Date(history.startedAtWallMs).toISOString();
        writeConfig(outDir, { command: again, startedAt, nodes: test.system.nodes, options });
      },
    });
  } finally {
    for (const signal of STOP_SIGNALS) process.off(signal, interrupt);
    for (const cleanUp of cleanUps) await cleanUp();
  }
  const { model, allow, forbid, json } = options;
  process.exitCode = await conclude({ historyPath: join(outDir, HISTORY_FILE), outDir, model, allow, forbid, json });
}
