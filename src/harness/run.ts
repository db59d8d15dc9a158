import type { ClientSettings, OpenClient } from "../clients/client.js";
import type { Env } from "../env/env.js";
import { scope } from "../env/scope.js";
import { deferred, ignore } from "../env/wait.js";
import { type Header, HISTORY_FORMAT, HISTORY_VERSION, NEMESIS } from "../history/event.js";
import { HistoryWriter } from "../history/writer.js";
import type { Hosts } from "../hosts/hosts.js";
import type { System } from "../systems/system.js";
import { WireProxy } from "../wire/proxy.js";
import { Cluster } from "./cluster.js";
import type { FaultTable, Written } from "./fault.js";
import { runNemesis } from "./nemesis.js";
import { type FaultRequest, nameOfRequest, type PlannedFault, type Schedule } from "./plan.js";
import { warmUp } from "./warm-up.js";
import { runWorker } from "./workers.js";
import type { EntryPoint, RunContext, Workload } from "./workload.js";

export const HISTORY_FILE = "history.jsonl";

export interface Test {
  readonly system: System;
  readonly hosts: Hosts;
  readonly workload: Workload;
  readonly openClient: OpenClient;
  readonly settings: ClientSettings;
  readonly concurrency: number;
  readonly schedule: Schedule;
  readonly faultTable: FaultTable;
  readonly asked: readonly FaultRequest[];
  readonly faults: readonly PlannedFault[];
  /** The default faults that this system or these hosts cannot take, each with the reason. */
  readonly leftOut?: Header["leftOut"];
  readonly prefix: string;
  readonly model: string;
  /** Whether the system or the client is slow over its first requests. */
  readonly startsCold?: boolean;
}

export type Phase = "starting" | "running" | "recovering" | "stopping";

export interface RunObserver {
  phase?(phase: Phase, history: HistoryWriter): void;
  faults?(active: readonly string[]): void;
  nodeExit?(node: string, status: string): void;
  /** Settles when the run should be cut short. The history so far is kept. */
  readonly interrupted?: Promise<void>;
}

/** Starts the system, runs the workload beside the faults, reads everything back, and tears down whatever happens. */
export async function runTest(parent: Env, test: Test, observer: RunObserver = {}): Promise<void> {
  const env = scope(parent, "run");
  const failure = deferred<never>();
  const kinds = [...new Set(test.asked.map(({ fault }) => fault))].sort();
  const header: Header = {
    format: HISTORY_FORMAT,
    version: HISTORY_VERSION,
    workload: test.workload.name,
    faults: kinds,
    asked: [...new Set(test.asked.map(nameOfRequest))].sort(),
    leftOut: test.leftOut,
    options: { model: test.model, ...test.workload.options },
  };
  const history = new HistoryWriter(env, HISTORY_FILE, header, failure.reject);
  const cluster = new Cluster(env, test.system, test.hosts, {
    onExit(node, status) {
      history.complete(NEMESIS, { type: "info", f: "node-exit", value: { node, status } });
      observer.nodeExit?.(node, status);
    },
    onFailure: failure.reject,
  });

  async function phases(): Promise<void> {
    const needs = kinds.map((kind) => test.faultTable[kind].needs);
    observer.phase?.("starting", history);
    await cluster.start({ partitions: needs.includes("partitions"), clockSkew: needs.includes("clockSkew") });
    const wireProxy = needs.includes("wireProxy") ? new WireProxy(env) : undefined;
    const entryPoints = await Promise.all(
      cluster
        .entryPoints()
        .map(async ({ node, address }) => ({ node, address: (await wireProxy?.front(address)) ?? address })),
    );
    const written: Written = {};
    const run = contextOf(
      env,
      { ...test, openClient: watched(test.openClient, written) },
      cluster,
      entryPoints,
      history,
    );
    if (test.startsCold) await warmUp(run, test.workload.options.transactions === true);
    const session = await test.workload.start(run);

    observer.phase?.("running", history);
    const startedAtMs = env.clock.monotonicMs();
    const nowMs = (): number => env.clock.monotonicMs() - startedAtMs;
    await Promise.all([
      runNemesis(
        { env, cluster, wireProxy, written },
        history,
        test.faultTable,
        test.faults,
        nowMs,
        observer.faults ?? ignore,
      ),
      ...Array.from({ length: test.concurrency }, (_, slot) =>
        runWorker(run, test.workload, session, slot, test.schedule, nowMs),
      ),
    ]);

    observer.phase?.("recovering", history);
    await session.finish();
    history.close();
  }

  try {
    await Promise.race([failure.promise, phases(), observer.interrupted ?? failure.promise]);
  } finally {
    // The history ends first, so that nothing that the teardown causes is put down to the system.
    history.close();
    env.close();
    observer.phase?.("stopping", history);
    await cluster.stop();
  }
}

function watched(open: OpenClient, written: Written): OpenClient {
  return (env, options) => {
    const client = open(env, options);
    const send = client.send.bind(client);
    client.send = (partition, ...rest) => {
      written.lastPartition = partition;
      written.lastTransactionalId = options.transactionalId ?? written.lastTransactionalId;
      return send(partition, ...rest);
    };
    return client;
  };
}

function contextOf(
  env: Env,
  test: Test,
  cluster: Cluster,
  entryPoints: EntryPoint[],
  history: HistoryWriter,
): RunContext {
  const { prefix, settings, faults, faultTable, system } = test;
  const skewMs = faults.reduce((most, { fault, action }) => Math.max(most, faultTable[fault].skewMs?.(action) ?? 0), 0);
  let processes = 0;
  return {
    env,
    history,
    prefix,
    settings,
    entryPoints,
    patienceMs: system.recoveryMs + settings.transactionTimeoutMs + skewMs,
    startLateNodes: () => cluster.startLateNodes(),
    blame: (node, what) => cluster.blame(node, what),
    newProcess: () => processes++,
    openClient: (process, overrides) =>
      test.openClient(env, {
        ...settings,
        clientId: `process-${process}`,
        groupId: `${prefix}-group`,
        bootstrap: entryPoints.map(({ address }) => address),
        ...overrides,
      }),
  };
}
