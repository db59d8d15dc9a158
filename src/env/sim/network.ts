import { type Address, type Connection, type ConnectionEvents, formatAddress, type Network } from "../env.js";
import type { Random } from "../random.js";
import type { SimProcess } from "./process.js";
import type { Scheduler } from "./scheduler.js";

interface Server {
  readonly process: SimProcess;
  accept(connection: Connection): void;
}

const FIRST_FREE_PORT = 40_000;

/** TCP between machines, whose host names are their names. Order holds within a connection and nowhere else. */
export class SimNetwork {
  private readonly servers = new Map<string, Server>();
  private readonly sockets = new Set<SimSocket>();
  private cuts = new Set<string>();
  private nextPort = FIRST_FREE_PORT;

  constructor(
    readonly scheduler: Scheduler,
    private readonly latencyMs: number,
  ) {}

  /** Replaces the set of one-way links that carry nothing. Held bytes flow again, as TCP re-sends them. */
  setCuts(links: readonly (readonly [from: string, to: string])[]): void {
    this.cuts = new Set(links.map(([from, to]) => `${from}>${to}`));
    for (const socket of this.sockets) socket.transmit();
  }

  carries(from: string, to: string): boolean {
    return this.cuts.size === 0 || !this.cuts.has(`${from}>${to}`);
  }

  /** Breaks every connection between two machines, and loses what was on its way. */
  reset(one: string, other: string): void {
    for (const socket of this.sockets) if (socket.joins(one, other)) socket.reset();
  }

  forget(socket: SimSocket): void {
    this.sockets.delete(socket);
  }

  /** Mostly near the mean, with a long tail that lets one connection overtake another. */
  delayMs(random: Random): number {
    return this.latencyMs / 2 + random.exponential(random.chance(0.01) ? this.latencyMs * 20 : this.latencyMs / 2);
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
        this.sockets.add(near).add(far);
        server.process.after(0, () => server.accept(far));
        resolve(near);
      });
    });
  }
}

const FIN = Symbol("FIN");
type Segment = Buffer | typeof FIN;

const WINDOW_BYTES = 256 * 1024;

class SimSocket implements Connection {
  peer!: SimSocket;
  private events: ConnectionEvents | undefined;
  /** Written here, and not yet at the peer's machine. */
  private outgoing: Segment[] = [];
  private transmitting = false;
  /** At this machine, and not yet read by its process. */
  private incoming: Segment[] = [];
  private unreadByPeerBytes = 0;
  private paused = false;
  private closed = false;
  private readonly forgetDeath: () => void;

  constructor(
    private readonly network: SimNetwork,
    private readonly process: SimProcess,
    private readonly random: Random,
  ) {
    this.forgetDeath = process.onDeath(() => this.end());
  }

  handle(events: ConnectionEvents): void {
    this.events = events;
    if (this.closed) this.process.after(0, () => events.close());
    else this.resume();
  }

  write(bytes: Buffer): boolean {
    if (this.closed) return true;
    this.unreadByPeerBytes += bytes.length;
    this.outgoing.push(bytes);
    this.transmit();
    return this.unreadByPeerBytes < WINDOW_BYTES;
  }

  pause(): void {
    this.paused = true;
  }

  resume(): void {
    this.paused = false;
    if (this.incoming.length > 0) this.process.after(0, () => this.read());
  }

  end(): void {
    if (this.closed) return;
    this.outgoing.push(FIN);
    this.transmit();
    this.close();
  }

  /** What the kernel has accepted is still sent, so a request can outlive its sender. */
  destroy(): void {
    this.end();
  }

  joins(one: string, other: string): boolean {
    const ends = [this.process.machine, this.peer.process.machine];
    return (ends[0] === one && ends[1] === other) || (ends[0] === other && ends[1] === one);
  }

  reset(): void {
    this.outgoing = [];
    this.network.forget(this);
    this.close(new Error("read ECONNRESET"));
  }

  transmit(): void {
    if (this.transmitting || this.outgoing.length === 0) return;
    this.transmitting = true;
    const { network, peer } = this;
    network.scheduler.at(network.scheduler.nowMs + network.delayMs(this.random), () => {
      this.transmitting = false;
      if (!network.carries(this.process.machine, peer.process.machine)) return;
      if (this.outgoing.at(-1) === FIN) network.forget(this);
      if (!peer.closed) peer.incoming.push(...this.outgoing);
      this.outgoing = [];
      peer.process.run(() => peer.read());
    });
  }

  private read(): void {
    while (this.events && !this.paused && !this.closed) {
      const segment = this.incoming.shift();
      if (!segment) return;
      if (segment === FIN) {
        this.network.forget(this);
        this.close();
      } else {
        this.peer.acknowledge(segment.length);
        this.events.data(segment);
      }
    }
  }

  private acknowledge(length: number): void {
    const wasFull = this.unreadByPeerBytes >= WINDOW_BYTES;
    this.unreadByPeerBytes -= length;
    if (wasFull && this.unreadByPeerBytes < WINDOW_BYTES) this.process.after(0, () => this.events?.drain?.());
  }

  private close(error?: Error): void {
    if (this.closed) return;
    this.closed = true;
    this.incoming = [];
    this.forgetDeath();
    const { events } = this;
    if (events) this.process.after(0, () => events.close(error));
  }
}
