import { join } from "node:path";
import type { Command } from "commander";
import { duration } from "../../../reports/words.js";
import { ClientLostError } from "../../clients/client.js";
import { guarded } from "../../clients/guard.js";
import { checkAndReport } from "../../core/verdict.js";
import { Random } from "../../env/random.js";
import { realEnv } from "../../env/real/index.js";
import { wakingClock } from "../../env/real/waking-clock.js";
import { deferred, ignore } from "../../env/wait.js";
import { HISTORY_FILE, runTest } from "../../harness/run.js";
import { assemble } from "../assemble.js";
import { makeHosts } from "../parts/hosts.js";
import type { Setting } from "../parts/part.js";
import { Progress } from "../progress.js";
import { fitToMachine } from "../real-systems.js";
import { createRunDirectory, defaultRunDirectory, withoutSecrets, writeConfig } from "../run-directory.js";
import { addRunFlags, commandLine, givenFlags, resolveOptions } from "../run-options.js";

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

export function register(program: Command): void {
  const command = program.command("run").description("run a workload under faults, and check its history");
  addRunFlags(command).action(() => run(command));
}

async function run(command: Command): Promise<void> {
  const progress = new Progress();
  const typed = givenFlags(command);
  const given = await fitToMachine(typed, resolveOptions(typed));
  const options = resolveOptions(given);
  const hasDefaultFaults = given.nemesis === undefined && options.nemesis === "all";
  const outDir = options.out ?? defaultRunDirectory(options);
  const again = commandLine(command, withoutSecrets({ ...given, seed: options.seed }));
  const interrupted = deferred();
  // A part may give up before the test is there to listen.
  interrupted.promise.catch(ignore);
  const cleanUps: (() => Promise<void>)[] = [];
  let hasBegun = false;
  const setting: Setting = {
    outDir,
    say: (message) => progress.say(message),
    atEnd: (cleanUp) => cleanUps.unshift(cleanUp),
    giveUp(error) {
      if (!(hasBegun && error instanceof ClientLostError)) return interrupted.reject(error);
      progress.say(`${error.message}\nstopping the nodes and checking the history so far`);
      interrupted.resolve();
    },
  };

  const interrupt = (): void => {
    progress.say("interrupted; stopping the nodes and checking the history so far");
    for (const signal of STOP_SIGNALS) process.off(signal, interrupt);
    interrupted.resolve();
  };

  try {
    // Not from the seed: two runs with one seed may meet on one cluster.
    const prefix = `weirtest-${new Random(`${Date.now()}/${Math.random()}`).token()}`;
    const test = await assemble(options, setting, await makeHosts(options, setting), prefix, hasDefaultFaults);
    createRunDirectory(outDir, options.out === undefined);
    progress.say(again);
    for (const signal of STOP_SIGNALS) process.on(signal, interrupt);
    const env = realEnv({ folder: outDir, seed: options.seed, tls: test.settings.tls, log: setting.say });
    const clock = wakingClock(env.clock, (ms) =>
      progress.note(`weirtest was suspended for ${duration(ms)}, which its deadlines and the history leave out`),
    );
    await runTest(
      { ...env, clock },
      { ...test, openClient: guarded(test.openClient, interrupted.reject) },
      {
        nodeExit: (node, status) => progress.note(`${node} exited by itself (${status}), and will be restarted`),
        interrupted: interrupted.promise,
        faults: (active) => progress.faults(active),
        phase(phase, history) {
          progress.phase(phase, history);
          hasBegun ||= phase === "running";
          if (phase !== "starting") return;
          const startedAt = new Date(history.startedAtWallMs).toISOString();
          writeConfig(outDir, { command: again, startedAt, nodes: test.system.nodes, options });
        },
      },
    );
  } finally {
    for (const signal of STOP_SIGNALS) process.off(signal, interrupt);
    for (const cleanUp of cleanUps) await cleanUp();
  }
  const { model, allow, forbid, json } = options;
  process.exitCode = await checkAndReport({
    historyPath: join(outDir, HISTORY_FILE),
    outDir,
    model,
    allow,
    forbid,
    json,
  });
}
