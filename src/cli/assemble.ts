import { parseFaults, planFaults } from "../../nemesis/schedule.js";
import { Random } from "../env/random.js";
import { generated } from "../harness/plan.js";
import type { Test } from "../harness/run.js";
import type { Hosts } from "../hosts/hosts.js";
import { clientSettings, makeClient } from "./parts/clients.js";
import { ALL_FAULTS, FAULTS } from "./parts/faults.js";
import type { RunOptions, Setting } from "./parts/part.js";
import { makeSystem } from "./parts/systems.js";
import { makeWorkload } from "./parts/workloads.js";

/** Puts a test together from its flags. It starts no node, so a wrong flag costs nothing. */
export async function assemble(options: RunOptions, setting: Setting, hosts: Hosts, prefix: string): Promise<Test> {
  const broker = await makeSystem(options, setting);
  const { workload, system = broker, faults } = await makeWorkload(options, broker, setting);
  const faultTable = { ...FAULTS, ...faults };
  const requests = parseFaults(options.nemesis, faultTable, ALL_FAULTS);
  const transactions = workload.options.transactions === true;
  const random = new Random(options.seed);
  const limitMs = options.timeLimit * 1000;
  const intervalMs = options.faultInterval * 1000;
  return {
    system,
    hosts,
    workload,
    prefix,
    faultTable,
    faults: planFaults(
      requests,
      { table: faultTable, nodes: system.nodes, transactions, limitMs, intervalMs },
      random.fork("faults"),
    ),
    schedule: generated(workload.operations, random.fork("workload"), options.rate, limitMs),
    concurrency: options.concurrency,
    model: options.model,
    settings: clientSettings(options, transactions, system.replicationFactor),
    openClient: await makeClient(options, setting),
  };
}
