import { Option } from "commander";
import { clock } from "../../../nemesis/clock.js";
import { kill } from "../../../nemesis/kill.js";
import { partition } from "../../../nemesis/partition.js";
import { pause } from "../../../nemesis/pause.js";
import { wire } from "../../../nemesis/wire.js";
import type { FaultTable } from "../../harness/fault.js";
import { decimalFlag } from "../flags.js";
import type { FlagGroup } from "./part.js";

export const FAULTS: FaultTable = { pause, kill, clock, partition, wire };

/** What `--nemesis all` stands for. It is fixed, so that a new fault never changes what a stored command tests. */
export const ALL_FAULTS = ["pause", "kill", "clock", "partition"];

export const FAULT_FLAGS: FlagGroup = {
  heading: "Faults:",
  flags: () => [
    new Option(
      "--nemesis <list>",
      `${Object.keys(FAULTS).join(", ")}, all or none; aim one as in kill:coordinator or partition:agent/store`,
    ).default("all"),
    decimalFlag(
      "--fault-interval <seconds>",
      "the longest that a fault lasts, and the longest gap between two",
      0.05,
      3600,
    ).default(2),
  ],
};
