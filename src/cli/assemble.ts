import { parseFaults, planFaults } from "../../nemesis/schedule.js";
import { UserError } from "../env/errors.js";
import { Random } from "../env/random.js";
import type { FaultTable } from "../harness/fault.js";
import { generated } from "../harness/plan.js";
import type { Test } from "../harness/run.js";
import type { Hosts } from "../hosts/hosts.js";
import { clientSettings, makeClient } from "./parts/clients.js";
import { ALL_FAULTS, FAULTS } from "./parts/faults.js";
import { ownFault } from "./parts/own-fault.js";
import type { RunOptions, Setting } from "./parts/part.js";
import { securityOf } from "./parts/security.js";
import { makeSystem } from "./parts/systems.js";
import { makeWorkload } from "./parts/workloads.js";
import { isBuiltin, refuseLocalPartitions } from "./real-systems.js";

/** Puts a test together from its flags. It starts no node, so a wrong flag costs nothing. */
export async function assemble(options: RunOptions, setting: Setting, hosts: Hosts, prefix: string): Promise<Test> {
  const { broker, processor } = await makeSystem(options, setting);
  const stage = { ...setting, hosts, prefix, processor };
  const { workload, system = broker, faults } = await makeWorkload(options, broker, stage);
  const faultTable: FaultTable = { ...FAULTS, ...ownFault(options, setting), ...faults };
  const requests = parseFaults(options.nemesis, faultTable, ALL_FAULTS);
  const needs = requests.map(({ fault }) => faultTable[fault].needs);
  if (needs.includes("partitions") && system.nodes.length > 0) refuseLocalPartitions(options);
  const { tls, sasl } = securityOf(options);
  if (needs.includes("wireProxy") && (tls || sasl)) throw new UserError("the wire fault cannot work with TLS or SASL");
  if (options.inject !== undefined && !requests.some(({ fault }) => fault === "command")) {
    throw new UserError("--inject would never run; add command to --nemesis");
  }
  const transactions = workload.options.transactions === true;
  const random = new Random(options.seed);
  const limitMs = options.timeLimit * 1000;
  const intervalMs = options.faultInterval * 1000;
  return {
    system: options.recoveryTimeout ? { ...system, recoveryMs: options.recoveryTimeout * 1000 } : system,
    hosts,
    workload,
    prefix,
    faultTable,
    asked: requests,
    faults: planFaults(
      requests,
      { table: faultTable, nodes: system.nodes, transactions, limitMs, intervalMs },
      random.fork("faults"),
    ),
    schedule: generated(workload.operations, random.fork("workload"), options.rate, limitMs),
    concurrency: options.concurrency,
    model: options.model,
    startsCold: !isBuiltin(options) || options.client !== "kafkajs",
    settings: clientSettings(options, transactions, system.replicationFactor),
    openClient: await makeClient(options, setting),
  };
}
