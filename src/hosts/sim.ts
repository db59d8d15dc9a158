import type { Address, Env, Network } from "../env/env.js";
import { messageOf, UserError } from "../env/errors.js";
import type { SimProcess } from "../env/sim/process.js";
import type { World } from "../env/sim/world.js";
import {
  CLIENTS,
  type Cut,
  type Hosts,
  type HostsRequest,
  type Impairment,
  type ProcessState,
  type Program,
} from "./hosts.js";

/** A built-in program's entry point. The same one runs as a real process. */
export type BuiltinMain = (env: Env, config: never) => Promise<void>;

const FIRST_PORT = 9092;
const BOOT_MS = 40;

/** Machines of a simulated world. */
export class SimHosts implements Hosts {
  private request!: HostsRequest;
  private readonly processes = new Map<string, SimProcess>();
  private cuts: readonly Cut[] = [];
  private clientCuts: readonly Cut[] = [];

  constructor(
    private readonly world: World,
    private readonly builtins: Readonly<Record<string, BuiltinMain>>,
  ) {}

  async setUp(request: HostsRequest): Promise<void> {
    this.request = request;
  }

  listenAddress(node: string, port: string): Address {
    const ports = this.request.nodes.find(({ name }) => name === node)?.ports ?? [];
    return { host: node, port: FIRST_PORT + ports.indexOf(port) };
  }

  address(_from: string, node: string, port: string): Address {
    return this.listenAddress(node, port);
  }

  dataFolder(): string {
    return ".";
  }

  async start(node: string, program: Program): Promise<void> {
    if (program.kind !== "builtin") throw new UserError("only the built-in systems can be simulated");
    if (this.processes.has(node)) return;
    const { process, env } = this.world.spawn(node);
    this.processes.set(node, process);
    process.after(BOOT_MS, () => {
      this.builtins[program.name](env, program.config as never).catch((error) => {
        env.log(messageOf(error));
        void this.kill(node);
        this.request.onExit(node, "status 1");
      });
    });
  }

  async kill(node: string): Promise<void> {
    this.processes.get(node)?.kill();
    this.processes.delete(node);
  }

  /** The built-in programs do not handle SIGTERM. */
  async terminate(node: string): Promise<boolean> {
    await this.kill(node);
    return true;
  }

  async pause(node: string): Promise<void> {
    this.processes.get(node)?.pause();
  }

  async resume(node: string): Promise<void> {
    this.processes.get(node)?.resume();
  }

  async state(node: string): Promise<ProcessState> {
    const state = this.processes.get(node)?.state ?? "dead";
    return state === "dead" ? "down" : state;
  }

  async setClockOffset(node: string, offsetMs: number): Promise<void> {
    this.world.machine(node).clockOffsetMs = offsetMs;
  }

  async setCuts(cuts: readonly Cut[]): Promise<void> {
    this.cuts = cuts;
    this.world.network.setCuts([...cuts, ...this.clientCuts]);
  }

  async setImpairments(impairments: readonly Impairment[]): Promise<void> {
    this.clientCuts = impairments.flatMap(({ from, to }): Cut[] =>
      from === CLIENTS
        ? [
            [from, to],
            [to, from],
          ]
        : [],
    );
    this.world.network.setBadLinks(impairments);
    await this.setCuts(this.cuts);
  }

  async hindered(impairments: readonly Impairment[]): Promise<number[]> {
    const { network } = this.world;
    return impairments.map((each) =>
      each.from === CLIENTS ? network.refusals(each.from, each.to) : network.badLinks.hindered(each),
    );
  }

  async probe(from: string, to: string): Promise<boolean> {
    return this.world.network.carries(from, to) && this.world.network.carries(to, from);
  }

  /** That of a second process on the node's machine, which no fault stops. */
  networkOf(node: string): Network {
    return this.world.spawn(node).env.net;
  }

  async logTail(node: string, lineCount: number): Promise<string[]> {
    return this.world.machine(node).log.slice(-lineCount);
  }

  async tearDown(): Promise<void> {
    for (const node of [...this.processes.keys()]) await this.kill(node);
  }
}
