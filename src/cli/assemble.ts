import { parseFaults, planFaults } from "../../nemesis/schedule.js";
import { UserError } from "../env/errors.js";
import { Random } from "../env/random.js";
import type { Fault, FaultTable } from "../harness/fault.js";
import { leaveOut } from "../harness/leave-out.js";
import { type FaultRequest, generated } from "../harness/plan.js";
import type { Test } from "../harness/run.js";
import type { Hosts } from "../hosts/hosts.js";
import { clientSettings, makeClient } from "./parts/clients.js";
import { ALL_FAULTS, FAULTS } from "./parts/faults.js";
import { HOSTS } from "./parts/hosts.js";
import { ownFault } from "./parts/own-fault.js";
import type { RunOptions, Setting } from "./parts/part.js";
import { securityOf } from "./parts/security.js";
import { makeSystem } from "./parts/systems.js";
import { makeWorkload } from "./parts/workloads.js";
import { isBuiltin } from "./real-systems.js";

/** Puts a test together from its flags. It starts no node, so a wrong flag costs nothing. */
export async function assemble(
  options: RunOptions,
  setting: Setting,
  hosts: Hosts,
  prefix: string,
  hasDefaultFaults = false,
): Promise<Test> {
  const { broker, processor } = await makeSystem(options, setting);
  const stage = { ...setting, hosts, prefix, processor };
  const { workload, system = broker, faults } = await makeWorkload(options, broker, stage);
  const faultTable: FaultTable = { ...FAULTS, ...ownFault(options, setting), ...faults };
  const wanted = parseFaults(options.nemesis, faultTable, ALL_FAULTS);
  const { tls, sasl } = securityOf(options);
  const obstacleOf = async ({ fault }: FaultRequest): Promise<string | undefined> =>
    faultTable[fault].unavailable?.({ system, hosts, isSecured: Boolean(tls || sasl) }) ??
    (hasDefaultFaults ? machinesLack(faultTable[fault], options) : undefined);
  const leftOut = await leaveOut(wanted, hasDefaultFaults, obstacleOf, setting.say);
  const requests = wanted.filter(({ fault }) => !Object.hasOwn(leftOut, fault));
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
    leftOut: requests.length < wanted.length ? leftOut : undefined,
    hasDefaultFaults,
    faults: planFaults(
      requests,
      {
        table: faultTable,
        nodes: system.nodes,
        transactions,
        hasApplication: system.application !== undefined,
        limitMs,
        intervalMs,
      },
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

/** What the hosts would refuse as they are set up, for this fault's sake alone. */
async function machinesLack({ needs }: Fault, options: RunOptions): Promise<string | undefined> {
  if (needs !== "partitions" && needs !== "clockSkew") return undefined;
  const { obstacle } = HOSTS[options.hosts];
  const lack = await obstacle({ [needs]: true }, options);
  return lack !== undefined && (await obstacle({}, options)) === undefined ? lack : undefined;
}
