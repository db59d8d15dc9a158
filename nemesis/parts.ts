import { AIMED } from "../src/history/event.js";
import { defineFault } from "../src/parts/fault.js";
import { aimed } from "./aimed.js";
import { narrowLinkPart, packetLossPart } from "./bad-links.js";
import { clientPartition } from "./client-partition.js";
import { clock } from "./clock.js";
import { commandPart } from "./command.js";
import { diskPart } from "./disk/part.js";
import { error } from "./error.js";
import { aimAtLinks, aimAtProcesses, aimAtRequests } from "./hunted.js";
import { kill } from "./kill.js";
import { join, leave } from "./operations/membership.js";
import { elect, reassign } from "./operations/reassign.js";
import { upgrade } from "./operations/upgrade.js";
import { outage } from "./outage.js";
import { partition } from "./partition.js";
import { pause } from "./pause.js";
import { power } from "./power.js";
import { restart } from "./restart.js";
import { scale } from "./scale.js";
import { wire } from "./wire.js";

export const FAULT_PARTS = [
  defineFault({ name: "pause", create: () => pause, huntWeight: 4, huntTarget: aimAtProcesses }),
  defineFault({ name: "kill", create: () => kill, huntWeight: 6, huntTarget: aimAtProcesses }),
  defineFault({ name: "clock", create: () => clock, huntWeight: 2 }),
  defineFault({ name: "partition", create: () => partition, huntWeight: 3, huntTarget: aimAtLinks }),
  defineFault({ name: "client-partition", create: () => clientPartition, huntWeight: 1 }),
  packetLossPart,
  narrowLinkPart,
  defineFault({ name: "power", create: () => power }),
  diskPart,
  defineFault({ name: "wire", create: () => wire, huntWeight: 6, huntTarget: aimAtRequests }),
  defineFault({ name: "error", create: () => error, huntWeight: 2 }),
  defineFault({ name: "outage", create: () => outage }),
  defineFault({ name: "restart", create: () => restart, huntWeight: 1 }),
  defineFault({ name: "upgrade", simulable: false, create: () => upgrade }),
  defineFault({ name: "reassign", simulable: false, create: () => reassign, huntWeight: 1 }),
  defineFault({ name: "elect", simulable: false, create: () => elect, huntWeight: 1 }),
  defineFault({ name: "join", simulable: false, create: () => join }),
  defineFault({ name: "leave", simulable: false, create: () => leave }),
  defineFault({ name: "scale", create: () => scale, huntWeight: 2 }),
  defineFault({ name: AIMED, create: () => aimed }),
  commandPart,
] as const;
