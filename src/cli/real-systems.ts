import { ALL_FAULTS } from "./parts/faults.js";
import { HOSTS } from "./parts/hosts.js";
import type { RunOptions } from "./parts/part.js";

/** The defaults of `run` suit the built-in broker. This is how they change for other systems. */

type Flags = Partial<RunOptions>;

/** A real broker takes seconds to notice a failure, and to restart. */
const NODE_PACE = { faultInterval: 10 };
/** A race on the wire needs many tries, and a late EndTxn shows most where two transactions in a row end differently. */
const WIRE_PACE = { faultInterval: 1, abortChance: 0.3 };

/** A stream processor shares the machine with three brokers. */
const PROCESSOR_PACE = { workload: "pipeline", rate: 20, concurrency: 2 };
const PROCESSORS = ["flink", "kafka-streams"];

export function isBuiltin({ system = "builtin", bootstrap }: Flags): boolean {
  return system === "builtin" && bootstrap === undefined;
}

export function systemPreset(flags: Flags): Flags {
  const own = flags.inject !== undefined ? { nemesis: "command" } : flags.bootstrap ? { nemesis: "none" } : {};
  if (isBuiltin(flags)) return own;
  const onlyWire = flags.nemesis?.split(",").every((fault) => fault.trim().startsWith("wire"));
  const pace = onlyWire ? WIRE_PACE : NODE_PACE;
  return { timeLimit: 60, ...pace, ...(PROCESSORS.includes(flags.system as string) && PROCESSOR_PACE), ...own };
}

/** Moves a run with partitions to netns hosts, if the user named none and local ones cannot partition its system. */
export async function fitToMachine(given: Flags, options: RunOptions): Promise<Flags> {
  if (isBuiltin(options) || options.bootstrap !== undefined || options.hosts !== "local") return given;
  const kinds = options.nemesis
    .split(",")
    .flatMap((item) => (item.trim() === "all" ? ALL_FAULTS : item.trim().split(":")[0]));
  const moves = kinds.includes("partition") && given.hosts === undefined && given.basePort === undefined;
  return moves && !(await HOSTS.netns.obstacle({ partitions: true })) ? { ...given, hosts: "netns" } : given;
}
