import { type Address, type Connection, formatAddress, type Network } from "../env.js";
import type { Random } from "../random.js";
import { type BadLink, BadLinks } from "./bad-links.js";
import type { SimProcess } from "./process.js";
import type { Scheduler } from "./scheduler.js";
import { SimSocket } from "./socket.js";

interface Server {
  readonly process: SimProcess;
  accept(connection: Connection): void;
}

export interface NetworkPhysics {
  /** The mean one-way delay. */
  readonly latencyMs: number;
  /** The chance that a connection is reset, each time that it carries something. */
  readonly resetChance: number;
}

/** Sees a connection's bytes as its two programs write and read them, and changes nothing. */
export interface Watcher {
  sent(bytes: Buffer): void;
  arrived(bytes: Buffer): void;
  answered(bytes: Buffer): void;
}

const FIRST_FREE_PORT = 40_000;

/** TCP between machines, whose host names are their names. Order holds within a connection and nowhere else. */
export class SimNetwork {
  watch: ((from: string, to: Address) => Watcher | undefined) | undefined;
  readonly badLinks = new BadLinks();
  private readonly servers = new Map<string, Server>();
  private readonly sockets = new Set<SimSocket>();
  /** Each with how often it has stopped something. */
  private cuts = new Map<string, number>();
  private nextPort = FIRST_FREE_PORT;

  constructor(
    readonly scheduler: Scheduler,
    private readonly physics: NetworkPhysics,
  ) {}

  /** Replaces the set of one-way links that carry nothing. Held bytes flow again, as TCP re-sends them. */
  setCuts(links: readonly (readonly [from: string, to: string])[]): void {
    this.cuts = new Map(links.map(([from, to]) => [`${from}>${to}`, 0]));
    for (const socket of this.sockets) socket.transmit();
  }

  /** What the old ones were holding back goes on at once, or meets the new ones. */
  setBadLinks(links: readonly BadLink[]): void {
    this.badLinks.set(links);
    for (const socket of this.sockets) socket.hurry();
  }

  carries(from: string, to: string): boolean {
    const refusals = this.cuts.size === 0 ? undefined : this.cuts.get(`${from}>${to}`);
    if (refusals !== undefined) this.cuts.set(`${from}>${to}`, refusals + 1);
    return refusals === undefined;
  }

  refusals(from: string, to: string): number {
    return this.cuts.get(`${from}>${to}`) ?? 0;
  }

  forget(socket: SimSocket): void {
    this.sockets.delete(socket);
  }

  /** Mostly near the mean, with a long tail that lets one connection overtake another. */
  delayMs(random: Random): number {
    const { latencyMs } = this.physics;
    return latencyMs / 2 + random.exponential(random.chance(0.01) ? latencyMs * 20 : latencyMs / 2);
  }

  breaks(random: Random): boolean {
    return random.chance(this.physics.resetChance);
  }

  attach(process: SimProcess, random: Random): Network {
    let connections = 0;
    return {
      connect: (address, timeoutMs) => this.connect(process, address, timeoutMs, random.fork(connections++)),
      listen: async ({ port }, accept) => {
        const address = { host: process.machine, port: port || this.nextPort++ };
        const name = formatAddress(address);
        if (this.servers.has(name)) throw new Error(`listen EADDRINUSE: address already in use ${name}`);
        this.servers.set(name, { process, accept });
        const close = (): void => {
          forget();
          this.servers.delete(name);
        };
        const forget = process.onDeath(close);
        return { address, close };
      },
    };
  }

  private connect(process: SimProcess, address: Address, timeoutMs: number, random: Random): Promise<Connection> {
    const name = formatAddress(address);
    return new Promise((resolve, reject) => {
      const cancel = process.after(timeoutMs, () => reject(new Error(`connecting to ${name} timed out`)));
      process.after(Math.min(2 * this.delayMs(random), timeoutMs / 2), () => {
        if (!this.carries(process.machine, address.host) || !this.carries(address.host, process.machine)) return;
        cancel();
        const server = this.servers.get(name);
        if (!server) return reject(Object.assign(new Error(`connect ECONNREFUSED ${name}`), { code: "ECONNREFUSED" }));
        const near = new SimSocket(this, process, random.fork("out"));
        const far = new SimSocket(this, server.process, random.fork("back"));
        near.peer = far;
        far.peer = near;
        const watcher = this.watch?.(process.machine, address);
        near.onWrite = watcher?.sent;
        far.onRead = watcher?.arrived;
        near.onRead = watcher?.answered;
        this.sockets.add(near).add(far);
        server.process.after(0, () => server.accept(far));
        resolve(near);
      });
    });
  }
}
