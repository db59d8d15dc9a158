import { randomUUID } from "node:crypto";
import type { Env, Tls } from "../env.js";
import { Random } from "../random.js";
import { realClock } from "./clock.js";
import { realDisk } from "./disk.js";
import { realNetwork } from "./network.js";
import { tlsNetwork } from "./tls.js";

export interface RealEnvOptions {
  readonly folder: string;
  readonly seed?: number;
  readonly clockOffsetFile?: string;
  /** For every outgoing connection. */
  readonly tls?: Tls;
  readonly log?: (message: string) => void;
}

export function realEnv({ folder, seed, clockOffsetFile, tls, log }: RealEnvOptions): Env {
  const clock = realClock(clockOffsetFile);
  return {
    clock,
    random: new Random(seed ?? randomUUID()),
    net: tls ? tlsNetwork(tls) : realNetwork,
    disk: realDisk(folder),
    log: log ?? ((message) => console.log(`${new Date(clock.wallMs()).toISOString()} ${message}`)),
  };
}
