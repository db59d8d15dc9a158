import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Assignment, Pipeline } from "../../../workloads/pipeline/pipeline.js";
import { type Env, formatAddress } from "../../env/env.js";
import { UserError } from "../../env/errors.js";
import { waitUntil } from "../../env/wait.js";
import type { Hosts, NodeSpec, Program, Site } from "../../hosts/hosts.js";
import { beside, brokersFrom, hasPeerPort } from "../../systems/beside.js";
import type { System } from "../../systems/system.js";
import { engineBug } from "../engine-bugs.js";
import type { PipelineOptions } from "./pipeline.js";

const ROLE = "pipeline";
/** Enough for a consumer's session to time out, and for its group to form again. */
const RECOVERY_MS = 45_000;
/** A program that ends this soon was never going to work, and deserves its error rather than a verdict. */
const FALSE_START_MS = 1000;
const LOG_LINES = 12;
const GATE = "topics-exist";
/** Nodes start before the topics can be made, so the command waits for a file. Its folder and text are $1 and $2. */
const LAUNCHER = `until [ -e ${GATE} ]; do sleep 0.05; done; cd "$1" && exec sh -c "$2"`;

/** A user's program, in as many copies as the parallelism says. */
export function ownPipeline(
  options: PipelineOptions,
  assignment: Assignment,
  broker: System,
  hosts: Hosts,
): { system: System; pipeline: Pipeline } {
  refuseMisfits(options, broker);
  const nodes = Array.from({ length: options.parallelism }, (_, i) => ({
    name: `${ROLE}${i + 1}`,
    role: ROLE,
    ports: [],
  }));

  function program({ name }: NodeSpec, site: Site): Program {
    const variables = {
      BROKERS: brokersFrom(name, broker, site).map(({ reached }) => formatAddress(reached)),
      INPUT: assignment.input,
      OUTPUT: assignment.output,
      PARTITIONS: assignment.partitions,
      JOB: assignment.name,
      INSTANCE: nodes.findIndex((node) => node.name === name),
      INSTANCES: nodes.length,
      DATA: site.dataFolder(name),
    };
    const env = Object.fromEntries(Object.entries(variables).map(([key, value]) => [`WEIRTEST_${key}`, String(value)]));
    return { kind: "command", argv: ["sh", "-c", LAUNCHER, ROLE, process.cwd(), options.pipeline as string], env };
  }

  async function start(env: Env): Promise<void> {
    await Promise.all(
      nodes.map(async ({ name }) => {
        writeFileSync(join(hosts.dataFolder(name), GATE), "");
        if (!(await waitUntil(env.clock, FALSE_START_MS, async () => (await hosts.state(name)) === "down"))) return;
        const log = (await hosts.logTail(name, LOG_LINES)).map((line) => `\n  ${line}`).join("");
        throw new UserError(
          `the --pipeline command ended at once. ${log ? `Its log ends:${log}` : "Its log is empty."}`,
        );
      }),
    );
  }

  const system = beside(broker, { nodes, program, recoveryMs: RECOVERY_MS, isReady: async () => true });
  return { system, pipeline: { start } };
}

function refuseMisfits({ pipeline, hosts, guarantee, engine, bug }: PipelineOptions, broker: System): void {
  if (pipeline?.trim() === "") throw new UserError("--pipeline needs a command");
  if (guarantee !== undefined || engine !== undefined || engineBug(bug) !== undefined) {
    throw new UserError(
      "--guarantee, --engine and the engine's bugs are for the built-in engine; to allow for a weaker guarantee, give --model",
    );
  }
  if (hosts !== "local" && !(hosts === "netns" && hasPeerPort(broker))) {
    throw new UserError("--pipeline runs on local hosts, or on netns hosts beside --system kafka");
  }
}
