import type { Env } from "../env.js";
import { Random } from "../random.js";
import { SimDisk } from "./disk.js";
import { type NetworkPhysics, SimNetwork } from "./network.js";
import { SimProcess } from "./process.js";
import { Scheduler } from "./scheduler.js";

export interface Physics extends NetworkPhysics {
  /** The mean time that a sync takes. */
  readonly syncMs: number;
}

export interface Machine {
  readonly disk: SimDisk;
  readonly log: string[];
  clockOffsetMs: number;
  boots: number;
}

export const EPOCH_MS = Date.UTC(2030, 0, 1);
const LONGEST_RUN_MS = 24 * 3600 * 1000;

/** Machines, a network and one virtual clock, all decided by the seed. */
export class World {
  readonly scheduler = new Scheduler();
  readonly network: SimNetwork;
  private readonly machines = new Map<string, Machine>();
  private readonly random: Random;

  constructor(
    seed: number,
    private readonly physics: Physics = { latencyMs: 0.5, resetChance: 0, syncMs: 1 },
  ) {
    this.random = new Random(seed).fork("world");
    this.network = new SimNetwork(this.scheduler, physics);
  }

  machine(name: string): Machine {
    let machine = this.machines.get(name);
    if (!machine) {
      machine = { disk: new SimDisk(this.physics.syncMs), log: [], clockOffsetMs: 0, boots: 0 };
      this.machines.set(name, machine);
    }
    return machine;
  }

  spawn(name: string): { process: SimProcess; env: Env } {
    const machine = this.machine(name);
    const process = new SimProcess(name, this.scheduler);
    const random = this.random.fork(`${name}/${machine.boots++}`);
    const wallMs = (): number => Math.floor(EPOCH_MS + this.scheduler.nowMs + machine.clockOffsetMs);
    const env: Env = {
      clock: {
        monotonicMs: () => this.scheduler.nowMs,
        wallMs,
        after: (delayMs, action) => process.after(delayMs, action),
      },
      random: random.fork("program"),
      net: this.network.attach(process, random.fork("network")),
      disk: machine.disk.mount(process, random.fork("disk")),
      log: (message) => void machine.log.push(`${new Date(wallMs()).toISOString()} ${message}`),
    };
    return { process, env };
  }

  run<T>(work: Promise<T>): Promise<T> {
    return this.scheduler.run(work, LONGEST_RUN_MS);
  }
}
