import { rescale } from "../../../workloads/pipeline/faults.js";
import type { Assignment } from "../../../workloads/pipeline/pipeline.js";
import { UserError } from "../../env/errors.js";
import { CLIENTS, type Hosts } from "../../hosts/hosts.js";
import { hasPeerPort } from "../../systems/beside.js";
import { withPort } from "../../systems/defined/nodes.js";
import type { Definition } from "../../systems/defined/schema.js";
import type { Defined } from "../../systems/defined/system.js";
import type { System } from "../../systems/system.js";
import { engineBug } from "../engine-bugs.js";
import { ControlPort } from "./control-port.js";
import type { PipelineOptions, PipelinePart } from "./pipeline.js";

type Offer = NonNullable<Definition["pipeline"]>;

/** A stream processor from a system file. */
export async function definedPipeline(
  processor: Defined,
  options: PipelineOptions,
  { name: job, input, output, partitions }: Assignment,
  broker: System,
  hosts: Hosts,
): Promise<PipelinePart> {
  const offer = processor.definition.pipeline as Offer;
  refuseMisfits(processor.context.source, offer, options, broker);
  const { parallelism, guarantee = offer.guarantees.at(0) } = options;
  const { definedProcessor } = await import("../../systems/defined/system.js");
  const system = await definedProcessor(processor, broker, { job, input, output, partitions, parallelism, guarantee });
  const { control } = offer;
  if (control === undefined) return { system, pipeline: {} };

  const nodes = system.lateNodes ?? [];
  const [{ name }] = withPort(nodes, control);
  const workers = nodes.map((node) => node.name);
  const port = new ControlPort(() => hosts.address(CLIENTS, name, control), workers, system.recoveryMs);
  return { system, pipeline: port, faults: { rescale: rescale(port) } };
}

function refuseMisfits(source: string, { jobs, guarantees }: Offer, options: PipelineOptions, broker: System): void {
  const { job, guarantee, hosts } = options;
  if (options.engine !== undefined || engineBug(options.bug) !== undefined) {
    throw new UserError(`--engine and the engine's bugs are for the built-in engine, and not for ${source}`);
  }
  if (jobs && !jobs.includes(job))
    throw new UserError(`${source} cannot do --job ${job}; it can do ${jobs.join(", ")}`);
  if (guarantee !== undefined && !guarantees.includes(guarantee)) {
    const advice = guarantees.length > 0 ? `it has ${guarantees.join(", ")}` : "to allow for one, give --model";
    throw new UserError(`${source} has no mode for --guarantee ${guarantee}; ${advice}`);
  }
  const canReach =
    hosts === "local" || (broker.external ? hosts !== "netns" : hosts === "netns" || hasPeerPort(broker));
  if (!canReach) {
    throw new UserError(`on ${hosts} hosts, ${source} needs a broker with a port named peer, such as --system kafka`);
  }
}
