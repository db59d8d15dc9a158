import type { BuiltinMain } from "../hosts/sim.js";

/** The programs that run as built-in nodes. Each is loaded on demand, so that a node starts quickly. */
export const BUILTINS: Readonly<Record<string, () => Promise<{ main: BuiltinMain }>>> = {
  broker: () => import("../broker/main.js"),
  engine: () => import("../engine/main.js"),
};
