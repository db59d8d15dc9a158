import { Option } from "commander";
import { abortWorkload } from "../../../workloads/abort.js";
import { type OrderingShape, orderingWorkload } from "../../../workloads/ordering/index.js";
import type { QueueShape } from "../../../workloads/queue/generator.js";
import { queueWorkload } from "../../../workloads/queue/index.js";
import { UserError } from "../../env/errors.js";
import type { FaultTable } from "../../harness/fault.js";
import type { Workload } from "../../harness/workload.js";
import type { Hosts } from "../../hosts/hosts.js";
import type { Defined } from "../../systems/defined/system.js";
import type { System } from "../../systems/system.js";
import { choiceFlag, decimalFlag, numberFlag } from "../flags.js";
import type { FlagGroup, RunOptions, Setting } from "./part.js";
import { makePipeline, pipelineFlags, refusePipelineFlags } from "./pipeline.js";

export interface WorkloadPart {
  readonly workload: Workload;
  /** The system with the nodes that the workload adds to the broker's, if it adds any. */
  readonly system?: System;
  /** Faults that make sense only with this workload. */
  readonly faults?: FaultTable;
}

/** For a workload that brings nodes of its own. */
export interface Stage extends Setting {
  /** Not yet set up. */
  readonly hosts: Hosts;
  readonly prefix: string;
  /** The system under test, when that runs beside the broker. */
  readonly processor?: Defined;
}

type Maker = (options: RunOptions, broker: System, stage: Stage) => WorkloadPart | Promise<WorkloadPart>;

const WORKLOADS: Record<string, Maker> = {
  queue: (options) => ({ workload: queueWorkload(options as RunOptions & QueueShape, options.bug) }),
  ordering: (options) => orderingWorkload(options as RunOptions & OrderingShape),
  abort(options) {
    const { transactions, consume, autoCommit } = options as RunOptions & QueueShape;
    if (!transactions) throw new UserError("the abort workload needs transactions; leave out --no-transactions");
    return { workload: abortWorkload(options.concurrency, consume, autoCommit) };
  },
  pipeline: makePipeline,
};

export const WORKLOAD_FLAGS: FlagGroup = {
  heading: "Workload:",
  flags: () => [
    choiceFlag("--workload <name>", "what the clients do", Object.keys(WORKLOADS)).default("queue"),
    decimalFlag("--rate <n>", "operations a second, over all workers", 0.1, 10_000_000).default(100),
    numberFlag("--concurrency <n>", "workers", 1, 1024).default(6),
    new Option("--no-transactions", "plain sends and polls, one to an operation"),
    choiceFlag("--consume <how>", "how consumers get their partitions", ["assign", "subscribe", "both"]).default(
      "both",
    ),
    decimalFlag("--abort-chance <p>", "the share of the transactions that abort on purpose", 0, 1).default(0.1),
    numberFlag("--writes-per-key <n>", "sends to a key of the queue before it is retired", 1, 1e9).default(256),
    choiceFlag("--delivery <how>", "ordering: deliver messages as they are polled, or through a causal buffer", [
      "direct",
      "causal",
    ]).default("direct"),
    numberFlag(
      "--clock-skew <ms>",
      "ordering: the most by which the clock fault moves a peer's clock",
      4,
      60_000,
    ).default(500),
    numberFlag("--clock-bound <ms>", "ordering: wait out this much clock uncertainty before each send", 0, 10_000),
    ...pipelineFlags(),
  ],
};

export async function makeWorkload(options: RunOptions, broker: System, stage: Stage): Promise<WorkloadPart> {
  if (options.workload !== "pipeline") refusePipelineFlags(options);
  return WORKLOADS[options.workload](options, broker, stage);
}
