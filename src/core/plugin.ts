import type { ClientPart } from "../parts/client.js";
import type { FaultPart } from "../parts/fault.js";
import type { SystemPart } from "../parts/system.js";
import type { WorkloadPart } from "../parts/workload.js";

/** The default export of a plug-in's file. */
export interface Plugin {
  readonly workloads?: readonly WorkloadPart[];
  readonly faults?: readonly FaultPart[];
  readonly systems?: readonly SystemPart[];
  readonly clients?: readonly ClientPart[];
}
