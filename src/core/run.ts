/** A test on real processes, from its flags to its verdict. */

import { join } from "node:path";
import { duration } from "../../reports/words.js";
import { ClientLostError } from "../clients/client.js";
import { guarded } from "../clients/guard.js";
import { Random } from "../env/random.js";
import { realEnv } from "../env/real/index.js";
import { wakingClock } from "../env/real/waking-clock.js";
import { deferred, ignore } from "../env/wait.js";
import { HISTORY_FILE, runTest } from "../harness/run.js";
import type { HostsPart } from "../parts/hosts.js";
import type { Values } from "../parts/option.js";
import type { BuildContext } from "../parts/part.js";
import { WIRE_FILE } from "../wire/trace.js";
import { assemble } from "./assemble.js";
import { type Fitting, fitToBroker } from "./lesser-broker.js";
import { isReal } from "./presets.js";
import { RunProgress } from "./progress.js";
import type { Registry } from "./registry.js";
import { type RunRequest, requestOf } from "./request.js";
import { createRunDirectory, defaultRunDirectory, writeConfig } from "./run-directory.js";
import { save } from "./save.js";
import { STOP_SIGNALS } from "./signals.js";
import { flagsOf } from "./spec.js";
import { checkAndReport } from "./verdict.js";

export interface Output {
  /** The run directory. */
  readonly out?: string;
  readonly json?: boolean;
}

/** Resolves with the verdict's exit code. */
export async function runForReal(registry: Registry, given: Values, { out, json }: Output): Promise<number> {
  const request = requestOf(registry, await fitToMachine(registry, given));
  const outDir = out ?? defaultRunDirectory(request.spec);
  await record(registry, request, outDir, out === undefined);
  const { allow, forbid, plugins } = request.spec;
  // Unless the user named one, the history does.
  const model = given.model === undefined ? undefined : request.spec.model;
  return checkAndReport({ historyPath: join(outDir, HISTORY_FILE), outDir, model, allow, forbid, plugins, json });
}

/** Moves a run to netns hosts, if the user named none and local ones cannot give its system the network faults. */
async function fitToMachine(registry: Registry, given: Values): Promise<Values> {
  const { spec } = requestOf(registry, given);
  const isFree = spec.hosts.name === "local" && given.hosts === undefined && given.basePort === undefined;
  const wants = (name: string): boolean => spec.faults.requests.some(({ fault }) => fault === name);
  if (!isFree || spec.system.bootstrap) return given;
  // Nothing else can have these, so the netns hosts' own refusal says best what is missing.
  if (wants("packet-loss") || wants("narrow-link")) return { ...given, hosts: "netns" };
  if (!wants("partition") || !isReal(flagsOf(spec))) return given;
  const obstacle = await registry.hosts.get("netns")?.obstacle({ partitions: true }, {});
  return obstacle ? given : { ...given, hosts: "netns" };
}

async function record(
  registry: Registry,
  { spec, given, command, commandLessFaults, warnings }: RunRequest,
  outDir: string,
  isDefaultDir: boolean,
): Promise<void> {
  const progress = new RunProgress();
  for (const warning of warnings) progress.say(`warning: ${warning}`);
  const interrupted = deferred();
  // A part may give up before the test is there to listen.
  interrupted.promise.catch(ignore);
  const cleanUps: (() => Promise<void>)[] = [];
  let hasBegun = false;
  const context: BuildContext = {
    outDir,
    mode: "real",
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
    const hosts = (registry.hosts.get(spec.hosts.name) as HostsPart).create(spec.hosts.options, context);
    const outer = { ...context, hosts, prefix, command: commandLessFaults };
    const test = await assemble(spec, outer);
    const runningClient = Object.assign(test.openClient, { features: test.clientFeatures });
    const fitting: Fitting = {
      ...context,
      given,
      topics: spec.system.topics,
      reassemble: (values) =>
        assemble(requestOf(registry, { ...given, ...values }).spec, { ...outer, runningClient, say: ignore }),
    };
    createRunDirectory(outDir, isDefaultDir);
    progress.say(command);
    for (const signal of STOP_SIGNALS) process.on(signal, interrupt);
    const env = realEnv({ folder: outDir, seed: spec.seed, tls: test.settings.tls, log: context.say });
    const clock = wakingClock(env.clock, (ms) =>
      progress.note(`weirtest was suspended for ${duration(ms)}, which its deadlines and the history leave out`),
    );
    // The check that follows keeps the thread busy, which would look like a suspension.
    cleanUps.push(async () => clock.stop());
    await runTest(
      { ...env, clock },
      {
        ...test,
        openClient: guarded(test.openClient, interrupted.reject),
        fitToBroker: (...args) => fitToBroker(...args, fitting),
      },
      {
        nodeExit: (node, status) => progress.note(`${node} exited by itself (${status}), and will be restarted`),
        interrupted: interrupted.promise,
        wire: (trace) =>
          cleanUps.push(async () => (trace.isEmpty ? undefined : save(join(outDir, WIRE_FILE), trace.format()))),
        faults: (active) => progress.faults(active),
        phase(phase, history) {
          progress.phase(phase, history);
          hasBegun ||= phase === "running";
          if (phase !== "starting") return;
          const startedAt = new Date(history.startedAtWallMs).toISOString();
          writeConfig(outDir, { command, startedAt, nodes: test.system.nodes, options: flagsOf(spec) });
        },
      },
    );
  } finally {
    for (const signal of STOP_SIGNALS) process.off(signal, interrupt);
    for (const cleanUp of cleanUps) await cleanUp();
  }
}
