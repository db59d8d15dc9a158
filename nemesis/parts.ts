import { defineFault } from "../src/parts/fault.js";
import { clock } from "./clock.js";
import { commandPart } from "./command.js";
import { kill } from "./kill.js";
import { partition } from "./partition.js";
import { pause } from "./pause.js";
import { wire } from "./wire.js";

export const FAULT_PARTS = [
  defineFault({ name: "pause", create: () => pause }),
  defineFault({ name: "kill", create: () => kill }),
  defineFault({ name: "clock", create: () => clock }),
  defineFault({ name: "partition", create: () => partition }),
  defineFault({ name: "wire", create: () => wire }),
  commandPart,
] as const;
